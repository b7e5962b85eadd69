# Three daemons behind HAProxy, as scripts/cluster runs them: docker compose -f docker/compose.yaml up --build
name: topple

x-part: &part
  image: topple
  pull_policy: never
  volumes: ["state:/var/lib/topple"]
  cap_drop: [ALL]

x-server: &server
  <<: *part
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  prepare:
    <<: *part
    build: { context: .., dockerfile: docker/Dockerfile }
    command: [cluster, prepare]
  daemon1:
    <<: *server
    command: [cluster, daemon, daemon1, --listen, "0.0.0.0:7420"]
  daemon2:
    <<: *server
    command: [cluster, daemon, daemon2, --listen, "0.0.0.0:7420"]
  daemon3:
    <<: *server
    command: [cluster, daemon, daemon3, --listen, "0.0.0.0:7420"]
  proxy:
    <<: *server
    command: [cluster, proxy]
    # As a container's first process, HAProxy would not hear SIGTERM.
    init: true
    ports: ["127.0.0.1:7443:7443"]
    environment:
      TOPPLE_LISTEN: "0.0.0.0:7443"
      TOPPLE_RESOLVE: "1"
      TOPPLE_DAEMON1: "daemon1:7420"
      TOPPLE_DAEMON2: "daemon2:7420"
      TOPPLE_DAEMON3: "daemon3:7420"
    healthcheck:
      test: [CMD, curl, -fsSk, "https://127.0.0.1:7443/healthz"]

volumes:
  state:
