"""The truth broadcast as each robot gets it: rare, late or noisy, and with its faults."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from dome_broker.faults.base import Broadcast
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_bus.draws import Draws, Floats
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Truth

Fixes = Callable[[int], tuple[int, Floats] | None]
"""The fix that came in a step: the step that it describes, and a position (axis, 1, run)."""


class Broadcaster:
    def __init__(self, plan: Plan, schedule: Schedule, fixes: Fixes) -> None:
        self._settings, self._robots = plan.scenario.truth, plan.scenario.swarm.robots
        self._schedule, self._fixes, self._dimensions = schedule, fixes, plan.dimensions
        observers = np.arange(self._robots if self._settings.source == "own" else 1)[:, None]
        self._errors = Draws(schedule.seeds, "truth noise", observers)

    def at(self, step: int) -> Iterator[tuple[Any, int, Floats]]:
        """Who is told (a mask, or True for all), of which step, and the position by axis."""
        settings, broadcast = self._settings, Broadcast(self._settings.delay)
        if settings.source == "none":
            return
        for active in self._schedule.active(step):
            active.fault.affect_truth(active, step, broadcast)
        delays = broadcast.delay
        for delay in [delays] if isinstance(delays, int) else np.unique(delays).tolist():
            fix = self._fixes(step - delay)
            if fix is None or fix[0] % settings.every:
                continue
            described, position = fix[0], fix[1] + broadcast.error
            if settings.noise:
                direction = self._errors.direction(described, self._dimensions)
                position = position + np.array(direction) * settings.noise
            hears = broadcast.silent ^ True
            yield hears & (delays == delay), described, position

    def by_robot(self, step: int) -> list[Truth | None]:
        """For a single run."""
        truths: list[Truth | None] = [None] * self._robots
        for told, described, position in self.at(step):
            each: list[Any] = [Truth(described, Vec(one)) for one in position[..., 0].T.tolist()]
            each *= self._robots // len(each)
            if told is True:
                return each
            for robot in np.flatnonzero(told).tolist():
                truths[robot] = each[robot]
        return truths
