# Start the services with: ./write-env && docker compose up --detach --build
name: runlight

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-runlight: &runlight
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
    target: slim
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  collector:
    <<: [*service, *runlight]
    environment:
      RUNLIGHT_CLICKHOUSE: http://runlight_writer:${CLICKHOUSE_WRITER_PASSWORD:?run ./write-env}@clickhouse:8123/runlight
      RUNLIGHT_CLICKHOUSE_READER: http://runlight_reader:${CLICKHOUSE_READER_PASSWORD:?run ./write-env}@clickhouse:8123/runlight
      RUNLIGHT_INGEST_KEYS: ${RUNLIGHT_INGEST_KEYS:?run ./write-env}
      RUNLIGHT_READ_KEYS: ${RUNLIGHT_READ_KEYS:?run ./write-env}
      # An .env from an earlier release has no write key.
      RUNLIGHT_WRITE_KEYS: ${RUNLIGHT_WRITE_KEYS:-}
      RUNLIGHT_ADMIN_KEYS: ${RUNLIGHT_ADMIN_KEYS:?run ./write-env}
      RUNLIGHT_CONFIG: /etc/runlight/runlight.yaml
    # This file holds what runlight.yaml names as variables: the secrets of receivers, of projects and of sign-in.
    env_file: [{ path: ./secrets.env, required: false }]
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:4318:4318
      - ${LISTEN_ADDRESS:-127.0.0.1}:4317:4317
    volumes:
      - spool:/var/lib/runlight
      - ./runlight.yaml:/etc/runlight/runlight.yaml:ro
    # This makes the collector stop before ClickHouse, so that it can drain its spool. It can start without ClickHouse.
    depends_on: [clickhouse]
    stop_grace_period: 45s

  clickhouse:
    <<: *service
    # This is the version of the embedded ClickHouse, which the tests run on.
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_SKIP_USER_SETUP: "1"
      CLICKHOUSE_WRITER_PASSWORD: ${CLICKHOUSE_WRITER_PASSWORD:?run ./write-env}
      CLICKHOUSE_READER_PASSWORD: ${CLICKHOUSE_READER_PASSWORD:?run ./write-env}
      CLICKHOUSE_GRAFANA_PASSWORD: ${CLICKHOUSE_GRAFANA_PASSWORD:?run ./write-env}
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ../clickhouse/config.xml:/etc/clickhouse-server/config.d/runlight.xml:ro
      - ../clickhouse/users.xml:/etc/clickhouse-server/users.d/runlight.xml:ro
      - ./project-users.xml:/etc/clickhouse-server/users.d/runlight-projects.xml:ro
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 5m
    ulimits:
      nofile: 262144
    stop_grace_period: 2m

  # This service generates each project's data source, dashboards and alert rules from runlight.yaml, and then exits.
  grafana-files:
    <<: *runlight
    command:
      - dashboards
      - --all-projects
      - --out=/var/lib/runlight
      - --config=/etc/runlight/runlight.yaml
      - --clickhouse=http://runlight_grafana@clickhouse:8123/runlight
    network_mode: none
    healthcheck:
      disable: true
    volumes:
      # The image's user owns this path, so it also owns a new volume that is mounted here.
      - grafana-files:/var/lib/runlight
      - ./runlight.yaml:/etc/runlight/runlight.yaml:ro

  grafana:
    <<: *service
    image: grafana/grafana:13.2.3
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run ./write-env}
      # This key encrypts the data source's password. Its default is the same in every Grafana installation.
      GF_SECURITY_SECRET_KEY: ${GRAFANA_SECRET_KEY:?run ./write-env}
      # The plugin must be installed before Grafana provisions the data source.
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource@4.20.0
      RUNLIGHT_GRAFANA_PASSWORD: ${CLICKHOUSE_GRAFANA_PASSWORD:?run ./write-env}
    # ./add-project writes the passwords of the projects' data sources to this file.
    env_file: [{ path: ./grafana.env, required: false }]
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:3000:3000
    volumes:
      - grafana:/var/lib/grafana
      - grafana-files:/etc/grafana/provisioning:ro,nocopy
    depends_on:
      clickhouse:
        condition: service_healthy
      grafana-files:
        condition: service_completed_successfully

volumes:
  spool:
  clickhouse:
  grafana:
  grafana-files:
