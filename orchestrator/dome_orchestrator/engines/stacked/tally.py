"""The figures of ``tracking.scores`` that comparisons need, added up as a stack runs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dome_agents.lanes import distance, where
from dome_agents.tracking.tracker import Tracker
from dome_broker.worlds.tracking.target import TargetPath
from dome_bus.draws import Floats
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.metrics.contact import in_contact
from dome_orchestrator.metrics.errors import scored_steps, total_loss
from dome_orchestrator.metrics.means import figure, ratio
from dome_orchestrator.scenario.results import Outcome


def _over_robots(values: Floats) -> Floats:
    """Summed in robot order. For a single run, NumPy's own sum would go pairwise."""
    total: Floats = values.sum(axis=0) if values.shape[1] > 1 else values.cumsum(axis=0)[-1]
    return total


class Tally:
    """As in a prediction, ``next`` is one step on and ``ahead`` is at the horizon."""

    def __init__(self, scenario: Scenario, path: TargetPath, runs: int) -> None:
        self._path, self._scale = path.positions, scenario.fusion.loss_scale
        self._horizon, self._robots = scenario.horizon, scenario.swarm.robots
        known = np.array(path.known[: scenario.steps])
        self._ahead_scored = scored_steps(known, self._horizon)
        self._next_scored = scored_steps(known, 1)
        self._predicting = np.zeros((scenario.steps, runs), np.int32)
        self._is_seen, self._dt = np.zeros((scenario.steps, runs), bool), scenario.dt
        self._ahead_steps = np.zeros((self._robots, runs), np.int64)
        self._losses, self._errors = np.full((2, scenario.steps, runs), np.nan)
        by_robot = self._robots, runs
        self._ahead_errors, self._next_errors, self._next_capped = np.zeros((3, *by_robot))
        self._covered, self._with_radius, self._now = np.zeros((3, *by_robot))

    def add(self, step: int, parts: Sequence[tuple[Any, Tracker]], seeing: Any) -> None:
        """Each part is some robots' rows and their tracker. ``seeing`` counts them by run."""
        self._is_seen[step] = seeing
        known = [(rows, one.fused, one.is_predicting) for rows, one in parts if one.fused]
        for rows, _, lanes in known:
            self._predicting[step] += (
                len(self._ahead_steps[rows]) if lanes is True else lanes.sum(0)
            )
        now = self._now
        if len(known) != 1 or len(now[known[0][0]]) < self._robots:
            now[:] = 0.0  # Only needed if the loops below may leave some robots out.
        if self._next_scored[step]:
            for rows, fused, lanes in known:
                now[rows] = where(lanes, distance(fused.next, self._path[step + 1]), 0.0)
            self._next_errors += now
            self._next_capped += np.minimum(now, self._scale, out=now)
        if self._ahead_scored[step]:
            for rows, fused, lanes in known:
                errors = distance(fused.ahead, self._path[step + self._horizon])
                now[rows] = where(lanes, errors, 0.0)
                self._ahead_steps[rows] += lanes
                if type(fused.radius) is np.ndarray or np.isfinite(fused.radius):
                    self._covered[rows] += (errors <= fused.radius) & lanes
                    self._with_radius[rows] += np.isfinite(fused.radius) & lanes
            self._ahead_errors += now
            self._errors[step] = _over_robots(now)
            self._losses[step] = _over_robots(np.minimum(now, self._scale, out=now))

    def outcomes(self) -> Iterator[Outcome]:
        robots, predicting = self._robots, np.ascontiguousarray(self._predicting.T)
        missing = robots - predicting
        # NumPy's sum along an axis rounds by the array's layout. With each run's steps side by
        # side in memory, a run gets the same loss in a stack of any size.
        losses = np.ascontiguousarray((self._losses.T / self._scale + missing) / robots)
        errors = np.ascontiguousarray(ratio(self._errors.T, predicting))
        next_losses = _over_robots(self._next_capped) / self._scale
        next_losses = (next_losses + missing[:, self._next_scored].sum(axis=1)) / robots
        availability = predicting / robots
        contact = np.ascontiguousarray(in_contact(self._is_seen, self._dt).T) & self._ahead_scored
        contact_errors = np.ascontiguousarray(np.where(contact, self._errors.T, 0.0))
        columns = {
            "seen": self._is_seen.mean(axis=0),
            "contact_error": ratio(contact_errors.sum(axis=1), (predicting * contact).sum(axis=1)),
            "loss": total_loss(losses, self._ahead_scored),
            "one_step_loss": np.where(self._next_scored.any(), next_losses, np.nan),
            "mean_error": ratio(_over_robots(self._ahead_errors), self._ahead_steps.sum(axis=0)),
            "one_step_error": ratio(
                _over_robots(self._next_errors), predicting[:, self._next_scored].sum(axis=1)
            ),
            "robot_errors": ratio(self._ahead_errors.T, self._ahead_steps.T),
            "availability": predicting.sum(axis=1) / (robots * predicting.shape[1]),
            "radius_coverage": ratio(self._covered.sum(axis=0), self._with_radius.sum(axis=0)),
        }
        listed = {name: figure(values) for name, values in columns.items()}
        listed["scored_steps"] = [int(self._ahead_scored.sum())] * len(losses)
        for run in range(len(losses)):
            figures = {name: values[run] for name, values in listed.items()}
            curves = {"loss": losses[run], "error": errors[run], "availability": availability[run]}
            yield Outcome(figures, curves)

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self._ahead_errors + self._next_errors).all())
