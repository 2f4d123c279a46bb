from os import PathLike
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.deploy.running import running_swarm
from dome_orchestrator.engines.processes.operator import command


def fault(
    kind: str = "list",
    number: int | None = None,
    *,
    run: str | PathLike[str] | None = None,
    broker: str | None = None,
    keys: str | PathLike[str] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Start a fault in a running swarm; or ``"lift"`` one by its number, or all; or ``"list"``.

    ``settings`` are the fault's keys, and ``duration``. The swarm is named by its run folder, or
    by its broker's address and keys; by default it is the one that is running under ./runs. The
    result has the ``step`` and all ``faults``, and ``fault`` or ``lifted`` for what was done.
    """
    if number is not None and kind != "lift":
        raise BadInput(f"only lift takes a number; to name a fault's robots, use --robots {number}")
    if settings and kind in ("list", "lift"):
        raise BadInput(f"{kind} takes no {', '.join(settings)}")
    verb = {"list": "status", "lift": "lift"}.get(kind, "inject")
    arguments = settings | {"kind": kind} if verb == "inject" else {"fault": number}
    return command(running_swarm(run, broker, keys), verb, arguments)
