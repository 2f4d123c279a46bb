"""Gives the robots of a real-time run, simulated or real, what they were given then."""

import heapq
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dome_agents.mailbox import OLDEST
from dome_agents.motion.bodies import Carried
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.base import Prediction
from dome_agents.robot import Robot
from dome_agents.runtime.input_log import CLOSE, DELIVER, OPEN, START
from dome_agents.sensing.onboard import Answer
from dome_agents.tracking.tracker import Tracker, build_tracker
from dome_bus.errors import BadMessage
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.tracking import CENTRAL
from dome_bus.vectors import Matrix, Vec
from dome_bus.wire.shares import HEADER, INTACT
from dome_bus.wire.sighting import Sighting
from dome_orchestrator.files.disk import damaged
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.inputs import Event, inputs_path, recorded_events
from dome_orchestrator.runs.parquet import Columns
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.scenario.job import Job, LiveRun


class Rerun:
    """The same shares reach the same robots in the same steps, open loop.

    If the job has the live run's predictors, a user's own is not run: it ran off the loop, so its
    recorded answers stand in. If it has another method, each share is the one that this makes.
    """

    def __init__(self, job: Job, live: LiveRun, writer: RunWriter) -> None:
        self._job, self._live, self._writer = job, live, writer
        self._same_predictors = _has_same_predictors(job.scenario, live.scenario)
        self._same_method = _has_same_method(job.scenario, live.scenario)
        self._robots: dict[int, Robot] = {}
        self._shares: dict[bytes, bytes] = {}
        """By their headers."""
        # A live run of that method logged the others' sightings with each robot's own.
        needs_centre = job.scenario.fusion.method == CENTRAL != live.scenario.fusion.method
        self._centre = _Centre(live.folder, job.scenario.swarm.robots) if needs_centre else None

    def run(self) -> None:
        scenario, folder, truth = self._job.scenario, self._live.folder, self._live.truth
        world = np.column_stack([np.arange(len(truth)), truth])
        self._writer.add_world(["step", *"xyz"[: truth.shape[1]]], world)
        logs = (_in_order(folder, robot) for robot in range(scenario.swarm.robots))
        for (step, _), index, (verb, *arguments) in heapq.merge(*logs, key=lambda each: each[0]):
            try:
                if step < scenario.steps or verb == CLOSE:
                    self._play(index, verb, arguments)
            except BadMessage, LookupError, TypeError, ValueError:
                raise damaged(inputs_path(folder, index), f"step {step} is malformed") from None
        for index in self._robots:
            self._hand_in(index)

    def _play(self, index: int, verb: str, arguments: list[Any]) -> None:
        if verb == START:
            self._hand_in(index)
            self._robots[index] = self._new_robot(index, *arguments)
        elif verb == OPEN:
            self._open(self._robots[index], *arguments)
        elif verb == DELIVER:
            step, shares = arguments
            remade = shares if self._same_method else list(filter(None, map(self._remade, shares)))
            self._robots[index].deliver(step, remade)
        elif verb == CLOSE:
            self._robots[index].close_step()
            if self._robots[index].telemetry.is_full:
                self._hand_in(index)

    def _uses_answers(self, predictor: str) -> bool:
        return self._same_predictors and predictor not in PREDICTORS

    def _new_robot(self, index: int, pose: list[float] | None) -> Robot:
        job = self._job
        pose = pose or [0.0] * (job.plan.dimensions + 1)
        # In lockstep, a user's predictor runs on this thread, however long it takes.
        briefing = replace(job.plan.briefing(index, pose), clock="lockstep")
        body = Carried() if job.scenario.field else None
        if self._uses_answers(briefing.predictor):
            return Robot(briefing, build_tracker(briefing, job.plugins, body, predicts=False))
        return Robot.simulated(briefing, job.plugins, body)

    def _open(self, robot: Robot, step: int, items: list[Any], answer: Any) -> None:
        tick = robot.read_tick(step, items)
        if self._uses_answers(robot.briefing.predictor) and isinstance(robot.mission, Tracker):
            robot.mission.onboard.timed_answer = answer and _as_answer(*answer)
        if self._centre:
            others = self._centre.sightings(step, robot)
            tick = tick._replace(sightings=[*(tick.sightings or ()), *others])
        share = robot.open_step(tick)
        if share and not self._same_method:
            self._shares[share[: HEADER.size]] = share
            if step >= OLDEST:
                self._shares.pop(HEADER.pack(robot.briefing.robot, step - OLDEST), None)

    def _remade(self, received: bytes) -> bytes | None:
        """A damaged share stays damaged. One whose sender left no record of it is lost."""
        is_intact = zlib.crc32(received) == INTACT
        return self._shares.get(received[: HEADER.size]) if is_intact else received

    def _hand_in(self, index: int) -> None:
        if index in self._robots and (telemetry := self._robots[index].telemetry):
            self._writer.add_parcel(index, telemetry.take())
            self._writer.flush_if_due()


class _Centre:
    """Reads ahead in every robot's log, to give each the others' sightings of the same step."""

    def __init__(self, folder: Path, robots: int) -> None:
        events = (recorded_events(inputs_path(folder, robot)) for robot in range(robots))
        self._ticks = [(event[1:3] for event in log if event[0] == OPEN) for log in events]
        self._newest: list[Sequence[Any]] = [(-1, None)] * robots

    def sightings(self, step: int, robot: Robot) -> Iterator[Sighting]:
        for index, ticks in enumerate(self._ticks):
            while self._newest[index][0] < step:
                self._newest[index] = next(ticks, (math.inf, None))
            if self._newest[index][0] == step and index != robot.briefing.robot:
                for sighting in robot.read_tick(*self._newest[index]).sightings or ():
                    yield sighting._replace(robot=index)


def _has_same_predictors(one: Scenario, other: Scenario) -> bool:
    return (one.predictors, one.sensors) == (other.predictors, other.sensors)


def _has_same_method(one: Scenario, other: Scenario) -> bool:
    return _has_same_predictors(one, other) and one.fusion == other.fusion


def difference_from_live(job: Job, live: LiveRun, rerun: Run) -> dict[str, float | None]:
    """If it has the live method: the most metres between its predictions and the live ones, and
    the number of robot-steps in which only one of the two has any."""
    if not _has_same_method(job.scenario, live.scenario):
        return {"difference_from_live": None, "unmatched_predictions": None}
    axes = "xyz"[: job.plan.dimensions]
    names = [f"social_{reach}_{axis}" for reach in ("next", "ahead") for axis in axes]
    recorded = Run(live.folder, {job.mission.name: job.mission}, check=False)
    then, now = (run.telemetry_columns(*names) for run in (recorded, rerun))
    _, before, after = np.intersect1d(row_keys(then), row_keys(now), return_indices=True)
    was = np.array([then[name][before] for name in names])
    again = np.array([now[name][after] for name in names])
    return {
        "difference_from_live": float(np.nan_to_num(np.abs(was - again)).max(initial=0.0)),
        "unmatched_predictions": int((np.isnan(was[0]) != np.isnan(again[0])).sum()),
    }


def row_keys(rows: Columns) -> Any:
    """One number for each row's step and robot."""
    return rows["step"].astype(np.int64) << 32 | rows["robot"] if rows else np.empty(0, np.int64)


def _in_order(folder: Path, robot: int) -> Iterator[tuple[tuple[int, int], int, Event]]:
    """A robot's events, each after a key that puts every share's making before its delivery."""
    key = (0, 0)
    for event in recorded_events(inputs_path(folder, robot)):
        if event[0] in (OPEN, DELIVER):
            key = max(key, (event[1], event[0] == DELIVER))
        yield key, robot, event


def _as_answer(made_at: int, prediction: list[Any]) -> Answer:
    next_, ahead, *covariances = prediction
    noise = [Matrix(map(Vec, one)) if isinstance(one, list) else one for one in covariances]
    return Answer(made_at, Prediction(Vec(next_), Vec(ahead), *noise))
