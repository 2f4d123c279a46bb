# The same swarm over MQTT, with TLS, passwords and access rules:
#
#   docker compose -f docker-compose.yml -f docker-compose.mqtt.yml up

x-over-mqtt: &over-mqtt
  environment:
    DOME_BROKER: mqtts://mosquitto

services:
  mosquitto:
    build:
      context: .
      target: mosquitto
      args:
        BASE: ${DOME_BASE_IMAGE:-python:3.14-slim-bookworm}
    pull_policy: build
    entrypoint: [bash, /opt/follow.sh, mosquitto, mosquitto, -c, /tmp/keys/mosquitto/mosquitto.conf]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes: ["shared:/shared:ro", "mosquitto-keys:/tmp/keys/mosquitto:ro"]
    depends_on:
      orchestrator: {condition: service_healthy}
    restart: on-failure:3

  orchestrator: *over-mqtt

  broker:
    <<: *over-mqtt
    depends_on: [mosquitto]

  robot: *over-mqtt
