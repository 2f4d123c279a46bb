"""The batch engine's quick path: all robots of many runs go through one ``Tracker``, as arrays.

Each number is an array with the axes (robot, run). The rules, predictors and inputs are the very
ones that processes use, so each lane gets the same bits.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dome_agents.bodies import BODIES
from dome_agents.fusion import RULES
from dome_agents.lanes import norm
from dome_agents.mission import Lie, Neighbour, Row, Tick, Truth
from dome_agents.plugins import find_class, is_stackable
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.onboard import Onboard
from dome_agents.tracker import Tracker
from dome_broker.faults.schedule import Schedule
from dome_broker.topology import fixed_pairs, to_nearest
from dome_broker.tracking.inputs import Inputs
from dome_broker.tracking.target import start_poses
from dome_bus.draws import Floats
from dome_bus.errors import RunFailed
from dome_bus.settings.tracking import DRIFT
from dome_bus.vectors import Number, Vec
from dome_orchestrator.engines.stacked_links import StackedLinks, StackedMailbox
from dome_orchestrator.metrics.tracking import figure, ratio, scored_steps
from dome_orchestrator.missions import Outcome
from dome_orchestrator.scenario.job import Job

_LANES = 6000
"""Robots in a stack. More would fall out of the cache."""
_RUN_STEPS = 2_000_000
"""Runs times steps in a stack, which bounds its memory."""
_WIDEST_PADDING = 16


def _predictor_groups(job: Job) -> list[tuple[str, dict[str, Any], list[int]]]:
    groups: dict[str, tuple[str, dict[str, Any], list[int]]] = {}
    for robot in range(job.scenario.swarm.robots):
        choice = job.scenario.predictors.of_robot(robot)
        groups.setdefault(repr(choice), (*choice, []))[2].append(robot)
    return list(groups.values())


def can_stack(job: Job) -> bool:
    scenario, swarm = job.scenario, job.scenario.swarm
    if scenario.mission != "track" or swarm.topology == "radio":
        return False
    if swarm.topology == "edges":
        # Every robot gets as many slots as the busiest one.
        degrees = np.bincount(fixed_pairs(swarm, 0).ravel(), minlength=swarm.robots)
        if degrees.max() > _WIDEST_PADDING * max(degrees.mean(), 1):
            return False
    models = {model for model, _, _ in _predictor_groups(job)}
    return (
        all(fault.stackable for fault in job.plan.faults)
        and (models == {DRIFT} or models <= PREDICTORS.keys() - {DRIFT})
        and is_stackable(find_class(scenario.fusion.method, RULES, job.plugins))
    )


class MixedPredictors:
    """Gives each group of robots its own predictor."""

    def __init__(self, job: Job) -> None:
        briefing = job.plan.briefing(0, ())
        self._groups = [
            (find_class(model, PREDICTORS, {})(briefing, **options), np.array(robots))
            for model, options, robots in _predictor_groups(job)
        ]

    def predict(self, step: int, reading: Any) -> Prediction:
        if len(self._groups) == 1:
            only: Prediction = self._groups[0][0].predict(step, reading)
            return only
        width = len(reading)
        numbers = np.empty((2 * width + 2, *reading.shape[1:]))
        for predictor, robots in self._groups:
            next_, ahead, *variances = predictor.predict(step, reading.take(robots, axis=1))
            for row, value in zip(numbers, (*next_, *ahead, *variances), strict=True):
                row[robots] = value
        return Prediction(Vec(numbers[:width]), Vec(numbers[width:-2]), *numbers[-2:])


class Stack:
    """The jobs differ only in their fusion, so they share the world and the onboard predictions.

    Nothing that a stack can run depends on where the robots are, so bodies move only if asked for.
    """

    def __init__(self, jobs: Sequence[Job], seeds: Sequence[int], with_bodies: bool = False):
        plan, self.scenario = jobs[0].plan, jobs[0].scenario
        self._schedule = Schedule(plan.faults, self.scenario, plan.dimensions, np.array(seeds))
        self.inputs = Inputs(plan, self._schedule)
        self.links = StackedLinks(self.scenario, self._schedule)
        self._with_bodies = with_bodies
        self.nearest: Floats | None = None
        poses = list(start_poses(plan).T[:, :, None])
        onboard = Onboard(plan.briefing(0, poses), MixedPredictors(jobs[0]))
        self.trackers = [self._tracker(job, poses, onboard) for job in jobs]
        self._mailboxes = [StackedMailbox(self.links, tracker.max_age) for tracker in self.trackers]

    def _tracker(self, job: Job, poses: Sequence[Number], onboard: Onboard) -> Tracker:
        briefing = job.plan.briefing(0, poses)
        fusion, control = briefing.fusion, briefing.control
        rule = find_class(fusion.method, RULES, job.plugins)(briefing, **fusion.options)
        body = None
        if self._with_bodies:
            body = find_class(control.body, BODIES, job.plugins)(briefing, **control.options)
        return Tracker(briefing, onboard, rule, body)

    def step(self, step: int) -> Iterator[tuple[Row, list[Neighbour[Any]]]]:
        """For each job: the step's telemetry, and whom the rule was given."""
        tick = self._tick(step)
        self.links.open_step(step)
        for tracker, mailbox in zip(self.trackers, self._mailboxes, strict=True):
            share = tracker.sense(tick)
            neighbours = [] if share is None else mailbox.neighbours(share)
            yield tracker.act(neighbours), neighbours

    def _tick(self, step: int) -> Tick:
        reading: Any = next(iter(self.inputs.readings(step).values()), None)
        truth = lie = nearest = None
        for told, described, position in self.inputs.truths(step):
            if told is True or told.all():
                truth = Truth(described, Vec(position))
        conduct = self._schedule.conduct(step)
        if conduct.lying is not False:
            lie = Lie(Vec(conduct.lie[0]), Vec(conduct.lie[1]), conduct.boasting)
        if self._with_bodies and self.scenario.swarm.robots > 1:
            self.nearest = to_nearest(np.hstack(self.trackers[0].pose[:-1]))
            nearest = Vec(np.ascontiguousarray(self.nearest.T)[:, :, None])
        return Tick(step, truth, reading, nearest, lie)


def _over_robots(values: Floats) -> Floats:
    """Summed in robot order. For a single run, NumPy's own sum would go pairwise."""
    total: Floats = values.sum(axis=0) if values.shape[1] > 1 else values.cumsum(axis=0)[-1]
    return total


class Tally:
    """The figures of ``metrics.tracking`` that comparisons need, added up as a stack runs."""

    def __init__(self, stack: Stack, loss_scale: float) -> None:
        scenario, self._shape = stack.scenario, stack.links.shape
        self._path, self._scale = stack.inputs.path.positions, loss_scale
        self._horizon = scenario.horizon
        known = np.array(stack.inputs.path.known[: scenario.steps])
        self._far_scored, self._near_scored = (scored_steps(known, r) for r in (self._horizon, 1))
        self._predicting = np.zeros(scenario.steps, bool)
        self._losses, self._errors = np.full((2, scenario.steps, self._shape[1]), np.nan)
        self._far, self._near, self._near_capped, self._covered = np.zeros((4, *self._shape))
        self._with_radius = 0

    def add(self, step: int, tracker: Tracker) -> None:
        fused = tracker.fused
        if fused is None:
            return
        self._predicting[step] = True
        if self._near_scored[step]:
            errors = norm(fused.next - self._path[step + 1])
            self._near += errors
            self._near_capped += np.minimum(errors, self._scale)
        if self._far_scored[step]:
            errors = np.broadcast_to(
                norm(fused.ahead - self._path[step + self._horizon]), self._shape
            )
            self._far += errors
            self._errors[step] = _over_robots(errors)
            self._losses[step] = _over_robots(np.minimum(errors, self._scale))
            if np.ndim(fused.radius):
                self._covered += errors <= fused.radius
                self._with_radius += 1

    def outcomes(self) -> Iterator[Outcome]:
        robots = self._shape[0]
        far_steps, near_steps = (
            (scored & self._predicting).sum() for scored in (self._far_scored, self._near_scored)
        )
        self._losses /= self._scale * robots
        self._losses[self._far_scored & ~self._predicting] = 1.0
        far, near, near_capped, covered = (
            _over_robots(total) / robots
            for total in (self._far, self._near, self._near_capped, self._covered)
        )
        near_losses = near_capped / self._scale + self._near_scored.sum() - near_steps
        availability = self._predicting.astype(float)
        for run in range(self._shape[1]):
            losses = self._losses[:, run].copy()
            figures = {
                "loss": figure(np.nansum(losses)) if self._far_scored.any() else None,
                "one_step_loss": figure(near_losses[run]) if self._near_scored.any() else None,
                "mean_error": figure(ratio(far[run], far_steps)),
                "one_step_error": figure(ratio(near[run], near_steps)),
                "robot_errors": figure(ratio(self._far[:, run], far_steps)),
                "availability": float(availability.mean()),
                "radius_coverage": figure(ratio(covered[run], self._with_radius)),
            }
            errors = self._errors[:, run] / robots
            yield Outcome(figures, {"loss": losses, "error": errors, "availability": availability})

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self._far + self._near).all())


def stack_size(job: Job) -> int:
    """The number of runs that go through one stack best."""
    return max(1, min(_LANES // job.scenario.swarm.robots, _RUN_STEPS // job.scenario.steps))


def score_stacked(jobs: Sequence[Job], seeds: Sequence[int]) -> list[list[Outcome]]:
    outcomes: list[list[Outcome]] = [[] for _ in jobs]
    for group in np.array_split(seeds, -(-len(seeds) // stack_size(jobs[0]))):
        stack = Stack(jobs, group.tolist())
        tallies = [Tally(stack, job.scenario.fusion.loss_scale) for job in jobs]
        for step in range(stack.scenario.steps):
            for _, tracker, tally in zip(stack.step(step), stack.trackers, tallies, strict=True):
                tally.add(step, tracker)
        for job, found, tally in zip(jobs, outcomes, tallies, strict=True):
            if not tally.is_finite:
                raise RunFailed(
                    f"the fusion rule {job.scenario.fusion.method} gave NaN or infinity"
                )
            found += tally.outcomes()
    return outcomes
