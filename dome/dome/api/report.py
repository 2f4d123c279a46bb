from os import PathLike
from pathlib import Path

from dome_bus.errors import BadInput


def report(run: str | PathLike[str], *, out: str | PathLike[str] | None = None) -> Path:
    """Write the HTML report of a run folder or an analysis, and return its path.

    A run's goes to ``report.html`` in its folder, or to ``out``, which must be a new file.
    Comparisons, sweeps and reproductions write their own, and its path is returned.
    """
    source = Path(run)
    is_model = source.suffix == ".json" and source.name not in ("run.json", "summary.json")
    is_analysis = is_model or (source / "model.json").exists()
    written = source / "report.html"
    if is_analysis or (written.exists() and not (source / "run.json").exists()):
        if out is not None:
            raise BadInput(f"{source}: --out is for a run; this report stays beside its figures")
        if not is_analysis:
            return written.absolute()
        from dome_orchestrator.analysis.report import write_report as write_analysis

        return write_analysis(source)

    from dome_orchestrator.report.run import write_report
    from dome_orchestrator.runs.folder import Run

    target = None if out is None else Path(out).absolute()
    if target and target.is_dir():
        target /= "report.html"
    if target and target.exists():
        raise BadInput(f"{target}: it exists already; remove it, or give another --out")
    return write_report(Run(source), target)
