from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from dome_orchestrator.analysis import forecast
from dome_orchestrator.analysis.model import load_model
from dome_orchestrator.scenario.files import Settings, parse_settings


def predict(
    model: str | PathLike[str],
    set: Settings = None,
    *,
    at: float | Iterable[float] = (),
    response: str | None = None,
) -> dict[str, Any]:
    """Forecast a configuration, such as ``{"robots": 35, "targets": 40}``, with 90% intervals.

    ``at`` gives times on a curve. ``outside`` lists how the question leaves the model's data.
    """
    times = list(at) if isinstance(at, Iterable) else [at]
    return forecast.predict(load_model(Path(model)), parse_settings(set), times, response)
