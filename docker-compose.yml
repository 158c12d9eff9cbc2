# `docker compose up`                   one service without keys, on 127.0.0.1:8000
# `docker compose --profile clinic up`  nginx with TLS in front of replicas that need keys; see docs/deploy.md
name: lesionseg

x-locked-down: &locked-down
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  pids_limit: 256
  ulimits:
    core: 0  # a core dump would put photos on the disk
  stop_grace_period: 35s  # the service gives the requests in flight 30

x-service: &service
  <<: *locked-down
  image: lesionseg:${IMAGE_TAG:-latest}
  build: .
  mem_limit: ${SERVICE_MEMORY:-4g}
  memswap_limit: ${SERVICE_MEMORY:-4g}  # the same, so nothing is swapped to the disk
  volumes:
    - ${LESIONSEG_MODELS_DIR:-./deploy/own-models}:/models:ro

x-logging: &logging
  driver: local
  options: {max-size: 50m, max-file: "20"}

services:
  lesionseg:
    <<: *service
    profiles: ["", local]  # "" is active only while no profile is chosen
    ports: ["127.0.0.1:8000:8000"]
    environment:
      LESIONSEG_ALLOW_NO_KEYS: "true"  # only because the port is published to 127.0.0.1 alone
      LESIONSEG_MODELS_DIR: /models

  replica:
    <<: *service
    profiles: [clinic]
    restart: unless-stopped
    logging: *logging
    deploy:
      replicas: ${CLINIC_REPLICAS:-2}
    cpus: ${CLINIC_REPLICA_CPUS:-2}
    networks: [inside]
    secrets: [api_keys]
    environment:
      LESIONSEG_API_KEYS_FILE: /run/secrets/api_keys
      LESIONSEG_MODELS_DIR: /models
      LESIONSEG_MAX_BYTES: "128000000"  # client_max_body_size in deploy/nginx/nginx.conf

  proxy:
    <<: *locked-down
    profiles: [clinic]
    image: lesionseg-proxy:${IMAGE_TAG:-latest}
    build: deploy/nginx
    restart: unless-stopped
    logging: *logging
    depends_on:
      replica: {condition: service_healthy, restart: true}
    ports: ["${CLINIC_ADDRESS:-0.0.0.0}:${CLINIC_PORT:-443}:8443"]
    mem_limit: 2g
    memswap_limit: 2g
    tmpfs: ["/etc/lesionseg/run:size=64k,uid=10001,mode=700"]  # nginx's process id
    networks: [inside, door]
    secrets: [tls_certificate, tls_key]

networks:
  inside:
    internal: true
  # Docker publishes no port on an internal network. Without masquerading, connections come in and none gets out.
  door:
    driver_opts:
      com.docker.network.bridge.enable_ip_masquerade: "false"

secrets:
  api_keys: {file: deploy/secrets/api_keys}
  tls_certificate: {file: deploy/secrets/tls_certificate.pem}
  tls_key: {file: deploy/secrets/tls_key.pem}
