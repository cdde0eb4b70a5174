# Publishes Redis and PostgreSQL, so that workers on other machines can join. See docs/cluster.md.

x-guard: &guard
  # Letters and digits need no quoting in a URL, in SQL or in Redis's configuration.
  entrypoint:
    - bash
    - -ec
    - |
      if [[ ! $${REDISCLI_AUTH:-$$PGPASSWORD} =~ ^[A-Za-z0-9]{20,}$$ ]]; then
        echo "REDIS_PASSWORD and POSTGRES_PASSWORD must each be 20 or more letters and digits," \
          "such as the output of: openssl rand -hex 16" >&2
        exit 2
      fi
      exec "$$@"
    - entrypoint

services:
  redis:
    <<: *guard
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env to the output of openssl rand -hex 16}
    ports:
      - ${CLUSTER_ADDRESS:?set it in .env to this machine's address on a private network}:6379:6379

  postgres:
    <<: *guard
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env to the output of openssl rand -hex 16}
    ports:
      - ${CLUSTER_ADDRESS:?set it in .env to this machine's address on a private network}:5432:5432
