from os import PathLike

from dome_orchestrator.studies.folder import Sweep


def open_sweep(folder: str | PathLike[str]) -> Sweep:
    """Open a sweep folder: ``sweep.results``, ``sweep.curves``."""
    return Sweep(folder)
