"""Arms and stops a running swarm, and waits until each robot has said that it heard."""

import time
from typing import Any

from dome_bus.errors import BadInput
from dome_bus.transport import Transport
from dome_orchestrator.engines.processes.operator import command

_CONFIRM_WITHIN = 2.0
_ASK_EVERY = 0.02


def arm_swarm(swarm: Transport, force: bool) -> dict[str, Any]:
    report = command(swarm, "arm", {"force": force})
    if "robots" not in report:
        if not report["has_motors"]:
            raise BadInput("this swarm is simulated, so it has nothing to arm")
        return {"armed": True, "refused": False, "unconfirmed": []}
    if report["refused"]:
        return report | {"unconfirmed": []}
    return _confirmed(swarm, armed=True) | {"refused": False}


def stop_swarm(swarm: Transport, end: bool) -> dict[str, Any]:
    """A simulated swarm has no motors to stop, so its run ends."""
    report = command(swarm, "disarm", {})
    if "robots" in report:
        report = _confirmed(swarm, armed=False)
    else:
        report, end = {"armed": False, "unconfirmed": []}, end or not report["has_motors"]
    if end:
        command(swarm, "stop", {})
    return report | {"ended": end}


def _confirmed(swarm: Transport, armed: bool) -> dict[str, Any]:
    deadline = time.monotonic() + _CONFIRM_WITHIN
    while True:
        report = command(swarm, "check", {})
        behind = [r for r in report["robots"] if not r.get("confirmed") or r.get("armed") != armed]
        if not any(row["in_touch"] for row in behind) or time.monotonic() > deadline:
            return report | {"unconfirmed": [row["robot"] for row in behind]}
        time.sleep(_ASK_EVERY)
