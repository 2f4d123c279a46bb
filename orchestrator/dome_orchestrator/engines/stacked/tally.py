"""The figures of ``tracking.scores`` that comparisons need, added up as a stack runs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dome_agents.fusion.base import Fused
from dome_agents.lanes import distance
from dome_broker.worlds.tracking.target import TargetPath
from dome_bus.draws import Floats
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.metrics.errors import scored_steps
from dome_orchestrator.metrics.means import ratio
from dome_orchestrator.scenario.results import Outcome


def _over_robots(values: Floats) -> Floats:
    """Summed in robot order. For a single run, NumPy's own sum would go pairwise."""
    total: Floats = values.sum(axis=0) if values.shape[1] > 1 else values.cumsum(axis=0)[-1]
    return total


class Tally:
    def __init__(self, scenario: Scenario, path: TargetPath, runs: int) -> None:
        self._path, self._scale = path.positions, scenario.fusion.loss_scale
        self._horizon, self._robots = scenario.horizon, scenario.swarm.robots
        known = np.array(path.known[: scenario.steps])
        self._far_scored, self._near_scored = (scored_steps(known, r) for r in (self._horizon, 1))
        self._predicting = np.zeros(scenario.steps, np.int64)
        """By step, as the same robots have a prediction in every run."""
        self._far_steps = np.zeros(self._robots, np.int64)
        self._losses, self._errors = np.full((2, scenario.steps, runs), np.nan)
        self._far, self._near, self._near_capped, self._covered, self._with_radius, self._now = (
            np.zeros((6, self._robots, runs))
        )

    def add(self, step: int, parts: Sequence[tuple[Any, Fused | None]]) -> None:
        """Each part is some robots' rows and their prediction."""
        known = [(rows, fused) for rows, fused in parts if fused]
        self._predicting[step] = sum(len(self._far_steps[rows]) for rows, _ in known)
        now = self._now
        if self._predicting[step] < self._robots:
            now[:] = 0.0
        if self._near_scored[step]:
            for rows, fused in known:
                now[rows] = distance(fused.next, self._path[step + 1])
            self._near += now
            self._near_capped += np.minimum(now, self._scale, out=now)
        if self._far_scored[step]:
            for rows, fused in known:
                now[rows] = errors = distance(fused.ahead, self._path[step + self._horizon])
                self._far_steps[rows] += 1
                if type(fused.radius) is np.ndarray or np.isfinite(fused.radius):
                    self._covered[rows] += errors <= fused.radius
                    self._with_radius[rows] += np.isfinite(fused.radius)
            self._far += now
            self._errors[step] = _over_robots(now)
            self._losses[step] = _over_robots(np.minimum(now, self._scale, out=now))

    def outcomes(self) -> Iterator[Outcome]:
        robots, predicting = self._robots, self._predicting
        missing = robots - predicting
        # A row for each run, so that a run's curve is summed alike in a stack of any size.
        losses = np.ascontiguousarray((self._losses.T / self._scale + missing) / robots)
        errors = np.ascontiguousarray(ratio(self._errors.T, predicting))
        near_losses = _over_robots(self._near_capped) / self._scale
        near_losses = (near_losses + missing[self._near_scored].sum()) / robots
        availability = predicting / robots
        columns = {
            "loss": np.nansum(losses, axis=1) + (0 if self._far_scored.any() else np.nan),
            "one_step_loss": near_losses + (0 if self._near_scored.any() else np.nan),
            "mean_error": ratio(_over_robots(self._far), self._far_steps.sum()),
            "one_step_error": ratio(_over_robots(self._near), predicting[self._near_scored].sum()),
            "robot_errors": ratio(self._far.T, self._far_steps),
            "availability": np.full(len(losses), predicting.sum() / (robots * len(predicting))),
            "radius_coverage": ratio(self._covered.sum(axis=0), self._with_radius.sum(axis=0)),
            "scored_steps": np.full(len(losses), self._far_scored.sum()),
        }
        listed = {name: _listed(values) for name, values in columns.items()}
        for run in range(len(losses)):
            figures = {name: values[run] for name, values in listed.items()}
            curves = {"loss": losses[run], "error": errors[run], "availability": availability}
            yield Outcome(figures, curves)

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self._far + self._near).all())


def _listed(values: Any) -> Any:
    """With None for undefined, as ``figure`` gives it, but for a whole column at once."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
