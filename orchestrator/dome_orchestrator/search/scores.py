"""A search's curves and figures, whichever engine ran it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from dome_broker.plan import Plan
from dome_broker.worlds.search.targets import targets_of
from dome_bus.draws import Floats
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.search.exploration import Exploration
from dome_orchestrator.search.identities import FIGURES, Identities
from dome_orchestrator.search.ospa import Ospa


class Scorer:
    def __init__(self, plan: Plan, steps: int) -> None:
        scenario, search = plan.scenario, plan.scenario.search
        self.targets = None if scenario.field else targets_of(plan)
        """Real robots have no truth to be scored by."""
        self._ospa = Ospa(search.ospa_cutoff, search.ospa_order)
        self._exploration = Exploration(plan)
        gate = search.match_distance or search.ospa_cutoff / 2
        self._identities: dict[int, Identities] = defaultdict(
            partial(Identities, gate, scenario.horizon)
        )
        self._steady_steps = max(round(min(search.steady_window / scenario.dt, steps)), 1)
        self._robots = scenario.swarm.robots
        self._ospa_curve, self._gospa_curve, self._found = np.full((3, steps), np.nan)
        self._ei, self._alive = np.ones(steps), np.zeros(steps)

    def add_scans(self, step: int, robots: Sequence[int], poses: Floats, alive: int) -> None:
        """Steps come in order. One in which no robot was alive is left out."""
        self._ei[step], self._alive[step] = self._exploration.after(robots, poses), alive

    def add_beliefs(
        self, step: int, estimates: Sequence[Floats], tracks: Mapping[int, Floats]
    ) -> None:
        """Every live robot's estimates, and the tracks of those that record theirs."""
        self._found[step] = sum(map(len, estimates)) / len(estimates)
        if self.targets is None:
            return
        truth = self.targets.at(step)
        errors = [self._ospa.with_gospa(estimates[0], truth)]
        for last, points in pairwise(estimates):
            is_same = np.array_equal(points, last)
            errors.append(errors[-1] if is_same else self._ospa.with_gospa(points, truth))
        means = errors[0] if len(errors) == 1 else map(mean_over_robots, zip(*errors, strict=True))
        self._ospa_curve[step], self._gospa_curve[step] = means
        for robot, rows in tracks.items():
            self._identities[robot].add(step, truth, self.targets.identities, rows)

    def outcome(self) -> Outcome:
        ei, availability = np.minimum.accumulate(self._ei), self._alive / self._robots
        ospa, gospa = self._ospa_curve, self._gospa_curve
        steady, scored = _known(ospa[-self._steady_steps :]), _known(gospa)
        by_robot = [(one.figures(), one.steps) for one in self._identities.values()]
        figures = {
            "steady_ospa": float(np.median(steady)) if len(steady) else None,
            "final_ei": float(ei[-1]) if len(ei) else None,
            "gospa": float(scored.mean()) if len(scored) else None,
            **{name: _mean_over_lives(name, by_robot) for name in FIGURES},
            "availability": float(availability.mean()) if len(ei) else None,
            **dict.fromkeys(("loss", "mean_error")),
        }
        curves = {"ospa": ospa, "gospa": gospa, "ei": ei, "estimates": self._found}
        return Outcome(figures, curves | {"availability": availability})


def _known(curve: Floats) -> Floats:
    known: Floats = curve[~np.isnan(curve)]
    return known


def _mean_over_lives(name: str, by_robot: Sequence[tuple[dict[str, Any], int]]) -> float | None:
    """Each robot counts by the steps in which it was alive. Exact for equal values."""
    known = [(figures[name], steps) for figures, steps in by_robot if figures[name] is not None]
    if not known:
        return None
    least, all_steps = min(known)[0], sum(steps for _, steps in known)
    return float(least + math.fsum((value - least) * steps for value, steps in known) / all_steps)


def mean_over_robots(values: Sequence[float]) -> float:
    """Exact for equal values, so robots that all hold one map score what that map does."""
    least = min(values)
    return least + math.fsum(value - least for value in values) / len(values)
