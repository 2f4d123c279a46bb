"""A tracking run's export has the target, and each robot's predictions and error."""

from dome_orchestrator.metrics.errors import Errors
from dome_orchestrator.scenario.results import Recorded
from dome_orchestrator.scenario.view import Data, Export, Places
from dome_orchestrator.tracking.scores import true_path
from dome_orchestrator.tracking.words import SOURCES


class TrackingExport(Export):
    plotted = "error", "radius", "own_weight", "onboard_weight", "received"

    def __init__(self, run: Recorded) -> None:
        self._axes, self._truth = "xyz"[: run.plan.dimensions], true_path(run)
        self._errors = Errors("social", "ahead", self._truth, run.scenario.horizon)

    def scores(self, rows: Data) -> Data:
        target = {f"target_{a}": self._truth[rows["step"], n] for n, a in enumerate(self._axes)}
        return target | {"error": self._errors.of(rows)}

    def world(self, row: Data) -> Places:
        return {"target": self._point(row, "target")}

    def beliefs(self, row: Data) -> Places:
        return {source: self._point(row, f"{source}_ahead") for source in SOURCES}

    def _point(self, row: Data, name: str) -> tuple[float, ...]:
        return tuple([row[f"{name}_{axis}"] for axis in self._axes])
