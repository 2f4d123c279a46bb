"""The paper's losses and the errors in metres, against the real truth.

A prediction is scored if the truth is known from the step it was made in to the step it describes.
A missing prediction costs a loss of 1, and has no error.
"""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from dome_broker.links.traffic import Mask
from dome_bus.draws import Floats
from dome_orchestrator.runs.ordering import telemetry_in_order
from dome_orchestrator.scenario.mission import Outcome

if TYPE_CHECKING:
    from dome_orchestrator.runs.folder import Run


def scored_steps(known: Mask, reach: int) -> Mask:
    """By step: whether a prediction made then, for ``reach`` steps on, is scored."""
    unknown = np.cumsum(np.concatenate([[0], ~known, np.ones(reach, int)]))
    return np.asarray(unknown[reach + 1 :] == unknown[: len(known)])


def ratio(total: Any, count: Any) -> Floats:
    """NaN where nothing was counted."""
    return np.asarray(total / np.where(count > 0, count, np.nan))


def figure(value: Any) -> Any:
    """As JSON has it: a float or a list of them, with None for undefined."""
    if np.ndim(value):
        return [figure(each) for each in value.tolist()]
    return float(value) if math.isfinite(value) else None


class Errors:
    """Adds up one kind of prediction's errors, by step and by robot."""

    def __init__(self, source: str, reach: str, truth: Floats, steps_on: int, robots: int) -> None:
        self.columns = [f"{source}_{reach}_{axis}" for axis in "xyz"[: truth.shape[1]]]
        self.scored = scored_steps(np.isfinite(truth[:, 0]), steps_on)
        self._truth = np.where(self.scored[:, None], np.roll(truth, -steps_on, axis=0), np.nan)
        self._robots = robots
        self._by_step = np.zeros((3, len(truth)))
        self._by_robot = np.zeros((2, robots))

    def of(self, rows: dict[str, Any]) -> Floats:
        """Each row's error, NaN where it is not scored."""
        predicted = np.column_stack([rows[name] for name in self.columns])
        errors: Floats = np.linalg.norm(predicted - self._truth[rows["step"]], axis=1)
        return errors

    def add(self, rows: dict[str, Any], loss_scale: float) -> Floats:
        errors = self.of(rows)
        present = np.isfinite(errors)
        kept, steps, robots = errors[present], rows["step"][present], rows["robot"][present]
        sums = np.ones(len(kept)), kept, np.minimum(kept / loss_scale, 1)
        for totals, index in ((self._by_step, steps), (self._by_robot, robots)):
            for total, values in zip(totals, sums, strict=False):
                np.add.at(total, index, values)
        return errors

    @property
    def error_curve(self) -> Floats:
        return ratio(self._by_step[1], self._by_step[0])

    @property
    def loss_curve(self) -> Floats:
        count, _, losses = self._by_step
        return np.where(self.scored, (losses + self._robots - count) / self._robots, np.nan)

    @property
    def loss(self) -> Any:
        return figure(np.nansum(self.loss_curve)) if self.scored.any() else None

    @property
    def mean(self) -> Any:
        return figure(ratio(self._by_robot[1].sum(), self._by_robot[0].sum()))

    @property
    def by_robot(self) -> Any:
        return figure(ratio(self._by_robot[1], self._by_robot[0]))


def score_run(run: "Run") -> Outcome:
    scenario, steps = run.scenario, run.steps
    robots, horizon = scenario.swarm.robots, scenario.horizon
    world = run.world_columns()
    truth = np.column_stack([world[axis][:steps] for axis in "xyz" if axis in world])
    social, local, onboard = (
        Errors(source, "ahead", truth, horizon, robots) for source in ("social", "local", "onboard")
    )
    one_step = Errors("social", "next", truth, 1, robots)
    tallies = social, local, onboard, one_step
    predicting = np.zeros(steps)
    covered = with_radius = 0
    # In order, so that the sums' last digits don't depend on which robot reported first.
    for rows in telemetry_in_order(run, "radius", *(name for t in tallies for name in t.columns)):
        errors, *_ = [tally.add(rows, scenario.fusion.loss_scale) for tally in tallies]
        np.add.at(predicting, rows["step"], np.isfinite(rows["social_ahead_x"]).astype(float))
        covered += int((errors <= rows["radius"]).sum())
        with_radius += int(np.isfinite(errors + rows["radius"]).sum())
    figures = {
        "loss": social.loss,
        "one_step_loss": one_step.loss,
        "mean_error": social.mean,
        "one_step_error": one_step.mean,
        "robot_errors": social.by_robot,
        "availability": figure(ratio(predicting.sum(), robots * steps)),
        "radius_coverage": figure(ratio(covered, with_radius)),
        "local_error": local.mean,
        "onboard_loss": onboard.loss,
        "onboard_error": onboard.mean,
        "robot_onboard_errors": onboard.by_robot,
        "scored_steps": int(social.scored.sum()),
        "unscored_steps": int((~social.scored).sum()),
    }
    curves = {
        "loss": social.loss_curve,
        "error": social.error_curve,
        "availability": predicting / robots,
    }
    return Outcome(figures, curves)
