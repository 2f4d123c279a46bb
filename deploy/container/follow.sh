#!/bin/bash
# follow.sh ROLE COMMAND...: runs the command, with the arguments that lead.py left for the role,
# and ends when the orchestrator's container does. So `docker compose up` ends by itself, and
# --exit-code-from, which stops everything at the first exit, never cuts the orchestrator short.
set -u
mapfile -d '' arguments < "/shared/$1"
shift
"$@" "${arguments[@]}" &
role=$!
flock --shared /shared/running true &
orchestrator=$!

leave() {
    kill "$role" 2> /dev/null
    wait "$role"
    exit 0
}
trap leave TERM INT

wait -n -p first "$role" "$orchestrator"
status=$?
if [[ $first == "$role" ]]; then
    ((status == 0)) || exit "$status"
    wait "$orchestrator"
fi
leave
