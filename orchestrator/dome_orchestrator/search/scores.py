"""A search's curves and figures, whichever engine ran it."""

import math

import numpy as np

from dome_bus.draws import Floats
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.search.exploration import Exploration
from dome_orchestrator.search.ospa import Ospa


class Scorer:
    def __init__(self, scenario: Scenario, steps: int) -> None:
        search = scenario.search
        self.ospa = Ospa(search.ospa_cutoff, search.ospa_order)
        self._exploration = Exploration(search)
        self._steady_steps = max(round(min(search.steady_window / scenario.dt, steps)), 1)
        self._robots = scenario.swarm.robots
        self._ospa, self._ei, self._alive = np.full(steps, np.nan), np.ones(steps), np.zeros(steps)

    def add(self, step: int, ospa: float, scanned_at: Floats, alive: int) -> None:
        """Steps come in order. One in which no robot was alive is left out."""
        self._ospa[step], self._ei[step] = ospa, self._exploration.after(scanned_at)
        self._alive[step] = alive

    def outcome(self) -> Outcome:
        ei, availability = np.minimum.accumulate(self._ei), self._alive / self._robots
        steady = self._ospa[-self._steady_steps :]
        steady = steady[~np.isnan(steady)]
        figures = {
            "steady_ospa": float(np.median(steady)) if len(steady) else None,
            "final_ei": float(ei[-1]) if len(ei) else None,
            "availability": float(availability.mean()) if len(ei) else None,
            **dict.fromkeys(("loss", "mean_error")),
        }
        return Outcome(figures, {"ospa": self._ospa, "ei": ei, "availability": availability})


def mean_over_robots(values: list[float]) -> float:
    """Exact for equal values, so robots that all hold one map score what that map does."""
    least = min(values)
    return least + math.fsum(value - least for value in values) / len(values)
