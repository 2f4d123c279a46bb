from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from dome.console import Progress
from dome_orchestrator.analysis.job import analyze_sources
from dome_orchestrator.analysis.pipeline import Options
from dome_orchestrator.scenario.files import Settings, parse_settings


def analyze(
    source: str | PathLike[str] | Sequence[str | PathLike[str]],
    *,
    units: str | PathLike[str] | Mapping[str, str] | None = None,
    response: str | None = None,
    time: str | None = None,
    bounds: tuple[float, float] | None = None,
    where: Settings = None,
    groups: int | None = None,
    curve: str | None = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Find the dimensionless law in a sweep, in run folders, or in a table with its ``units``.

    Returns what ``dome analyze --json`` prints: the first law's findings, every law's under
    ``laws``, and under ``model`` the saved file that ``predict`` and ``plan`` take.
    """
    sources = [source] if isinstance(source, str | PathLike) else source
    return analyze_sources(
        [Path(one) for one in sources],
        units=units if units is None or isinstance(units, Mapping) else Path(units),
        response=response,
        time=time,
        bounds=bounds,
        where=parse_settings(where),
        options=Options.checked(seed, groups, curve),
        out=None if out is None else Path(out),
        progress=progress or (lambda done, total: None),
    )
