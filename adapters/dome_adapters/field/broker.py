"""The broker of a field run: its steps have real times, and its robots real poses."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from dome_adapters.field.truth import LiveTruth
from dome_adapters.field.world import LateRecords, LiveWorld
from dome_broker.broker import Broker
from dome_broker.faults.base import Fault
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.vectors import Vec
from dome_bus.wire.tick import MOST_OTHERS, Sighted, Tick

_POSE_HOLDS = 1.0
"""Seconds for which a robot's last pose counts towards the others' nearest."""
_LONG_AGO = 3600.0
_ROLLS_ON = 2.0
"""Seconds for which a silent robot is taken to have driven on, in choosing the nearest."""


def refuse_simulated_fault(kind: object) -> None:
    if str(kind).startswith(("sensor-", "pose-")):
        raise BadInput(f"a {kind} fault changes a simulated sensor, and this swarm's are real")


class FieldBroker(Broker):
    """``before_ticks`` is called in each step, once the truth has been read."""

    def __init__(
        self,
        plan: Plan,
        checkpoint: dict[str, Any] | None,
        truth: LiveTruth,
        before_ticks: Callable[[], None],
    ) -> None:
        super().__init__(plan, checkpoint, partial(LiveWorld, truth=truth))
        assert isinstance(self._world, LiveWorld)
        self.world, self._before_ticks = self._world, before_ticks
        self.records = self._late = LateRecords(self.records.columns, self.world)
        self._located_at = [-math.inf] * len(self.poses)
        for robot in (checkpoint or {}).get("located", ()):
            self._located_at[robot] = time.monotonic() - _LONG_AGO

    @property
    def faults(self) -> list[Fault]:
        return [active.fault for active in self.schedule.faults]

    def open_step(self, lateness: float = math.nan) -> list[Tick]:
        world, now = self.world, time.monotonic()
        world.origin = min(world.origin, now - lateness - self.step * world.dt)
        world.truth.poll()
        for robot in range(len(self.poses)):
            seen = world.truth.newest_pose(robot, now)
            if seen and now - seen[0] <= _POSE_HOLDS:
                self._located_at[robot], (*position, heading) = seen
                self.poses[robot] = [*position, heading if math.isfinite(heading) else 0.0]
        world.located = [r for r, at in enumerate(self._located_at) if now - at <= _POSE_HOLDS]
        self._before_ticks()
        ticks, began = super().open_step(lateness), world.origin + (self.step - 1) * world.dt
        return [
            tick._replace(others=near)
            for tick, near in zip(ticks, self._others(began), strict=True)
        ]

    def _others(self, when: float) -> list[list[Sighted]]:
        """For each robot. One that has gone silent stays on the lists, as it may be in the way."""
        ages = np.maximum(when - np.array(self._located_at), 0.0)
        known = np.flatnonzero(np.isfinite(ages))
        places = np.array(self.poses, float)[:, :-1]
        distances = np.linalg.norm(places[:, None] - places[known], axis=2)
        distances -= self.scenario.control.max_speed * np.minimum(ages[known], _ROLLS_ON)
        nearest = known[np.argsort(distances, axis=1)[:, : MOST_OTHERS + 1]].tolist()
        sighted = list(map(Sighted, map(Vec, places.tolist()), ages.tolist()))
        return [
            [sighted[other] for other in near if other != robot][:MOST_OTHERS]
            for robot, near in enumerate(nearest)
        ]

    def accept(self, robot: int, step: int, share: bytes | None, pose: Sequence[float]) -> None:
        """A robot that does not know where it is gives an empty pose."""
        super().accept(robot, step, share, pose or self.poses[robot])
        if pose:
            self._located_at[robot] = self.world.origin + step * self.world.dt

    def inject(self, table: dict[str, Any]) -> int:
        refuse_simulated_fault(table.get("kind"))
        return super().inject(table)

    def fail(self, robot: int, reason: str) -> None:
        """Its place stays open, as someone may mend it and start it again."""
        super().fail(robot, reason)
        del self.away[robot]

    def take_report(self) -> dict[str, Any]:
        self.world.truth.poll()
        self._late.settle(math.inf if self.step >= self.last_step else time.monotonic())
        report = super().take_report()
        # A broker that takes over must record the steps that are still held here.
        report["checkpoint"]["step"] -= len(self._late.held)
        # A robot that is silent by then is still in the others' way.
        report["checkpoint"]["located"] = np.flatnonzero(np.isfinite(self._located_at)).tolist()
        return report
