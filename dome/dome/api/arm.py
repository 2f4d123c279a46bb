from os import PathLike
from typing import Any

from dome_bus.errors import RunFailed
from dome_orchestrator.deploy.field.orders import arm_swarm
from dome_orchestrator.deploy.running import running_swarm


def arm(
    *,
    force: bool = False,
    run: str | PathLike[str] | None = None,
    broker: str | None = None,
    keys: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    """Let the robots move. It refuses while ``dome.check`` finds problems, unless forced.

    ``unconfirmed`` lists the robots that did not say that they are armed.
    """
    report = arm_swarm(running_swarm(run, broker, keys), force)
    if report["refused"]:
        advice = [] if force else ["Mend these, or arm with --force."]
        raise RunFailed("\n  ".join(["not armed:", *report["problems"], *advice]))
    return report
