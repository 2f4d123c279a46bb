#!/bin/bash
# robot.sh ARGUMENT...: fetches this container's key from the orchestrator's, and becomes its robot.
set -u
umask 077
until { cat < /dev/tcp/orchestrator/5601 > "$DOME_KEYS"; } 2> /dev/null; do
    sleep 0.2
done
if [[ ! -s $DOME_KEYS ]]; then
    echo "error: no key is left for this container; set the number of robots with DOME_ROBOTS" >&2
    exit 2
fi
# Numba reads its cache only where it can write too.
[[ -d /opt/numba ]] && cp -r /opt/numba/. "$NUMBA_CACHE_DIR"
exec python -m dome_agents --wait inf "$@"
