"""Gives the robots of a field run what they were given then, open loop."""

import heapq
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from dome_adapters.field.robot import FieldRobot, Step
from dome_agents.mailbox import OLDEST
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.onboard import Onboard
from dome_bus.errors import BadInput, BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Matrix, Number, Vec
from dome_bus.wire.shares import HEADER, INTACT
from dome_orchestrator.runs.inputs import inputs_path, recorded_events
from dome_orchestrator.scenario.job import Job

Parcels = Iterator[tuple[int, dict[str, Any]]]
"""Telemetry, each piece after its robot."""


class RecordedOnboard(Onboard):
    """Stands in for a predictor that ran off the loop, whose timing cannot be had again."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing, None)  # type: ignore[arg-type]
        self.answer: Any = None

    def ask(self, step: int, reading: Sequence[Number] | None) -> tuple[int, Prediction] | None:
        if self.answer is None:
            return None
        made_at, (next_, ahead, *spreads) = self.answer
        spreads = [Matrix(map(Vec, s)) if isinstance(s, list) else s for s in spreads]
        return made_at, Prediction(Vec(next_), Vec(ahead), *spreads)


class Turn(NamedTuple):
    step: int
    robot: int
    is_new: bool
    """Whether the robot's process had just started."""
    is_fed: bool
    given: Step


def turns_of(folder: Path, job: Job) -> Iterator[Turn]:
    """Every robot's steps, in order of step and robot."""
    paths = (inputs_path(folder, n) for n in range(job.scenario.swarm.robots))
    each = [_turns(path, robot) for robot, path in enumerate(paths) if path.exists()]
    if not each:
        raise BadInput(f"{folder}: no robot recorded any input")
    return (turn for turn in heapq.merge(*each) if turn.step < job.scenario.steps)


def _turns(path: Path, robot: int) -> Iterator[Turn]:
    is_new, is_fed = True, False
    try:
        for verb, *fields in recorded_events(path):
            if verb == "start":
                is_new, is_fed = True, fields[0]
            else:
                yield Turn(int(fields[0]), robot, is_new, is_fed, Step(*fields))
                is_new = False
    except (TypeError, ValueError, IndexError):
        raise BadInput(f"{path}: it is damaged") from None


class Rerun:
    """The same shares reach the same robots in the same steps, but the job's method makes them.

    With ``predicts``, the job's predictors run on the readings; else the recorded predictions
    stand. If the method ``is_live``, a share that its sender left no record of, as when it lost
    power, is given as it was received. Other methods go without it.
    """

    def __init__(self, job: Job, predicts: bool, is_live: bool) -> None:
        self._job, self._predicts, self._is_live = job, predicts, is_live
        self._robots: dict[int, FieldRobot] = {}
        self._shares: dict[bytes, bytes] = {}
        """By their headers."""

    def run(self, turns: Iterable[Turn]) -> Parcels:
        try:
            for _, together in groupby(turns, key=lambda turn: turn.step):
                yield from self._step(list(together))
        except BadMessage as error:
            raise BadInput(f"the run's inputs are damaged: one is {error}") from None
        yield from (
            (n, robot.telemetry.take()) for n, robot in self._robots.items() if robot.telemetry
        )

    def _step(self, turns: list[Turn]) -> Parcels:
        for turn in turns:
            earlier = self._robots.get(turn.robot)
            if earlier and earlier.telemetry and (turn.is_new or earlier.telemetry.is_full):
                yield turn.robot, earlier.telemetry.take()
            if turn.is_new:
                self._robots[turn.robot] = self._new_robot(turn)
            self._begin(self._robots[turn.robot], turn.given)
        for turn in turns:
            shares = [share for share in map(self._remade, turn.given.shares) if share]
            self._robots[turn.robot].deliver(turn.step, shares)
            self._robots[turn.robot].close_step()
            if turn.step >= OLDEST:
                self._shares.pop(HEADER.pack(turn.robot, turn.step - OLDEST), None)

    def _remade(self, received: bytes) -> bytes | None:
        if zlib.crc32(received) != INTACT:
            return received
        return self._shares.get(received[: HEADER.size], received if self._is_live else None)

    def _begin(self, robot: FieldRobot, given: Step) -> None:
        if isinstance(robot.onboard.inner, RecordedOnboard):
            robot.onboard.inner.answer = given.answer
            given = given._replace(tick=[given.tick[0], None, *given.tick[2:]])
        if share := robot.begin(given):
            self._shares[share[: HEADER.size]] = share

    def _new_robot(self, turn: Turn) -> FieldRobot:
        plan = self._job.plan
        # In lockstep, a user's predictor runs on this thread, however long it takes.
        briefing = replace(
            plan.briefing(turn.robot, [0.0] * (plan.dimensions + 1)), clock="lockstep"
        )
        is_recorded = turn.is_fed or not self._predicts
        robot = FieldRobot(briefing, self._job.plugins, is_fed=is_recorded)
        if is_recorded:
            robot.onboard.inner = RecordedOnboard(briefing)
        return robot
