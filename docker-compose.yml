# Two instances on ports 8080 and 8090, with Kafka on 9092 and a Schema Registry on 8081.
#
#   export RIFFLE_TOKEN=$(openssl rand -hex 16)
#   docker compose up --build
#   docker compose run --rm compact shop.revenue     # the compaction worker alone, on one table

x-riffle: &riffle
  build: .
  image: riffle
  command:
    - serve
    - --bootstrap-servers=kafka:19092
    - --schema-registry-url=http://registry:8081
    - --riffle.standby-replicas=1
    - --riffle.iceberg.catalog.uri=jdbc:postgresql://catalog/iceberg?user=riffle
    - --riffle.iceberg.catalog.warehouse=/warehouse
  environment:
    RIFFLE_AUTH_ADMINTOKENS: ${RIFFLE_TOKEN:?set RIFFLE_TOKEN to a secret of 16 characters or more}
  mem_limit: 3g
  stop_grace_period: 1m
  depends_on:
    kafka:
      condition: service_healthy
    catalog:
      condition: service_healthy

services:
  riffle-1:
    <<: *riffle
    ports: ["127.0.0.1:8080:8080"]
    volumes: [riffle-1:/data, warehouse:/warehouse]

  riffle-2:
    <<: *riffle
    ports: ["127.0.0.1:8090:8080"]
    volumes: [riffle-2:/data, warehouse:/warehouse]

  compact:
    build: .
    image: riffle
    profiles: [worker]
    entrypoint:
      - java
      - -Xmx512m
      - -jar
      - /opt/riffle.jar
      - compact
      - -c
      - uri=jdbc:postgresql://catalog/iceberg?user=riffle
      - -c
      - warehouse=/warehouse
    volumes: [warehouse:/warehouse]
    depends_on:
      catalog:
        condition: service_healthy

  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://localhost:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:19092", --list]
      interval: 5s
      timeout: 15s
      retries: 20

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    ports: ["127.0.0.1:8081:8081"]
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:19092
    depends_on:
      kafka:
        condition: service_healthy

  # Iceberg's catalog. It has no port on the host, and so no password.
  catalog:
    image: postgres:17
    environment:
      POSTGRES_USER: riffle
      POSTGRES_DB: iceberg
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: [catalog:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, localhost, -U, riffle]
      interval: 2s
      retries: 30

volumes:
  riffle-1:
  riffle-2:
  warehouse:
  kafka:
  catalog:
