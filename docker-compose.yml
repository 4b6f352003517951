# A container for each service. Copy deploy/example.env to .env; docs/deployment.md has the rest.
name: nightshift

x-common: &common
  image: ${NIGHTSHIFT_IMAGE:-nightshift}
  pull_policy: never
  user: ${NIGHTSHIFT_USER:-1000:1000}
  env_file: [{path: .env, required: false}]
  volumes:
    - state:/var/lib/nightshift
    - ${NIGHTSHIFT_REPO:-.}:/repo:ro
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *common
  restart: unless-stopped
  stop_grace_period: 15s
  healthcheck:
    test: [CMD-SHELL, "nightshift serve --check $$(tr '\\0' '\\n' </proc/1/cmdline | tail -n 1)"]
    interval: 10s
    timeout: 10s
  logging: {driver: json-file, options: {max-size: 10m, max-file: "3"}}

# What bubblewrap needs to make its namespaces. It takes no capability.
x-sandboxing: &sandboxing
  security_opt:
    - no-new-privileges:true
    - seccomp=deploy/seccomp.json
    - apparmor=unconfined
    - systempaths=unconfined

x-writing: &writing
  volumes:
    - state:/var/lib/nightshift
    - ${NIGHTSHIFT_REPO:-.}:/repo

services:
  redis:
    <<: *service
    command: [serve, redis]
    network_mode: none
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        BASE: ${NIGHTSHIFT_BASE:-debian:bookworm-slim}
        PACKAGES: ${NIGHTSHIFT_PACKAGES:-}
        NPM_PACKAGES: ${NIGHTSHIFT_NPM_PACKAGES:-}
  bus:
    <<: *service
    command: [serve, bus]
    network_mode: none
  board:
    <<: *service
    command: [serve, board]
  agent:
    <<: [*sandboxing, *service]
    command: [serve, agent]
  gate:
    <<: [*sandboxing, *writing, *service]
    command: [serve, gate]
  heartbeat:
    <<: *service
    command: [serve, heartbeat]
  web:
    <<: *service
    command: [serve, web]
    environment: {NIGHTSHIFT_WEB_LISTEN: "0.0.0.0:8722"}
    ports: ["127.0.0.1:8722:8722"]
  forge:
    <<: *service
    command: [serve, forge]
    profiles: [github]

  # Begins a night, follows it and prints the report. The services stay up after it.
  night:
    <<: [*sandboxing, *common]
    command: run ${NIGHTSHIFT_RUN:-}
    depends_on: &stack
      redis: {condition: service_healthy}
      bus: {condition: service_started}
      board: {condition: service_started}

  # docker compose run --rm cli status
  cli:
    <<: [*sandboxing, *writing, *common]
    profiles: [cli]
    depends_on: *stack

volumes:
  state:
