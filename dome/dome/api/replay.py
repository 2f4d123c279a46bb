from os import PathLike
from typing import Any

from dome_orchestrator.engines import replay as replaying
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.runs.folder import Run


def replay(run: str | PathLike[str], *, engine: str | None = None) -> dict[str, Any]:
    """Run a recorded run again: ``result["same"]``, or else ``result["first_difference"]``."""
    return replaying.replay(Run(run, MISSIONS), engine)
