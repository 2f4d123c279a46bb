"""``dome analyze``: read the measurements, find a law for each response and case, and save them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.model import Model, Predictor
from dome_orchestrator.analysis.pipeline import Options, analyze


def analyze_sources(
    paths: Sequence[Path],
    *,
    units: Path | Mapping[str, str] | None,
    response: str | None,
    time: str | None,
    bounds: tuple[float, float] | None,
    where: Mapping[str, Any],
    options: Options,
    out: Path | None,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    if not paths:
        raise BadInput("Name a sweep, run folders or a table to analyze.")
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path}: no such file or folder.")
    if all(path.is_dir() for path in paths):
        from dome_orchestrator.analysis.runs import read_runs

        if units or time or bounds:
            raise BadInput("--units, --time and --bounds are for tables. Runs know their own.")
        source = read_runs(paths, response, where)
    else:
        from dome_orchestrator.analysis.tables import read_measurements

        if len(paths) > 1:
            raise BadInput("Analyze one table at a time, or any number of folders.")
        if units is None or response is None:
            raise BadInput(
                f"{paths[0]}: a table needs --response COLUMN, and --units FILE with a line like "
                'speed = "m/s" for each variable. For a sweep, name its folder.'
            )
        source = read_measurements(paths[0], units, response, time, bounds, where)
    options = replace(options, extrapolate=source.team, shared_seeds=source.scenario is not None)
    predictors: list[Predictor] = []
    for case, data in source.datasets:
        progress(len(predictors), len(source.datasets))
        try:
            predictors.append(analyze(data, options, case))
        except BadInput as error:
            raise BadInput(" ".join([f"{paths[0]}: {error}.", *source.notes])) from None
    model = Model(
        predictors=predictors, team=source.team, scenario=source.scenario, defaults=source.defaults
    )
    saved = model.save(out or Path("models") / (paths[0].resolve().stem or "model"))
    laws = [predictor.findings for predictor in predictors]
    return {**laws[0], "model": str(saved), "input_notes": source.notes, "laws": laws}
