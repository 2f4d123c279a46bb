# A broker, an orchestrator and six robots. The run lands in ./runs. See docs/compose.md.
#
#   docker compose up
#   DOME_ROBOTS=10 DOME_SCENARIO=paper docker compose up --exit-code-from orchestrator

x-build: &build
  context: .
  args:
    BASE: ${DOME_BASE_IMAGE:-python:3.14-slim-bookworm}

x-role: &role
  pull_policy: build
  working_dir: /project
  read_only: true
  tmpfs: ["/tmp:exec,mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  orchestrator:
    <<: *role
    build: {<<: *build, target: full}
    entrypoint: [python, /opt/lead.py]
    # Only until it has handed out the keys and become the owner of this folder.
    user: root
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID]
    environment:
      DOME_SCENARIO: ${DOME_SCENARIO:-default}
      DOME_ROBOTS: ${DOME_ROBOTS:-}
      DOME_TRACK: ${DOME_TRACK:-}
      DOME_SET: ${DOME_SET:-}
      DOME_ROBOT_IMAGE: ${DOME_ROBOT_IMAGE:-agent}
      DOME_ROBOT_FILES: ${DOME_ROBOT_FILES:-}
      DOME_BROKER: tcp://broker:5600
      DOME_KEYS: /tmp/keys
    volumes:
      - .:/project:ro
      - ./runs:/runs
      - shared:/shared
      - broker-keys:/give/broker
      - robot-files:/give/robots
      - mosquitto-keys:/give/mosquitto
    healthcheck: {interval: 1s, retries: 15}
    stop_grace_period: 30s

  broker:
    <<: *role
    build: {<<: *build, target: full}
    entrypoint: [bash, /opt/follow.sh, broker, dome, broker]
    environment:
      DOME_BROKER: tcp://0.0.0.0:5600
      DOME_KEYS: /keys
    volumes: [".:/project:ro", "shared:/shared:ro", "broker-keys:/keys:ro"]
    depends_on:
      orchestrator: {condition: service_healthy}
    restart: on-failure:3

  robot:
    <<: *role
    build: {<<: *build, target: "${DOME_ROBOT_IMAGE:-agent}"}
    entrypoint: [bash, /opt/follow.sh, robot, bash, /opt/robot.sh]
    environment:
      DOME_BROKER: tcp://broker:5600
      DOME_KEYS: /tmp/robot.key
    # Copies of its plug-ins, and not the clone, which holds the real target and the user's secrets.
    volumes: ["robot-files:/project:ro", "shared:/shared:ro"]
    depends_on: [broker]
    restart: on-failure:3
    deploy:
      replicas: ${DOME_ROBOTS:-6}

volumes:
  shared:
  broker-keys:
  robot-files:
  mosquitto-keys:
