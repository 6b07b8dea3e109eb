# Kafka, two workers, the console and their monitoring, on one machine. See docs/deploy.md.
name: slopewatch

x-slopewatch: &slopewatch
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    SLOPEWATCH_TOKEN: ${SLOPEWATCH_TOKEN:?set it, for example to the output of openssl rand -hex 32}
    SLOPEWATCH_KAFKA_SIGNING_KEY: ${SLOPEWATCH_KAFKA_SIGNING_KEY:-}
  depends_on:
    kafka: {condition: service_healthy}

x-settings: &settings ./deploy/slopewatch.yaml:/etc/slopewatch/slopewatch.yaml:ro
x-models: &models models:/srv/slopewatch/models

x-worker: &worker
  <<: *slopewatch
  command: [run, --config, /etc/slopewatch/slopewatch.yaml]
  volumes: [*settings, *models]

services:
  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 20s
      timeout: 15s
      start_period: 60s

  worker-1: *worker
  worker-2: *worker

  console:
    <<: *slopewatch
    command: [console, --config, /etc/slopewatch/slopewatch.yaml]
    ports: ["127.0.0.1:8750:8750"]
    volumes: [*settings, *models, "archive:/var/lib/slopewatch"]

  # Weekly, on the console's archive. Its image is several GB, so it runs only with
  # `--profile training`.
  trainer:
    <<: *slopewatch
    profiles: [training]
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args: {EXTRAS: "[train]"}
    environment: {}
    network_mode: none
    depends_on:
      console: {condition: service_healthy}
    entrypoint: [sh, -c]
    command:
      - >-
        while true; do
        nice slopewatch train /var/lib/slopewatch/slopewatch.sqlite
        --config /etc/slopewatch/slopewatch.yaml --registry /srv/slopewatch/models --shadow;
        sleep 7d; done
    volumes: [*settings, *models, "archive:/var/lib/slopewatch"]
    healthcheck: {disable: true}

  # Simulated slopes. Remove this service before real readings arrive.
  demo-feed:
    <<: *slopewatch
    restart: on-failure
    entrypoint: [python, /examples/demo_feed.py]
    command: ["kafka:19092"]
    volumes: ["./examples:/examples:ro"]
    healthcheck: {disable: true}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    secrets: [slopewatch_token]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    ports: ["127.0.0.1:9093:9093"]
    volumes: ["./deploy/alertmanager:/etc/alertmanager:ro", "alertmanager:/alertmanager"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to the password for the admin of Grafana}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/network.json
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

secrets:
  slopewatch_token: {environment: SLOPEWATCH_TOKEN}

volumes:
  kafka:
  archive:
  models:
  prometheus:
  alertmanager:
  grafana:
