# Three images: agent (one robot), mosquitto, and full (the dome command). See docs/compose.md.
# BASE may be any Debian with Python 3.14 or later, its venv module, and openssl.
ARG BASE=python:3.14-slim-bookworm

FROM ${BASE} AS base
RUN useradd --uid 10001 --home-dir /tmp --no-create-home dome
ENV PATH=/opt/code/bin:/opt/venv/bin:$PATH \
    PYTHONPATH=/opt/code \
    PYTHONSAFEPATH=1 \
    PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/tmp/numba \
    OPENBLAS_NUM_THREADS=1

FROM base AS mosquitto
RUN command -v mosquitto || (apt-get update \
    && apt-get install --yes --no-install-recommends mosquitto \
    && rm -r /var/lib/apt/lists/*)
COPY deploy/container/follow.sh /opt/
USER 10001
# Whether port 8883 is listening. Opening it would put a TLS error in the log each time.
HEALTHCHECK --interval=5s CMD grep -q ':22B3 0*:0000 0A' /proc/net/tcp

# Libraries come before the source, so that a change to the code rebuilds in seconds.
FROM base AS requirements
COPY pyproject.toml deploy/container/requirements.py /src/
RUN python3 -m venv /opt/venv && python /src/requirements.py > /requirements.txt

FROM requirements AS code
COPY . /src
# Robots can read their image, so a track or a secret that lies among the source is left out.
RUN find /src/configs -type f ! -name '*.toml' -delete \
    && find /src/*/dome* -type f ! -name '*.py' ! -name py.typed ! -name page.js \
        ! -path '*/report/assets/*' -delete \
    && pip install --no-deps --target /opt/code /src

FROM requirements AS agent-libraries
RUN grep -E '^(aiomqtt|msgpack|numpy|pyzmq)\b' /requirements.txt | pip install -r /dev/stdin \
    && pip uninstall --yes setuptools pip \
    && find /opt/venv -name tests -type d -prune -exec rm -r {} +

FROM base AS role
# A role touches this file twice a second for as long as it is well.
ENV DOME_HEALTH_FILE=/tmp/well
HEALTHCHECK --interval=5s --start-period=60s \
    CMD find /tmp/well -newermt '-3 seconds' | grep -q .
USER 10001

FROM role AS agent
COPY --from=agent-libraries /opt/venv /opt/venv
COPY --from=code /opt/code/dome_bus /opt/code/dome_bus
COPY --from=code /opt/code/dome_agents /opt/code/dome_agents
COPY --from=code /opt/code/dome_adapters /opt/code/dome_adapters
COPY --from=code /opt/code/dome_broker /opt/code/dome_broker
COPY deploy/container/follow.sh deploy/container/robot.sh /opt/
ENTRYPOINT ["python", "-m", "dome_agents"]

FROM requirements AS libraries
RUN pip install -r /requirements.txt

FROM role AS full
COPY --from=libraries /opt/venv /opt/venv
COPY --from=code /opt/code /opt/code
# Or each robot of a search would compile the same kernels at the same time, and be late to join.
USER root
RUN NUMBA_CACHE_DIR=/opt/numba dome run search --engine batch --out /tmp/run --no-report \
        --set steps=3 --set network.drop=0.1 \
    && rm -r /tmp/run
USER 10001
COPY deploy/container/follow.sh deploy/container/robot.sh deploy/container/lead.py /opt/
ENTRYPOINT ["dome"]
