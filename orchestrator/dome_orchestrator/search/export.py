"""A search's export has the targets, each robot's estimates, and the team's scores."""

from dome_broker.worlds.search.targets import targets_of
from dome_orchestrator.scenario.results import Scored
from dome_orchestrator.scenario.view import Data, Export, Places


class SearchExport(Export):
    plotted = "received", "ospa", "ei"
    lists = ("estimates",)

    def __init__(self, run: Scored) -> None:
        self._curves = run.outcome.curves
        self._targets = None if run.scenario.field else targets_of(run.plan)

    def scores(self, rows: Data) -> Data:
        return {name: self._curves[name][rows["step"]] for name in ("ospa", "ei")}

    def world(self, row: Data) -> Places:
        return {"targets": self._targets.at(row["step"]).tolist() if self._targets else []}

    def beliefs(self, row: Data) -> Places:
        flat = row["estimates"]
        return {"estimates": list(zip(flat[::2], flat[1::2], strict=False))}
