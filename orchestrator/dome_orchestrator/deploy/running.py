"""Finds a running swarm, for the commands that act on one."""

import json
import os
import time
from contextlib import suppress
from os import PathLike
from pathlib import Path

from dome_bus.errors import BadInput
from dome_bus.transport import Transport, transport_at

_STALE_AFTER = 15.0
"""Seconds. A live run rewrites its record a few times a second; a killed one still says running."""


def running_swarm(
    run: str | PathLike[str] | None, broker: str | None, keys: str | PathLike[str] | None
) -> Transport:
    """By run folder, by address, by DOME_BROKER, or else the one that is running under ./runs."""
    if run is not None and broker is not None:
        raise BadInput("give the swarm's run folder or its broker's address, not both")
    if run is not None:
        broker = _address_of(Path(run))
    broker = broker or os.environ.get("DOME_BROKER") or _only_running(Path("runs"))
    return transport_at(broker, "operator", keys)


def _address_of(folder: Path) -> str:
    try:
        record = dict(json.loads((folder / "run.json").read_bytes()))
    except OSError, ValueError, TypeError:
        raise BadInput(f"{folder}: not a run folder, as it has no readable run.json") from None
    if record.get("status") != "running":
        raise BadInput(f"{folder}: this run is over")
    if "address" not in record:
        raise BadInput(f"{folder}: only a run on the processes engine takes commands")
    return str(record["address"])


def _only_running(runs: Path) -> str:
    running = {}
    for record in runs.glob("*/run.json"):
        with suppress(BadInput, OSError):
            if time.time() - record.stat().st_mtime < _STALE_AFTER:
                running[str(record.parent)] = _address_of(record.parent)
    if not running:
        raise BadInput(f"no swarm is running under ./{runs}; name one with --run or --broker")
    if len(running) > 1:
        raise BadInput(f"several swarms are running; pick with --run: {', '.join(sorted(running))}")
    return running.popitem()[1]
