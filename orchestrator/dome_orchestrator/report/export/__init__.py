"""A run's telemetry for other tools. A format is a module here with ``write(run, file)``."""

from pathlib import Path

from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import draft_of
from dome_orchestrator.files.naming import numbered
from dome_orchestrator.runs.folder import Run

FORMATS = ("csv", "mcap")


def export_run(run: Run, format: str | None = None, out: Path | None = None) -> Path:
    """To ``out``, or to a new file in that folder or the run's. Nothing is overwritten."""
    suffix = out.suffix[1:].lower() if out and not out.is_dir() else ""
    name = (format or suffix or FORMATS[0]).lower()
    if name not in FORMATS:
        raise BadInput(f"the format must be {' or '.join(FORMATS)}, not {name!r}")
    if suffix in FORMATS and suffix != name:
        raise BadInput(f"{out}: its name says {suffix}, but the format is {name}")
    if not run.steps:
        raise BadInput(f"{run.folder}: no step was recorded, so there is nothing to export")
    try:
        if name == "mcap":
            from dome_orchestrator.report.export.mcap import write
        else:
            from dome_orchestrator.report.export.csv import write
    except ModuleNotFoundError as error:
        raise BadInput(
            f'{name} needs {error.name}. In a clone, run: pip install ".[export]"'
        ) from None
    if out and suffix:
        path = out.absolute()
    else:
        choices = numbered((out or run.folder).absolute() / "telemetry", f".{name}")
        path = next(choice for choice in choices if not choice.exists())
    with draft_of(path, overwrite=False, parents=True) as draft, draft.open("wb") as file:
        write(run, file)
    return path
