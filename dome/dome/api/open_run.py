from os import PathLike

from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.runs.folder import Run


def open_run(folder: str | PathLike[str]) -> Run:
    """Open a run folder, even one whose run was killed or is still going."""
    return Run(folder, MISSIONS)
