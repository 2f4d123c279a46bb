"""The real world as the broker sees it: nothing in it is simulated."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_adapters.field.truth import LiveTruth
from dome_broker.faults.base import Broadcast
from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import to_nearest
from dome_broker.plan import Plan
from dome_bus.settings.tracking import MAX_TRUTH_DELAY
from dome_bus.wire.rows import RowWriter


class LiveWorld:
    def __init__(self, plan: Plan, schedule: Schedule, truth: LiveTruth) -> None:
        self.columns: Sequence[str] = (*"xyz"[: plan.dimensions], "closest")
        self.truth, self.dt = truth, plan.scenario.dt
        self.origin = math.inf
        """When step 0 began, on the monotonic clock."""
        self.located: list[int] = []
        """The robots whose poses are fresh."""
        self._plan, self._schedule = plan, schedule
        self._told: dict[int, tuple[int, list[float]] | None] = {}
        self._closest = (-1, math.nan)

    def start_poses(self) -> list[list[float]]:
        return [[0.0] * (self._plan.dimensions + 1) for _ in self.truth.bodies]

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[list[Any]]:
        ticks = [[truth, None, None] for truth in self._truths(step, len(poses))]
        if len(self.located) > 1:
            ways = to_nearest(np.array([poses[robot][:-1] for robot in self.located])).tolist()
            self._closest = step, min(math.hypot(*way) for way in ways)
            for robot, way in zip(self.located, ways, strict=True):
                ticks[robot][2] = way
        return ticks

    def record(self, step: int) -> Sequence[float]:
        """``LateRecords`` fills in the target."""
        sensed_at, closest = self._closest
        return (*[math.nan] * self._plan.dimensions, closest if sensed_at == step else math.nan)

    def _truths(self, step: int, count: int) -> list[Any]:
        """The newest truth there is, as the truth faults let each robot have it."""
        settings = self._plan.scenario.truth
        self._told[step] = self.truth.target.next_step(self.origin, self.dt, step)
        if len(self._told) > MAX_TRUTH_DELAY:
            del self._told[next(iter(self._told))]
        broadcast = Broadcast(settings.delay)
        for active in self._schedule.active(step):
            active.fault.affect_truth(active, step, broadcast)
        delays, silent = (
            np.broadcast_to(each, (count, 1)).ravel().tolist()
            for each in (broadcast.delay, broadcast.silent)
        )
        errors = np.broadcast_to(broadcast.error, (self._plan.dimensions, count, 1))
        truths: list[Any] = [None] * count
        for robot in range(count):
            told = self._told.get(step - delays[robot])
            if told and not silent[robot] and not told[0] % settings.every:
                truths[robot] = [told[0], *(errors[:, robot, 0] + told[1]).tolist()]
        return truths


class LateRecords(RowWriter):
    """Holds each step's row until a later sample says where the target was, or none can."""

    def __init__(self, columns: Sequence[str], world: LiveWorld) -> None:
        super().__init__(columns)
        self._world = world
        self.held: deque[list[float]] = deque()

    def add(self, values: Sequence[float], lists: Sequence[Sequence[float]] = ()) -> None:
        self.held.append(list(values))

    def settle(self, now: float) -> None:
        world, target = self._world, self._world.truth.target
        # A broker that comes back after hours has more rows than one message holds.
        while self.held and not (self.is_full and math.isfinite(now)):
            when = world.origin + self.held[0][0] * world.dt
            if target.newest < when and now - when < 2 * world.truth.expiry:
                return
            row, position = self.held.popleft(), target.at(when, 1e-3) or []
            row[1 : 1 + len(position)] = position
            super().add(row)
