"""The paper's losses and the errors in metres. A missing prediction costs a loss of 1."""

from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_orchestrator.metrics.contact import in_contact
from dome_orchestrator.metrics.errors import Errors, total_loss
from dome_orchestrator.metrics.means import Means, figure, ratio
from dome_orchestrator.runs.ordering import telemetry_in_order
from dome_orchestrator.runs.parquet import Columns
from dome_orchestrator.scenario.results import Outcome, Recorded


def true_path(run: Recorded) -> Floats:
    """The target in each step, NaN where it is not known."""
    world = run.world_columns()
    return np.column_stack([world[axis][: run.steps] for axis in "xyz" if axis in world])


class _Totals(Errors):
    """Adds them up, by step and by robot."""

    def __init__(self, source: str, reach: str, truth: Floats, steps_on: int, robots: int) -> None:
        super().__init__(source, reach, truth, steps_on)
        self.by_step, self.by_robot = Means(len(truth)), Means(robots)
        self._losses, self._robots = np.zeros(len(truth)), robots

    def add(self, rows: Columns, loss_scale: float) -> Floats:
        errors = self.of(rows)
        self.by_step.add(rows["step"], errors)
        self.by_robot.add(rows["robot"], errors)
        present = np.isfinite(errors)
        np.add.at(self._losses, rows["step"][present], np.minimum(errors[present] / loss_scale, 1))
        return errors

    @property
    def loss_curve(self) -> Floats:
        losses = self._losses + self._robots - self.by_step.counts
        return np.where(self.scored, losses / self._robots, np.nan)

    @property
    def loss(self) -> Any:
        return figure(total_loss(self.loss_curve, self.scored))

    @property
    def mean(self) -> Any:
        return figure(self.by_robot.overall)


def _contact(run: Recorded, social: _Totals) -> dict[str, Any]:
    """A simulation knows who saw the real target. Real robots can only say that they saw one."""
    if "seeing" in (world := run.world_columns()):
        is_seen = world["seeing"][: run.steps] > 0
    else:
        is_seen = np.zeros(run.steps, bool)
        for rows in run.sighting_parts():
            is_seen[rows["step"][rows["is_truth"] == 0]] = True
        if not is_seen.any():
            return {"seen": None, "contact_error": None}
    contact, by_step = in_contact(is_seen, run.scenario.dt), social.by_step
    error = ratio(by_step.totals[contact].sum(), by_step.counts[contact].sum())
    return {"seen": figure(ratio(is_seen.sum(), run.steps)), "contact_error": figure(error)}


def score_run(run: Recorded) -> Outcome:
    scenario, steps = run.scenario, run.steps
    robots, horizon = scenario.swarm.robots, scenario.horizon
    truth = true_path(run)
    social, local, onboard = (
        _Totals(source, "ahead", truth, horizon, robots)
        for source in ("social", "local", "onboard")
    )
    one_step = _Totals("social", "next", truth, 1, robots)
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
        "robot_errors": figure(social.by_robot.each),
        "availability": figure(ratio(predicting.sum(), robots * steps)),
        "radius_coverage": figure(ratio(covered, with_radius)),
        "local_error": local.mean,
        "onboard_loss": onboard.loss,
        "onboard_error": onboard.mean,
        "robot_onboard_errors": figure(onboard.by_robot.each),
        "scored_steps": int(social.scored.sum()),
        "unscored_steps": int((~social.scored).sum()),
        **_contact(run, social),
    }
    curves = {
        "loss": social.loss_curve,
        "error": social.by_step.each,
        "availability": predicting / robots,
    }
    return Outcome(figures, curves)
