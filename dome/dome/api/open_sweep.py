from os import PathLike

from dome_orchestrator.studies.folder import Sweep


def open_sweep(folder: str | PathLike[str]) -> Sweep:
    """Open a sweep folder: ``sweep.results``, ``sweep.curves``."""
    sweep = Sweep(folder)
    if sweep["status"] == "finished":
        sweep.check("results")
    return sweep
