from os import PathLike
from pathlib import Path

from dome_bus.errors import BadInput


def report(run: str | PathLike[str], *, out: str | PathLike[str] | None = None) -> Path:
    """Write the HTML report of a run, a sweep or an analysis, and return its path.

    A run's goes to ``report.html`` in its folder, or to ``out``, which must be a new file.
    Comparisons and reproductions write their own, and its path is returned.
    """
    source = Path(run)
    is_sweep = (source / "sweep.json").exists()
    is_model = (source / "model.json").exists() or (source.is_file() and source.suffix == ".json")
    is_written = (source / "report.html").exists() and not (source / "run.json").exists()
    if out is not None and (is_sweep or is_model or is_written):
        raise BadInput(f"{source}: --out is for a run; this report stays beside its figures")
    if is_sweep:
        from dome_orchestrator.studies import sweep_page

        return sweep_page.write_report(source).absolute()
    if is_model:
        from dome_orchestrator.analysis import report as model_page

        return model_page.write_report(source).absolute()
    if is_written:
        return (source / "report.html").absolute()

    from dome_orchestrator.missions import MISSIONS
    from dome_orchestrator.report.run import write_report
    from dome_orchestrator.runs.folder import Run

    target = None if out is None else Path(out).absolute()
    if target and target.is_dir():
        target /= "report.html"
    if target and target.exists():
        raise BadInput(f"{target}: it exists already; remove it, or give another --out")
    return write_report(Run(source, MISSIONS), target)
