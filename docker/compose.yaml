# First: sh docker/make-env.sh you@example.com. docs/deploy.md has the rest.
name: eventscout

x-eventscout: &eventscout
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  restart: unless-stopped
  volumes: ["eventscout:/data"]
  environment:
    LABEL_STUDIO_URL: http://label-studio:8080
    LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:?run docker/make-env.sh}
    DATABASE_URL: postgresql://eventscout:${EVENTSCOUT_DATABASE_PASSWORD:?}@postgres:5432/eventscout
    REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
    MODEL_DIR: /data/models
    EVENTSCOUT_BACKEND_URL: http://backend.internal:9090
    EVENTSCOUT_PUBLIC_URL: http://localhost:9090
    EVENTSCOUT_STUDIO_PUBLIC_URL: http://localhost:8080
    EVENTSCOUT_WORKBENCH_PASSWORD: ${EVENTSCOUT_WORKBENCH_PASSWORD:?}
    EVENTSCOUT_ENCODER: ${EVENTSCOUT_ENCODER:-}
    EVENTSCOUT_LANGUAGE: ${EVENTSCOUT_LANGUAGE:-}
    EVENTSCOUT_CACHE_GB: ${EVENTSCOUT_CACHE_GB:-4}
    EVENTSCOUT_FINETUNE_EVERY: ${EVENTSCOUT_FINETUNE_EVERY:-0}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, eventscout, worker, --check]
    interval: 60s
    timeout: 30s

services:
  label-studio:
    image: heartexlabs/label-studio:1.23.2
    command: [label-studio, start, --no-browser, --internal-host, 0.0.0.0, --port, "8080", --enable-legacy-api-token]
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["label-studio:/label-studio/data"]
    environment:
      LABEL_STUDIO_BASE_DATA_DIR: /label-studio/data
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?}
      LABEL_STUDIO_USER_TOKEN: ${LABEL_STUDIO_API_KEY:?}
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: postgres
      POSTGRE_USER: postgres
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?}
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
      # Label Studio may call no private network but this file's own.
      USE_DEFAULT_BANNED_SUBNETS: "false"
      USER_ADDITIONAL_BANNED_SUBNETS: "127.0.0.0/8,0.0.0.0/8,10.0.0.0/8,100.64.0.0/10,169.254.0.0/16,172.16.0.0/13,172.24.0.0/14,172.28.0.0/15,172.30.0.0/18,172.30.64.0/20,172.30.80.0/21,172.30.88.0/23,172.30.91.0/24,172.30.92.0/22,172.30.96.0/19,172.30.128.0/17,172.31.0.0/16,192.0.0.0/24,192.168.0.0/16,198.18.0.0/15,224.0.0.0/3,::/128,::1/128,::ffff:0:0/96,64:ff9b::/96,fc00::/7,fe80::/10,ff00::/8"
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]
      start_period: 180s

  postgres:
    image: postgres:17
    restart: unless-stopped
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./create-database.sql:/docker-entrypoint-initdb.d/create-database.sql:ro
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      EVENTSCOUT_DATABASE_PASSWORD: ${EVENTSCOUT_DATABASE_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432"]
      interval: 5s

  # It holds nothing that the database does not, so it has no volume.
  redis:
    image: redis:7
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s

  backend:
    <<: *eventscout
    command: [eventscout, serve, --host, 0.0.0.0, --port, "9090"]
    ports: ["127.0.0.1:9090:9090"]
    # Label Studio refuses a webhook to a host name without a dot.
    networks: {default: {aliases: [backend.internal]}}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9090/health')"]
      start_period: 30s

  worker:
    <<: *eventscout
    command: [eventscout, worker, --queue, round]

  gpu-worker:
    <<: *eventscout
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, args: {DEVICE: cuda}}
    command: [eventscout, worker, --queue, finetune]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

networks:
  default:
    ipam:
      config: [{subnet: 172.30.90.0/24}]

volumes:
  eventscout:
  label-studio:
  postgres:
