# `docker compose up` sweeps the demo corpus, and `CORPUS=/path/to/melodies docker compose up` yours.
# .env.example lists the settings, and docs/cluster.md explains them.
name: stylegrid

x-stylegrid: &stylegrid
  image: stylegrid
  pull_policy: never
  init: true
  restart: unless-stopped
  environment: &urls
    STYLEGRID_BROKER: redis://:${REDIS_PASSWORD:-unpublished}@redis:6379/0
    STYLEGRID_DB: postgresql://stylegrid:${POSTGRES_PASSWORD:-unpublished}@postgres:5432/postgres
  depends_on:
    redis: { condition: service_healthy }
    postgres: { condition: service_healthy }

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 60s

services:
  scheduler:
    <<: *stylegrid
    restart: on-failure:3
    environment:
      <<: *urls
      CORPUS: ${CORPUS:+/corpus/${CORPUS_FILE:-}}
      SWEEP_OPTIONS: ${SWEEP_OPTIONS:-}
      # So that a restart neither reruns failed experiments nor undoes `cancel`.
      STYLEGRID_RETRY: "no"
    # Root only hands over the empty folder that Docker made. The sweep runs as the owner of this
    # file, who can then read the corpus and owns the results, or else as the image's user.
    user: root
    entrypoint:
      - sh
      - -ec
      - |
        owner=$$(stat -c %u:%g /owner)
        [ "$${owner%:*}" != 0 ] || owner=10001:10001
        [ -n "$$(ls -A /results)" ] || [ "$$(stat -c %u /results)" != 0 ] || chown "$$owner" /results
        exec setpriv --reuid "$${owner%:*}" --regid "$${owner#*:}" --clear-groups env HOME=/tmp "$$@"
      - entrypoint
    command:
      - sh
      - -fc
      - |
        [ -n "$$CORPUS" ] || cat /opt/demo.txt
        exec stylegrid sweep "$${CORPUS:-/opt/demo}" --output /results $$SWEEP_OPTIONS
    working_dir: /tmp
    volumes:
      - type: bind
        source: ${CORPUS:-./docs} # Without CORPUS, any folder that exists: it is not read.
        target: /corpus
        read_only: true
        bind: { create_host_path: false } # A mistyped path is an error, not a new empty folder.
      - type: bind
        source: ${RESULTS:-./results}
        target: /results
        bind: { create_host_path: true }
      - ./docker-compose.yml:/owner:ro

  worker:
    <<: *stylegrid
    build: .
    command: [worker, --jobs, "${WORKER_JOBS:-1}", --health-file, /tmp/healthy]
    deploy:
      replicas: ${WORKERS:-2}
    volumes:
      - kernels:/opt/kernels # On another kind of processor than the image's, they compile once.
    healthcheck:
      <<: *health
      test: find /tmp/healthy -newermt '15 seconds ago' | grep -q .

  flower:
    <<: *stylegrid
    command: [flower, --address, 0.0.0.0, --port, "5555"]
    ports:
      - 127.0.0.1:${FLOWER_PORT:-5555}:5555
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:5555/healthcheck')

  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-unpublished}
    # It keeps nothing on disk: the scheduler refills a lost queue from the database.
    command:
      - bash
      - -ec
      - exec redis-server - --bind 0.0.0.0 --port 6379 --save '' <<< "requirepass $$REDISCLI_AUTH"
    healthcheck:
      <<: *health
      test: redis-cli -h 127.0.0.1 -p 6379 ping | grep -q PONG

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    user: postgres
    shm_size: 256m
    environment:
      PGDATA: /var/lib/postgresql/data/stylegrid
      PGPASSWORD: ${POSTGRES_PASSWORD:-unpublished}
    # The image sets a password only on a new volume. This sets it at every start, before listening.
    command:
      - bash
      - -ec
      - |
        [ -s "$$PGDATA/PG_VERSION" ] || initdb -U stylegrid -E UTF8 --no-locale -A reject
        echo 'host all all all scram-sha-256' > "$$PGDATA/pg_hba.conf"
        postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres \
          <<< "ALTER ROLE stylegrid PASSWORD '$$PGPASSWORD'" > /dev/null
        exec postgres -h 0.0.0.0 -p 5432 -k '' -c max_connections=500
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      test: pg_isready -q -h 127.0.0.1 -p 5432 -U stylegrid

volumes:
  database:
  kernels:
