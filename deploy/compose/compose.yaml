# Muster on one machine. docs/install.md lists the variables.
#
#   ./init.sh
#   docker compose --profile sim up -d

x-locked: &locked
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-environment: &environment
  MUSTER_DATABASE_URL: postgres://muster:${POSTGRES_PASSWORD:?run ./init.sh first}@postgres/muster
  MUSTER_NATS_URL: nats://${NATS_TOKEN:?run ./init.sh first}@nats:4222
  MUSTER_CREDENTIALS_KEY_FILE: /run/secrets/muster.key
  MUSTER_API_TOKEN_FILE: /run/secrets/admin.token
  MUSTER_API_READ_TOKEN_FILE: /run/secrets/read.token
  MUSTER_DHCP_LISTEN: ":67"
  # For `docker compose exec muster-1 muster status`.
  MUSTER_TOKEN: ${ADMIN_TOKEN:?run ./init.sh first}

x-muster: &muster
  <<: [*service, *locked]
  image: ${MUSTER_IMAGE:-muster:latest}
  network_mode: service:network
  depends_on: [network, postgres, nats]
  secrets: [muster.key, admin.token, read.token]
  volumes: ["${SITE_DIR:-./site}:/etc/muster:ro"]
  tmpfs: [/tmp] # for firmware images that Muster downloads
  stop_grace_period: 30s
  ulimits:
    nofile: 16384
  healthcheck:
    test: [CMD, muster, status]
    interval: 5s
    timeout: 5s
    start_period: 5m

services:
  # Holds the network namespace of the replicas and the simulated fleet, which lives on its
  # loopback addresses. Any of them can then restart alone. It borrows an image that has sleep.
  network:
    <<: [*service, *locked]
    image: ${POSTGRES_IMAGE:-postgres:17}
    entrypoint: [sleep, infinity]
    user: "65534"
    stop_signal: SIGKILL
    sysctls:
      net.ipv4.ip_unprivileged_port_start: 67
    networks:
      outside: {}
      inside:
        aliases: [muster]
    ports:
      - "${API_PUBLISH:-127.0.0.1:8080}:8080"
      - "${DHCP_PUBLISH:-127.0.0.1:6767}:67/udp"

  muster-1:
    <<: *muster
    environment:
      <<: *environment
      MUSTER_API_LISTEN: ":8080"
      MUSTER_SERVER: 127.0.0.1:8080

  # One address has one port 67, so this replica has every role but that.
  muster-2:
    <<: *muster
    command: [serve, --config, /etc/muster/muster.toml, --roles, "explorer,preingest,identify,creator,initializer,inspector"]
    environment:
      <<: *environment
      MUSTER_API_LISTEN: ":8081"
      MUSTER_SERVER: 127.0.0.1:8081

  sim:
    <<: [*service, *locked]
    profiles: [sim]
    image: ${MUSTER_IMAGE:-muster:latest}
    command: sim --import --dhcp-server 127.0.0.1:67 ${SIM_FLAGS:---hosts 1000 --racks 4 --latency 250ms}
    environment:
      MUSTER_TOKEN: ${ADMIN_TOKEN:?run ./init.sh first}
    network_mode: service:network
    ulimits:
      nofile: 16384
    depends_on:
      network: {condition: service_started}
      muster-1: {condition: service_healthy}
      muster-2: {condition: service_healthy}

  postgres:
    <<: *service
    image: ${POSTGRES_IMAGE:-postgres:17}
    environment:
      POSTGRES_USER: muster
      POSTGRES_DB: muster
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./init.sh first}
      PGDATA: /data/cluster
    volumes: ["postgres:/data"]
    networks: [inside]
    shm_size: 256m
    stop_signal: SIGINT
    stop_grace_period: 1m

  nats:
    <<: [*service, *locked]
    image: ${NATS_IMAGE:-nats:2}
    command: [--config, /etc/nats/nats.conf]
    environment:
      NATS_TOKEN: ${NATS_TOKEN:?run ./init.sh first}
    volumes: ["nats:/data", "./nats.conf:/etc/nats/nats.conf:ro"]
    networks: [inside]

  prometheus:
    <<: [*service, *locked]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes:
      - prometheus:/prometheus
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      # The chart holds the only copy of the rules and the dashboards.
      - ../helm/muster:/etc/muster-chart:ro
    networks: [outside, inside]
    ports: ["${PROMETHEUS_PUBLISH:-127.0.0.1:9090}:9090"]

  grafana:
    <<: *service
    image: ${GRAFANA_IMAGE:-grafana/grafana:12.1.1}
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run ./init.sh first}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../helm/muster:/etc/muster-chart:ro
    networks: [outside]
    ports: ["${GRAFANA_PUBLISH:-127.0.0.1:3000}:3000"]

networks:
  # Ports can be published only from a network that has a way out.
  outside: {}
  inside:
    internal: true

volumes:
  postgres: {}
  nats: {}
  prometheus: {}
  grafana: {}

secrets:
  muster.key: {file: ./secrets/muster.key}
  admin.token: {file: ./secrets/admin.token}
  read.token: {file: ./secrets/read.token}
