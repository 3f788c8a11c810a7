# Run ./setup.sh once, then: docker compose up -d --build. See docs/deploy.md.
name: phonefleet

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  restart: unless-stopped
  logging: {driver: local}

services:
  fleetd:
    <<: *confined
    build: {context: ../.., dockerfile: deploy/Dockerfile, target: server}
    depends_on: [temporal, nats]
    env_file: [fleetd.env]
    environment:
      FLEET_ADVERTISE: ${PHONEFLEET_NAME:-fleetd},localhost
      FLEET_TEMPORAL_ADDRESS: temporal:7233
      FLEET_HOST_TEMPORAL_ADDRESS: ${PHONEFLEET_NAME:-temporal}:7233
      FLEET_TEMPORAL_CA: /run/secrets/ca
      FLEET_TEMPORAL_CERT: /run/secrets/client_cert
      FLEET_TEMPORAL_KEY: /run/secrets/client_key
      FLEET_TEMPORAL_UI_URL: http://localhost:7472
      FLEET_NATS_URL: nats:4222
      FLEET_HOST_NATS_URL: ${PHONEFLEET_NAME:-nats}:4222
      FLEET_NATS_CA: /run/secrets/ca
      FLEET_NATS_CREDENTIALS: /run/secrets/nats_fleetd
      FLEET_HOST_NATS_CREDENTIALS: /run/secrets/nats_hosts
      FLEET_TRACE_URL: http://localhost:16686/trace/{trace_id}
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
    secrets: [ca, client_cert, client_key, nats_fleetd, nats_hosts, typesafe_key, llm_key]
    volumes: ["fleetd:/var/lib/phonefleet"]
    ports: ["${PHONEFLEET_BIND:-127.0.0.1}:7470:7470"]
    stop_grace_period: 90s

  host:
    <<: *confined
    profiles: [host]
    build: {context: ../.., dockerfile: deploy/Dockerfile, target: host}
    depends_on: [fleetd]
    # Reaps the adb server, which detaches from fleethost.
    init: true
    environment:
      FLEET_HOST_NAME: compose
      FLEET_TOKEN_FILE: /run/secrets/join
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
    secrets: [join]
    # The volume is HOME, so it keeps the adb key that phones have approved.
    volumes: ["host:/var/lib/phonefleet", "/dev/bus/usb:/dev/bus/usb"]
    # 189 is USB. A rule, unlike a list of devices, covers phones that are plugged in later.
    device_cgroup_rules: ["c 189:* rw"]
    stop_grace_period: 90s

  postgres:
    <<: *confined
    image: postgres:16
    user: postgres
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres
    secrets: [postgres]
    tmpfs: [/tmp, /var/run/postgresql]
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 5s
      retries: 12

  temporal-schema:
    <<: *confined
    restart: "no"
    image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.32.1}
    depends_on:
      postgres: {condition: service_healthy}
    entrypoint: [sh, /etc/phonefleet/temporal-schema.sh]
    environment: {SQL_PLUGIN: postgres12, SQL_HOST: postgres, SQL_PORT: "5432", SQL_USER: temporal}
    secrets: [postgres]
    volumes: ["./temporal-schema.sh:/etc/phonefleet/temporal-schema.sh:ro"]
    networks: [database]

  temporal:
    <<: *confined
    image: temporalio/server:${TEMPORAL_VERSION:-1.32.1}
    depends_on:
      temporal-schema: {condition: service_completed_successfully}
    entrypoint: [sh, -c, "POSTGRES_PWD=$$(cat /run/secrets/postgres) exec /etc/temporal/entrypoint.sh"]
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      BIND_ON_IP: 0.0.0.0
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      PUBLIC_FRONTEND_ADDRESS: 127.0.0.1:7233
      # Fixed for good at the first start.
      NUM_HISTORY_SHARDS: "128"
      DYNAMIC_CONFIG_FILE_PATH: /etc/phonefleet/temporal.yaml
      TEMPORAL_TLS_REQUIRE_CLIENT_AUTH: "true"
      TEMPORAL_TLS_SERVER_CA_CERT: /run/secrets/ca
      TEMPORAL_TLS_CLIENT1_CA_CERT: /run/secrets/ca
      TEMPORAL_TLS_CLIENT2_CA_CERT: /run/secrets/ca
      TEMPORAL_TLS_SERVER_CERT: /run/secrets/server_cert
      TEMPORAL_TLS_SERVER_KEY: /run/secrets/server_key
      TEMPORAL_TLS_FRONTEND_CERT: /run/secrets/server_cert
      TEMPORAL_TLS_FRONTEND_KEY: /run/secrets/server_key
      TEMPORAL_TLS_INTERNODE_SERVER_NAME: temporal
      TEMPORAL_TLS_FRONTEND_SERVER_NAME: temporal
    secrets: [postgres, ca, server_cert, server_key]
    volumes: ["./temporal.yaml:/etc/phonefleet/temporal.yaml:ro"]
    networks: [default, database, ui]
    ports: ["${PHONEFLEET_BIND:-127.0.0.1}:7233:7233"]

  # It has no login, so it stays on loopback and off the network that hosts are on.
  temporal-ui:
    <<: *confined
    image: temporalio/ui:2.54.1
    depends_on: [temporal]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: phonefleet
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_TLS_CA: /run/secrets/ca
      TEMPORAL_TLS_CERT: /run/secrets/client_cert
      TEMPORAL_TLS_KEY: /run/secrets/client_key
      TEMPORAL_TLS_ENABLE_HOST_VERIFICATION: "true"
      TEMPORAL_TLS_SERVER_NAME: temporal
    secrets: [ca, client_cert, client_key]
    networks: [ui]
    ports: ["127.0.0.1:7472:8080"]

  nats:
    <<: *confined
    image: nats:2.15.3
    command: [--config, /etc/nats/nats.conf]
    secrets: [server_cert, server_key, {source: nats_users, target: /etc/nats/users.conf}]
    volumes: ["./nats.conf:/etc/nats/nats.conf:ro", "nats:/data"]
    ports: ["${PHONEFLEET_BIND:-127.0.0.1}:4222:4222"]

  collector:
    <<: *confined
    image: otel/opentelemetry-collector:0.135.0
    command: [--config, /etc/phonefleet/otel-collector.yaml]
    environment: {LISTEN_IP: 0.0.0.0, TRACE_VIEWER: "http://jaeger:4318"}
    volumes: ["../otel-collector.yaml:/etc/phonefleet/otel-collector.yaml:ro"]
    networks: [default, ui]

  # It keeps traces in memory, and has no login.
  jaeger:
    <<: *confined
    image: jaegertracing/jaeger:2.10.0
    networks: [ui]
    ports: ["127.0.0.1:16686:16686"]

networks:
  database: {internal: true}
  ui:

volumes:
  fleetd:
  host:
  nats:
  postgres:

secrets:
  ca: {file: secrets/ca.pem}
  server_cert: {file: secrets/server.pem}
  server_key: {file: secrets/server.key}
  client_cert: {file: secrets/client.pem}
  client_key: {file: secrets/client.key}
  postgres: {file: secrets/postgres}
  nats_users: {file: secrets/nats-users.conf}
  nats_fleetd: {file: secrets/nats-fleetd}
  nats_hosts: {file: secrets/nats-hosts}
  typesafe_key: {file: secrets/typesafe-key}
  llm_key: {file: secrets/llm-key}
  join: {file: secrets/join}
