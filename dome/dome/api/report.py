from os import PathLike
from pathlib import Path
from pkgutil import resolve_name

from dome_bus.errors import BadInput

_WRITERS = {
    "sweep.json": "dome_orchestrator.studies.sweep_page:write_report",
    "model.json": "dome_orchestrator.analysis.report:write_report",
}
"""By the file that marks a folder's kind."""


def report(run: str | PathLike[str], *, out: str | PathLike[str] | None = None) -> Path:
    """Write the HTML report of a run, a sweep or an analysis, and return its path.

    A run's goes to ``report.html`` in its folder, or to ``out``, which must be a new file.
    Comparisons and reproductions write their own, and its path is returned.
    """
    source = Path(run)
    kind = next((name for name in _WRITERS if (source / name).exists()), None)
    if source.is_file() and source.suffix == ".json":
        kind = "model.json"
    written = source / "report.html"
    if kind or (written.exists() and not (source / "run.json").exists()):
        if out is not None:
            raise BadInput(f"{source}: --out is for a run; this report stays beside its figures")
        return Path(resolve_name(_WRITERS[kind])(source) if kind else written).absolute()

    from dome_orchestrator.report.run import write_report
    from dome_orchestrator.runs.folder import Run

    target = None if out is None else Path(out).absolute()
    if target and target.is_dir():
        target /= "report.html"
    if target and target.exists():
        raise BadInput(f"{target}: it exists already; remove it, or give another --out")
    return write_report(Run(source), target)
