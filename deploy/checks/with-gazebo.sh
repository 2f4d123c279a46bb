#!/bin/bash
# with-gazebo.sh COMMAND...: installs Gazebo from conda-forge unless DOME_GAZEBO names one, and runs
# the command with that variable set.
source "$(dirname "$0")/common.sh"

install_packages iproute2
if [[ -z ${DOME_GAZEBO:-} ]]; then
    export DOME_GAZEBO=$cache/gazebo
    if [[ ! -e $DOME_GAZEBO.done ]]; then
        if ! command -v micromamba > /dev/null; then
            echo "error: Gazebo is installed with micromamba; install that, or set DOME_GAZEBO" >&2
            exit 2
        fi
        echo "Downloading Gazebo into $DOME_GAZEBO"
        rm -rf "$DOME_GAZEBO"
        micromamba create --yes --quiet --prefix "$DOME_GAZEBO" --override-channels -c conda-forge \
            gz-sim=10 gz-sim-python gz-transport-python gz-msgs-python gz-tools python=3.11
        touch "$DOME_GAZEBO.done"
    fi
fi
"$@"
