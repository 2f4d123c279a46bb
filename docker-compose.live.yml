# Adds the live view, in real time. The orchestrator's log gives its address.
#
#   docker compose -f docker-compose.yml -f docker-compose.live.yml up

services:
  orchestrator:
    command: [--live, --live-host, 0.0.0.0, --port, "${DOME_PORT:-8050}"]
    ports: ["127.0.0.1:${DOME_PORT:-8050}:${DOME_PORT:-8050}"]
