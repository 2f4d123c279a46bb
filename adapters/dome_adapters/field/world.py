"""The real world as the broker sees it: nothing in it is simulated."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from dome_adapters.field.truth import LiveTruth
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.truth import Broadcaster
from dome_bus.draws import Floats
from dome_bus.settings.tracking import MAX_TRUTH_DELAY
from dome_bus.wire.rows import RowWriter
from dome_bus.wire.tick import Tick


class LiveWorld(World):
    def __init__(self, plan: Plan, schedule: Schedule, truth: LiveTruth) -> None:
        self.columns = (*"xyz"[: plan.dimensions], "closest")
        self.truth, self.dt = truth, plan.scenario.dt
        self.origin = math.inf
        """When step 0 began, on the monotonic clock."""
        self.located: list[int] = []
        """The robots whose poses are fresh."""
        self._dimensions = plan.dimensions
        self._fixes: dict[int, tuple[int, Floats]] = {}
        self._broadcaster = Broadcaster(plan, schedule, self._fixes.get)

    def start_poses(self) -> list[list[float]]:
        return [[0.0] * (self._dimensions + 1) for _ in self.truth.bodies]

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        """Each robot adds its own sightings."""
        if fix := self.truth.target.next_step(self.origin, self.dt, step):
            self._fixes[step] = fix[0], np.reshape(fix[1], (-1, 1, 1))
        if len(self._fixes) > MAX_TRUTH_DELAY:
            del self._fixes[next(iter(self._fixes))]
        ways = self._ways_to_nearest(step, [poses[robot] for robot in self.located])
        nearest = dict(zip(self.located, ways, strict=True))
        truths = enumerate(self._broadcaster.by_robot(step))
        return [Tick(step, truth, nearest=nearest.get(robot)) for robot, truth in truths]

    def record(self, step: int) -> Sequence[float]:
        """``LateRecords`` fills in the target."""
        return (*[math.nan] * self._dimensions, self._closest_at(step))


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
