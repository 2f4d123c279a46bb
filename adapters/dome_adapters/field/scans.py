"""A live feed whose sightings come in scans. Each keeps its own time, and the pose at that time.

Those are ranges, bearings or both, and in a search positions too.
"""

import math
from collections import deque
from collections.abc import Sequence

from dome_adapters.feeds.feed import lowered
from dome_adapters.feeds.frames import Message, Transform, in_the_world, number
from dome_agents.sensing.clutter import MOST_IN_A_SCAN
from dome_agents.sensing.geometry import located
from dome_bus.errors import BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import FeedSettings
from dome_bus.settings.sensors import BEARING, RANGE
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import FROM_THE_ROBOT, Sighting, sighting_from

MOST_IN_A_SEARCH = 1000
_TOGETHER = 1e-3
"""Seconds. Samples as close as this are one scan."""


class ScanFeed:
    """Until a sighting is handed on, its ``step`` holds its time on the monotonic clock."""

    def __init__(self, transform: Transform, briefing: Briefing, settings: FeedSettings) -> None:
        self._transform, self._briefing, self._settings = transform, briefing, settings
        self._is_search = briefing.mission == "search"
        self._most = MOST_IN_A_SEARCH if self._is_search else MOST_IN_A_SCAN
        self._recent: deque[Sighting] = deque(maxlen=8 * self._most)
        self._times: deque[float] = deque(maxlen=8 * self._most)
        """Of every message, as one that lists no detection is a scan too."""
        self._given = -math.inf

    def take(self, when: float, message: Message, pose: Pose) -> list[Sequence[float]]:
        """Returns each detection's values."""
        listed = message.get("detections", [message])
        if not isinstance(listed, list | tuple) or len(listed) > self._most:
            raise BadMessage(f"detections must be a list of at most {self._most:,}")
        sightings = [self.sighting(when, lowered(one), pose) for one in listed]
        self._recent += sightings
        self._times.append(when)
        return [sighting.values for sighting in sightings]

    def sighting(self, when: float, message: Message, pose: Pose) -> Sighting:
        briefing, transform, frame = self._briefing, self._transform, self._settings.frame
        # A search must know which way the sensor faces, to tell where it has looked.
        facing = math.radians(self._settings.rotate_degrees) * self._is_search * (frame != "world")
        keys: dict[str, object] = {}
        if frame in FROM_THE_ROBOT:
            polar = transform.polar(message)
            keys |= polar
            if facing and "bearing" in polar:
                keys["bearing"] = math.remainder(polar["bearing"] - facing, math.tau)
        else:
            seen = transform.position(message)
            keys["position"] = seen if frame == "world" else in_the_world(seen, pose)
            if "noise" in message:
                keys["noise"] = number(message, "noise") * transform.metres
        place = pose.position if frame == "world" else in_the_world(transform.mount, pose)
        mounted = Pose(place, pose.heading + facing)
        return sighting_from(keys, when, mounted, briefing.sensor, briefing.dimensions)

    def sightings(self, origin: float, step: int) -> list[Sighting] | None:
        """The newest scan up to this step, if it has not been given yet."""
        dt = self._briefing.dt
        now = origin + step * dt
        oldest = max(self._given + _TOGETHER, now - self._settings.expiry, origin)
        newest = max((when for when in self._times if oldest <= when <= now), default=None)
        if newest is None:
            return None
        self._given, made_at = newest, min((newest - origin) / dt, step)
        scan = [one for one in self._recent if newest - _TOGETHER < one.step <= newest]
        return [one._replace(step=made_at) for one in scan[-self._most :]]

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
