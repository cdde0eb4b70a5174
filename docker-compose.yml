# `docker compose up` sweeps the demo corpus, and `CORPUS=/path/to/melodies docker compose up` yours.
# .env.example explains the settings, and docs/cluster.md the commands.
name: stylegrid

# Only so that a service is made anew when you choose another password. It reads it from /secrets.
x-chosen: &chosen
  CHOSEN: ${REDIS_PASSWORD:-}/${POSTGRES_PASSWORD:-}

x-stylegrid: &stylegrid
  image: stylegrid
  pull_policy: never
  init: true
  restart: unless-stopped
  environment: &urls
    <<: *chosen
    STYLEGRID_BROKER_FILE: /secrets/broker-url
    STYLEGRID_DB_FILE: /secrets/database-url
  volumes:
    - &secrets secrets:/secrets:ro
  depends_on:
    redis: { condition: service_healthy }
    postgres: { condition: service_healthy }

# These run as the owner of this file, who can then read the corpus and owns the results. Under
# rootless Docker and Docker Desktop, that is the container's root.
x-as-owner: &as-owner
  user: root
  security_opt: [no-new-privileges]
  working_dir: /
  entrypoint:
    - sh
    - -ec
    - |
      owner=$$(stat -c %u:%g /owner)
      # Docker makes a folder that is missing for root.
      if [ -d /results ] && [ -z "$$(ls -A /results)" ] && [ "$$(stat -c %u /results)" = 0 ]; then
        chown "$$owner" /results
      fi
      exec setpriv --reuid "$${owner%:*}" --regid "$${owner#*:}" --clear-groups env HOME=/tmp "$$@"
    - entrypoint

x-health: &health
  interval: 5s
  timeout: 30s # A stack whose cores are all busy must still take a submission.
  retries: 12
  start_period: 60s

services:
  scheduler:
    <<: [*stylegrid, *as-owner]
    command: [stylegrid, scheduler, --output, results]
    stop_grace_period: 10s
    volumes:
      - type: bind
        source: ${RESULTS:-./results}
        target: /results
        bind: { create_host_path: true }
      - &owner ./docker-compose.yml:/owner:ro
      - *secrets

  # Hands a sweep to the scheduler and ends. It can only add one, so no `up` changes a running sweep.
  submit:
    <<: [*stylegrid, *as-owner]
    restart: "no"
    environment:
      <<: *urls
      CORPUS: ${CORPUS:+/corpus/${CORPUS_FILE:-}}
      SWEEP_OPTIONS: ${SWEEP_OPTIONS:-}
      # So that a plain `up` neither reruns failed experiments nor undoes `cancel`.
      STYLEGRID_RETRY: ${RETRY:-no}
    command:
      - sh
      - -fc
      - |
        if [ -z "$$CORPUS" ]; then
          if [ "$$STYLEGRID_RETRY" = no ] && [ -n "$$(stylegrid list 2> /dev/null)" ]; then
            exec echo "No CORPUS was given, so no sweep is added."
          fi
          cat /opt/demo.txt
        fi
        exec stylegrid sweep "$${CORPUS:-/opt/demo}" --detach $$SWEEP_OPTIONS
    volumes:
      - type: bind
        source: ${CORPUS:-./docs} # Without CORPUS, any folder that exists: it is not read.
        target: /corpus
        read_only: true
        bind: { create_host_path: false } # A mistyped path is an error, not a new empty folder.
      - *owner
      - *secrets

  worker:
    <<: *stylegrid
    build: .
    command: [worker, --jobs, "${WORKER_JOBS:-1}", --health-file, /tmp/healthy]
    deploy:
      replicas: ${WORKERS:-2}
    stop_grace_period: 30s # For its running tasks. Any that are cut short go to other workers.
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

  # Makes the passwords, once, unless you have chosen your own.
  secrets:
    image: postgres:17-bookworm
    user: root
    network_mode: none
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:-}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - secrets:/secrets
    entrypoint:
      - bash
      - -ec
      - |
        cd /secrets
        put() { cat > "$$1.new" && mv "$$1.new" "$$1"; }
        for name in redis.random postgres.random; do
          [ -s $$name ] || od -An -N20 -tx1 /dev/urandom | tr -d ' \n' | put $$name
        done
        redis=$${REDIS_PASSWORD:-$$(< redis.random)} postgres=$${POSTGRES_PASSWORD:-$$(< postgres.random)}
        # Letters and digits need no quoting in a URL, in SQL or in Redis's configuration.
        if [[ $$CLUSTER_ADDRESS && ! "$$redis $$postgres" =~ ^[A-Za-z0-9]{20,}\ [A-Za-z0-9]{20,}$$ ]]; then
          echo "REDIS_PASSWORD and POSTGRES_PASSWORD must each be 20 or more letters and digits, or unset" >&2
          exit 2
        fi
        broker() { echo "redis://:$$redis@$$1:6379/0"; }
        database() { echo "postgresql://stylegrid:$$postgres@$$1:5432/postgres"; }
        echo "$$redis" | put redis
        echo "$$postgres" | put postgres
        broker redis | put broker-url
        database postgres | put database-url
        printf 'STYLEGRID_BROKER=%s\nSTYLEGRID_DB=%s\n' "$$(broker "$$CLUSTER_ADDRESS")" "$$(database "$$CLUSTER_ADDRESS")" | put join.env

  redis:
    image: redis:7-bookworm
    <<: &server
      restart: unless-stopped
      attach: false # `docker compose logs` has their messages.
      depends_on:
        secrets: { condition: service_completed_successfully }
    user: redis
    environment: *chosen
    volumes:
      - *secrets
    # It keeps nothing on disk: the scheduler refills a lost queue from the database.
    command:
      - bash
      - -ec
      - exec redis-server - --bind 0.0.0.0 --port 6379 --save '' <<< "requirepass $$(< /secrets/redis)"
    healthcheck:
      <<: *health
      test: REDISCLI_AUTH=$$(cat /secrets/redis) redis-cli -h 127.0.0.1 -p 6379 ping | grep -q PONG

  postgres:
    image: postgres:17-bookworm
    <<: *server
    user: postgres
    shm_size: 256m
    environment:
      PGDATA: /var/lib/postgresql/data/stylegrid
      <<: *chosen
    # The image sets a password only on a new volume. This sets it at every start, before listening.
    command:
      - bash
      - -ec
      - |
        [ -s "$$PGDATA/PG_VERSION" ] || initdb -U stylegrid -E UTF8 --no-locale -A reject
        echo 'host all all all scram-sha-256' > "$$PGDATA/pg_hba.conf"
        postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres \
          <<< "ALTER ROLE stylegrid PASSWORD '$$(< /secrets/postgres)'" > /dev/null
        exec postgres -h 0.0.0.0 -p 5432 -k '' -c max_connections=500 -c log_checkpoints=off
    volumes:
      - database:/var/lib/postgresql/data
      - *secrets
    healthcheck:
      <<: *health
      test: pg_isready -q -t 25 -h 127.0.0.1 -p 5432 -U stylegrid -d postgres

volumes:
  database:
  secrets:
