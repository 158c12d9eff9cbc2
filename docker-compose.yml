# `docker compose up`                               one service on 127.0.0.1:8000, which prints a link with its key
# `docker compose --profile clinic up -d proxy`     nginx with TLS in front of replicas; see docs/deploy.md
# `docker compose --profile archive up -d listener` the DICOM listener; see docs/listener.md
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
    ports: ["127.0.0.1:8000:8000"]
    environment:
      LESIONSEG_API_KEYS: ${LESIONSEG_API_KEYS:-}
      LESIONSEG_ALLOW_NO_KEYS: ${LESIONSEG_ALLOW_NO_KEYS:-false}
      LESIONSEG_MODELS_DIR: /models
    # Before Docker Engine 28, other computers on the same switch can reach that port, so it needs a key too.
    entrypoint: [sh, -ec]
    command:
      - |
        if [ -z "$$LESIONSEG_API_KEYS" ] && [ "$$LESIONSEG_ALLOW_NO_KEYS" != true ]; then
          LESIONSEG_API_KEYS=$$(lesionseg key local 2>/dev/null)
          echo "Open http://127.0.0.1:8000/#key=$${LESIONSEG_API_KEYS#*:}" >&2
        fi
        exec lesionseg serve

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
      replica: {condition: service_healthy}
    dns: [127.0.0.1]  # nothing answers there, so no outside server can give `replica` an address
    ports: ["${CLINIC_ADDRESS:-0.0.0.0}:${CLINIC_PORT:-443}:8443"]
    mem_limit: 2g
    memswap_limit: 2g
    tmpfs: ["/etc/lesionseg/run:size=64k,uid=10001,mode=700"]  # nginx's process id
    networks: [inside, door]
    secrets: [tls_certificate, tls_key]

  listener:
    <<: *service
    profiles: [archive]
    command: [listen]
    restart: unless-stopped
    logging: *logging
    cpus: ${LISTENER_CPUS:-2}
    pids_limit: 512  # five threads for each photo in hand
    ports: ["${LISTENER_ADDRESS:-0.0.0.0}:${LISTENER_PORT:-11112}:11112"]
    networks: [archive]
    volumes:
      - ${LESIONSEG_MODELS_DIR:-./deploy/own-models}:/models:ro
      - ./deploy/secrets/dicom:/run/secrets/dicom:ro
    environment:
      LESIONSEG_SEND_TO: ${LESIONSEG_SEND_TO:-}
      LESIONSEG_CALLERS: ${LESIONSEG_CALLERS:-}
      LESIONSEG_AE_TITLE: ${LESIONSEG_AE_TITLE:-}
      LESIONSEG_TLS_CERTIFICATE: ${LESIONSEG_TLS_CERTIFICATE:-}
      LESIONSEG_TLS_KEY: ${LESIONSEG_TLS_KEY:-}
      LESIONSEG_TLS_TRUSTED: ${LESIONSEG_TLS_TRUSTED:-}
      LESIONSEG_API_KEYS: ${LESIONSEG_API_KEYS:-}
      LESIONSEG_METRICS_PORT: "8000"  # the image's health check asks there
      LESIONSEG_MODELS_DIR: /models

networks:
  archive: {}
  inside:
    internal: true
  # Docker publishes no port on an internal network. Packets can leave this one, but without masquerading
  # they get no answer, unless your network routes Docker's addresses back to the host.
  door:
    driver_opts:
      com.docker.network.bridge.enable_ip_masquerade: "false"

secrets:
  api_keys: {file: deploy/secrets/api_keys}
  tls_certificate: {file: deploy/secrets/tls_certificate.pem}
  tls_key: {file: deploy/secrets/tls_key.pem}
