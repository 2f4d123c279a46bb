"""A live feed of ranges, bearings or both. Each keeps its own time, and the pose at that time."""

import math
from collections import deque
from collections.abc import Sequence

from dome_adapters.feeds.frames import Message, Transform, in_the_world
from dome_agents.sensing.clutter import MOST_IN_A_SCAN
from dome_agents.sensing.geometry import located
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import BEARING, RANGE
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Sighting, sighting_from

_TOGETHER = 1e-3
"""Seconds. Samples as close as this are one scan."""


class PolarFeed:
    """Until a sighting is handed on, its ``step`` holds its time on the monotonic clock."""

    def __init__(self, transform: Transform, briefing: Briefing, expiry: float) -> None:
        self._transform, self._briefing, self._expiry = transform, briefing, expiry
        self._recent: deque[Sighting] = deque(maxlen=8 * MOST_IN_A_SCAN)
        self._given = -math.inf

    def take(self, when: float, message: Message, pose: Pose) -> Sequence[float]:
        """Returns its values."""
        self._recent.append(self.sighting(when, message, pose))
        return self._recent[-1].values

    def sighting(self, when: float, message: Message, pose: Pose) -> Sighting:
        briefing, transform = self._briefing, self._transform
        mounted = Pose(in_the_world(transform.mount, pose), pose.heading)
        keys = transform.polar(message)
        return sighting_from(keys, when, mounted, briefing.sensor, briefing.dimensions)

    def sightings(self, origin: float, step: int) -> list[Sighting] | None:
        """The newest scan up to this step, if it has not been given yet."""
        dt = self._briefing.dt
        now = origin + step * dt
        oldest = max(self._given + _TOGETHER, now - self._expiry, origin)
        due = [one for one in self._recent if oldest <= one.step <= now]
        if not due:
            return None
        self._given = max(one.step for one in due)
        made_at = min((self._given - origin) / dt, step)
        scan = [one._replace(step=made_at) for one in due if one.step > self._given - _TOGETHER]
        return scan[-MOST_IN_A_SCAN:]

    def error(self, when: float, truth: Sequence[float]) -> float | None:
        """How far the target was from the point, the ray or the circle seen at about that time."""
        nearest = min(self._recent, key=lambda one: abs(one.step - when), default=None)
        if nearest is None or abs(nearest.step - when) > self._briefing.dt:
            return None
        base, offset, *_ = located(nearest, reach=2.0)
        distance = math.dist(base, truth)
        if nearest.kind == RANGE:
            return abs(distance - float(nearest.values[0]))
        return math.dist(Vec(base) + offset * (distance if nearest.kind == BEARING else 1.0), truth)
