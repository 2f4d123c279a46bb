from os import PathLike
from typing import Any

from dome_orchestrator.deploy.running import running_swarm
from dome_orchestrator.engines.processes.operator import command


def check(
    *,
    run: str | PathLike[str] | None = None,
    broker: str | None = None,
    keys: str | PathLike[str] | None = None,
) -> dict[str, Any]:
    """Ask a swarm of real robots whether it is ``ready`` to arm, and if not for its ``problems``.

    ``robots`` has each one's inputs and round trip. The swarm is named as in ``dome.fault``.
    """
    return command(running_swarm(run, broker, keys), "check", {})
