# Conductor on PostgreSQL and Temporal's production server. docs/scaling.md has the steps.
name: conductor

x-password: &password ${POSTGRES_PASSWORD:?put one in .env, made with `openssl rand -hex 24`}

x-conductor: &conductor
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 70s
  # Model keys and chat tokens go in here too.
  env_file:
    - path: .env
      required: false
  environment:
    CONDUCTOR_DATABASE_URL: postgres://conductor@postgres/conductor
    PGPASSWORD: *password
    CONDUCTOR_SECRET_KEY: ${CONDUCTOR_SECRET_KEY:?put one in .env, made with `openssl rand -hex 32`}
    CONDUCTOR_CONFIG: '{"metrics": {"host": "0.0.0.0"}}'
    CONDUCTOR_LOG_STDERR: 1
    TEMPORAL_ADDRESS: temporal:7233
  volumes:
    - home:/data
  depends_on:
    namespace:
      condition: service_completed_successfully

services:
  hub:
    <<: *conductor
    ports:
      - 127.0.0.1:9464:9464

  worker:
    <<: *conductor
    command: worker
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: conductor
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username conductor
      interval: 3s
      retries: 40

  # Makes Temporal's two databases if they are missing, and brings their schemas up to date.
  schema:
    image: temporalio/admin-tools:1.31.0
    environment:
      SQL_PASSWORD: *password
    entrypoint: [/bin/sh, -ec]
    command:
      - |
        sql() { temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u conductor --db "$$@"; }
        for pair in temporal:temporal temporal_visibility:visibility; do
          name=$${pair%:*} schema=/etc/temporal/schema/postgresql/v12/$${pair#*:}/versioned
          sql "$$name" update-schema -d "$$schema" || {
            sql "$$name" create
            sql "$$name" setup-schema -v 0.0
            sql "$$name" update-schema -d "$$schema"
          }
        done
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: conductor
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
    configs:
      - source: temporal
        target: /etc/temporal/dynamic.yaml
    healthcheck:
      test: nc -z 127.0.0.1 7233
      interval: 3s
      retries: 60
    depends_on:
      schema:
        condition: service_completed_successfully

  namespace:
    image: temporalio/admin-tools:1.31.0
    restart: on-failure
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -ec]
    command:
      - temporal operator namespace describe -n default || temporal operator namespace create -n default --retention 30d
    depends_on:
      temporal:
        condition: service_healthy

  # It has no sign-in, and shows ids only.
  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports:
      - 127.0.0.1:8233:8080
    depends_on:
      temporal:
        condition: service_healthy

configs:
  temporal:
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 2000 }]
      history.timerProcessorMaxTimeShift: [{ value: 100ms }]
      system.enableActivityEagerExecution: [{ value: true }]
      frontend.enableServerVersionCheck: [{ value: false }]

volumes:
  home:
  postgres:
