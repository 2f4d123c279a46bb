"""What the broker needs from a mission."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from dome_broker.links.topology import to_nearest
from dome_broker.worlds.proximity import nearest_others
from dome_bus.errors import RunFailed
from dome_bus.vectors import Vec
from dome_bus.wire.tick import Sighted, Tick


class SensorFailed(RunFailed):
    """A user's sensor class did. The run ends with this step."""


class World:
    """Built as ``World(plan, schedule)``. After a restart, the first step asked for is not 0."""

    columns: Sequence[str]
    needs_full_ticks = False
    """Whether a reading's plain numbers would leave something out."""
    away: Collection[int] = ()
    """The robots that are dead or stopped in this step."""
    ages: Sequence[float] = ()
    """In real time: the seconds by which each robot's pose is out of date."""
    _closest = (-1, math.nan)
    """The last step that was sensed, and the least distance between two robots then."""

    def start_poses(self) -> list[list[float]]:
        """For each robot: its position, then its heading."""
        raise NotImplementedError

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        """For each robot: the truth that it is told, its sightings, and the way to its nearest."""
        raise NotImplementedError

    def record(self, step: int) -> Sequence[float]:
        """What really happened, for scoring: one number for each of ``columns``."""
        raise NotImplementedError

    def set_armed(self, armed: bool) -> bool:
        """For ``dome arm`` and ``dome stop``. Returns whether this world has motors to hold."""
        return False

    def _ways_to_nearest(self, step: int, poses: Any) -> Sequence[Vec | None]:
        if len(poses) < 2:
            return [None] * len(poses)
        ways = list(map(Vec, to_nearest(np.asarray(poses)[:, :-1]).tolist()))
        self._closest = step, min([math.hypot(*way) for way in ways])
        return ways

    def _others(self, positions: Any) -> list[list[Sighted]]:
        ages = self.ages or [0.0] * len(positions)
        sighted = list(map(Sighted, map(Vec, positions.tolist()), ages))
        return [[sighted[n] for n in near] for near in nearest_others(positions[None])[0].tolist()]

    def _closest_at(self, step: int) -> float:
        sensed_at, closest = self._closest
        return closest if sensed_at == step else math.nan
