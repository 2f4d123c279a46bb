from os import PathLike
from pathlib import Path

from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.report.export import export_run
from dome_orchestrator.runs.folder import Run


def export(
    run: str | PathLike[str], *, format: str | None = None, out: str | PathLike[str] | None = None
) -> Path:
    """Write a run's telemetry as ``csv`` or ``mcap``, and return the new file's path.

    ``out`` is a file, whose suffix can stand for the format, or a folder. Left out, the run's.
    """
    return export_run(Run(run, MISSIONS), format, None if out is None else Path(out))
