"""``dome analyze``: read the measurements, find a law for each response and case, and save them."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.model import FILE_NAME, Model, Predictor
from dome_orchestrator.analysis.pipeline import Options, analyze
from dome_orchestrator.files.disk import writing_to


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
    saved = _save(model, out or Path("models") / (paths[0].resolve().stem or "model"))
    laws = [predictor.findings for predictor in predictors]
    return {**laws[0], "model": str(saved), "input_notes": source.notes, "laws": laws}


def _save(model: Model, out: Path) -> Path:
    """``out`` is a .json file or a folder. Where a model is there already, it gets a number."""
    named = out.suffix == ".json"
    for number in itertools.count(1):
        place = (
            out
            if number == 1
            else out.with_name(
                f"{out.stem if named else out.absolute().name}-{number}{out.suffix * named}"
            )
        )
        path = (place if named else place / FILE_NAME).absolute()
        with writing_to(path):
            if not path.exists():
                model.save(path)
                break
    return path
