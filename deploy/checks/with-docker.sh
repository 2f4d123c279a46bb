#!/bin/bash
# with-docker.sh COMMAND...: runs the command beside a Docker daemon of its own, with no registry.
# Both live in new network, mount and process namespaces, so nothing outlasts this script.
source "$(dirname "$0")/common.sh"

prepare() {
    install_packages docker.io debootstrap iproute2
    # Debian 12 has only Compose 1.
    [[ -x $cache/compose/bin/docker-compose ]] ||
        micromamba create --yes --quiet --prefix "$cache/compose" -c conda-forge docker-compose
    mkdir -p "$cache/client/cli-plugins"
    ln -sf "$cache/compose/bin/docker-compose" "$cache/client/cli-plugins/"

    # Debian 12's Python is too old, so the base image gets this one's version from conda-forge.
    bootstrap base --include=openssl,mosquitto
    local version
    version=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')
    if [[ ! -e $cache/base/opt/python/bin/python$version ]]; then
        rm -rf "$cache/base/opt/python" "$cache/base/wheels"
        micromamba create --yes --quiet --prefix "$cache/base/opt/python" --always-copy \
            --relocate-prefix /opt/python -c conda-forge "python=$version"
    fi

    # It also holds the wheels, at the versions installed here, as builds have no network.
    local scratch
    scratch=$(mktemp -d)
    cp "$repository"/{pyproject.toml,deploy/container/requirements.py} "$scratch"
    { "$python" "$scratch/requirements.py" && echo hatchling; } > "$scratch/wanted"
    "$python" -m pip freeze --exclude-editable | grep '==' > "$scratch/installed"
    if ! cmp --quiet "$scratch/wanted" "$cache/base/wheels/wanted"; then
        rm -rf "$cache/base/wheels" "$cache/base/var/cache/apt/archives"/*.deb
        "$python" -m pip wheel -qq -r "$scratch/wanted" -c "$scratch/installed" \
            --wheel-dir "$cache/base/wheels"
        printf '[global]\nno-index = true\nfind-links = /wheels\n' > "$cache/base/etc/pip.conf"
        cp "$scratch/wanted" "$cache/base/wheels/"
    fi
    rm -r "$scratch"
}

start_daemon() {
    ip link set lo up
    mount -t tmpfs tmpfs /run
    echo '{}' > /run/daemon.json
    dockerd --config-file /run/daemon.json --data-root "$cache/docker" --iptables=false \
        --bridge=none > "$cache/dockerd.log" 2>&1 &
    daemon=$!
    trap 'kill $daemon; wait $daemon' EXIT
    until docker info > /dev/null 2>&1; do
        if ! kill -0 $daemon 2> /dev/null || ((SECONDS > 120)); then
            tail "$cache/dockerd.log" >&2
            exit 1
        fi
        sleep 0.2
    done
    # What a killed run left behind, and images that newer builds have replaced.
    docker ps --all --quiet | xargs --no-run-if-empty docker rm --force > /dev/null
    docker image prune --force --filter until=24h > /dev/null
    docker network prune --force > /dev/null
    docker image inspect "$DOME_BASE_IMAGE" > /dev/null 2>&1 ||
        tar -C "$cache/base" -c . | docker import \
            --change 'ENV PATH=/usr/sbin:/usr/bin:/opt/python/bin' - "$DOME_BASE_IMAGE"
}

if (($$ != 1)); then
    exec 9> "$cache/docker.lock"
    flock 9
    prepare
    exec unshare --net --pid --mount-proc --fork --kill-child bash "$0" "$@"
fi
export DOCKER_HOST=unix:///run/docker.sock DOCKER_CONFIG=$cache/client DOCKER_BUILDKIT=0
DOME_BASE_IMAGE=dome-base:$(stat --format %Y "$cache/base/wheels/wanted")
export DOME_BASE_IMAGE
start_daemon
"$@"
