from os import PathLike
from typing import Any

from dome_orchestrator.deploy.field.orders import stop_swarm
from dome_orchestrator.deploy.running import running_swarm


def stop(
    *,
    end: bool = False,
    run: str | PathLike[str] | None = None,
    broker: str | None = None,
    keys: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    """Disarm every robot. Fusion and recording go on, unless ``end`` also ends the run.

    ``unconfirmed`` lists the robots that did not say that they have stopped.
    """
    return stop_swarm(running_swarm(run, broker, keys), end)
