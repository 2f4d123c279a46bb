from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from dome.console import Progress
from dome_bus.errors import BadInput
from dome_orchestrator.analysis import pipeline
from dome_orchestrator.analysis.model import Model, ResponseModel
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
    paths = [Path(one) for one in ([source] if isinstance(source, str | PathLike) else source)]
    filters, options = parse_settings(where), pipeline.Options.checked(seed, groups, curve)
    if not paths:
        raise BadInput("Name a sweep, run folders or a table to analyze.")
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path}: no such file or folder.")
    if all(path.is_dir() for path in paths):
        from dome_orchestrator.analysis.runs import read_runs

        if units or time or bounds:
            raise BadInput("--units, --time and --bounds are for tables. Runs know their own.")
        read = read_runs(paths, response, filters)
    else:
        from dome_orchestrator.analysis.tables import read_measurements

        if len(paths) > 1:
            raise BadInput("Analyze one table at a time, or any number of folders.")
        if units is None or response is None:
            raise BadInput(
                f"{paths[0]}: a table needs --response COLUMN, and --units FILE with a line like "
                'speed = "m/s" for each variable. For a sweep, name its folder.'
            )
        given = units if isinstance(units, Mapping) else Path(units)
        read = read_measurements(paths[0], given, response, time, bounds, filters)
    options = replace(options, extrapolate=read.team, shared_seeds=read.scenario is not None)
    predictors: list[ResponseModel] = []
    for case, data in read.datasets:
        if progress:
            progress(len(predictors), len(read.datasets))
        try:
            predictors.append(pipeline.analyze(data, options, case))
        except BadInput as error:
            raise BadInput(" ".join([f"{paths[0]}: {error}.", *read.notes])) from None
    model = Model(
        predictors=predictors, team=read.team, scenario=read.scenario, defaults=read.defaults
    )
    saved = model.save(
        Path("models", paths[0].resolve().stem or "model") if out is None else Path(out)
    )
    laws = [predictor.findings for predictor in predictors]
    return {**laws[0], "model": str(saved), "input_notes": read.notes, "laws": laws}
