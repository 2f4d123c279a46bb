"""A robot's live inputs, in the world's frame, and how well they agree with the truth."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

from dome_adapters.feeds.feed import LiveFeed
from dome_adapters.feeds.frames import Message, Transform, in_the_world, number
from dome_adapters.feeds.timing import Poses, TimeSeries
from dome_adapters.field.landmarks import Landmarks
from dome_adapters.field.scans import ScanFeed
from dome_adapters.field.settings import InputSettings
from dome_bus.errors import BadMessage
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import POSITION
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import FROM_THE_ROBOT, PREDICTION, Sighting

_COMPARED = 20
_BROKERS_POSE_EXPIRY = 0.5


def open_feeds(inputs: InputSettings) -> dict[str, LiveFeed]:
    """By the name of the input. Its settings are checked at once, before there is a run."""
    given = {name: feed for name, feed in vars(inputs).items() if feed}
    for name, feed in given.items():
        Transform(feed, 2, f"inputs.{name}")
    return {name: LiveFeed(f"inputs.{name}", feed) for name, feed in given.items()}


class Senses:
    def __init__(
        self,
        feeds: dict[str, LiveFeed],
        briefing: Briefing,
        landmarks: Mapping[str, Any] | None = None,
    ) -> None:
        self._feeds, self._briefing = feeds, briefing
        self.landmarks = Landmarks(landmarks or {}, briefing)
        self.is_fed = "prediction" in feeds
        self._eye_name = "prediction" if self.is_fed else "sensor"
        self._eye = feeds[self._eye_name]
        self._transforms = {
            name: Transform(feed.settings, briefing.dimensions, feed.name)
            for name, feed in feeds.items()
        }
        own = feeds.get("pose")
        self.poses = Poses(own.settings.expiry if own else _BROKERS_POSE_EXPIRY)
        self.readings = TimeSeries(self._eye.settings.expiry)
        self._scans, settings = None, self._eye.settings
        if settings.frame in FROM_THE_ROBOT or briefing.mission == "search":
            self._scans = ScanFeed(self._transforms["sensor"], briefing, settings)
        self._samples: deque[list[float]] = deque(maxlen=256)
        for feed in feeds.values():
            feed.poll(lambda *_: None)  # What came before the run only teaches the feed's clock.
        self._truths: deque[tuple[float, Sequence[float]]] = deque(maxlen=_COMPARED)
        self._true_poses: deque[tuple[float, Sequence[float]]] = deque(maxlen=_COMPARED)

    def poll(self) -> None:
        if "pose" in self._feeds:
            self._feeds["pose"].poll(self._take_pose)
        self._eye.poll(self._take_prediction if self.is_fed else self._take_reading)

    def sightings(self, origin: float, step: int) -> list[Sighting] | None:
        """The newest reading, if it has not been given yet. Step 0 began at ``origin``."""
        if self._scans:
            return self._scans.sightings(origin, step)
        briefing = self._briefing
        newest = self.readings.next_step(origin, briefing.dt, step)
        if newest is None:
            return None
        made_at, values = newest
        pose = self.poses.pose_at(origin + made_at * briefing.dt)
        if self.is_fed:
            return [Sighting(PREDICTION, made_at, values[:-2], values[-2:], pose)]
        return [Sighting(POSITION, made_at, values, None, pose)]

    def take_samples(self, origin: float) -> list[list[float]]:
        samples = [[when - origin, *values] for when, *values in self._samples]
        self._samples.clear()
        return samples

    def hear_truth(self, when: float, position: Sequence[float]) -> None:
        self._truths.append((when, position))

    def hear_pose(self, when: float, pose: Sequence[float]) -> None:
        """This robot's body in the truth. A pose feed of its own is only compared with it."""
        if "pose" in self._feeds:
            self._true_poses.append((when, pose))
        elif math.isfinite(pose[-1]):
            self.poses.add(when, pose)

    def health(self, now: float) -> dict[str, dict[str, Any]]:
        """For each input, with its median distance from the truth as ``error``."""
        health = {name: feed.health(now) for name, feed in self._feeds.items()}
        width, lead = self._briefing.dimensions, self._briefing.dt * self.is_fed
        if self._scans:
            errors = [self._scans.error(when, truth) for when, truth in self._truths]
        else:
            seen = [(self.readings.at(when - lead), truth) for when, truth in self._truths]
            errors = [math.dist(a[:width], b) for a, b in seen if a]
        health[self._eye_name]["error"] = _median([one for one in errors if one is not None])
        if "pose" in health:
            pairs = [(own, true) for t, true in self._true_poses if (own := self.poses.at(t))]
            health["pose"]["error"] = _median([math.dist(a[:-1], b[:-1]) for a, b in pairs])
            turns = [a[-1] - b[-1] for a, b in pairs if math.isfinite(b[-1])]
            health["pose"]["turn"] = _median([abs(math.remainder(t, math.tau)) for t in turns])
        return health

    def _take_pose(self, when: float, message: Message) -> None:
        transform = self._transforms["pose"]
        position, heading = transform.position(message), transform.heading(message)
        if math.isnan(heading):
            raise BadMessage("a pose needs a heading or a quaternion")
        self.poses.add(when, (*position, heading))

    def _take_reading(self, when: float, message: Message) -> None:
        if message.get("landmark") is not None:
            self.landmarks.add(message["landmark"], self._of_landmark(when, message))
            return
        if self._scans:
            taken = self._scans.take(when, message, self._pose_at(when))
            self._samples += [[when, *values] for values in taken]
            return
        seen = self._transforms["sensor"].position(message)
        self._samples.append([when, *seen])
        self.readings.add(when, self._in_the_world(seen, when))

    def _of_landmark(self, when: float, message: Message) -> Sighting:
        pose = self._pose_at(when)
        if self._scans:
            return self._scans.sighting(when, message, pose)
        seen = self._in_the_world(self._transforms["sensor"].position(message), when)
        return Sighting(POSITION, when, seen, None, pose)

    def _take_prediction(self, when: float, message: Message) -> None:
        transform = self._transforms["prediction"]
        next_, ahead = (transform.point(message.get(name), name) for name in ("next", "ahead"))
        variance = number(message, "variance", self._briefing.sensor_noise**2 or 1e-12)
        if variance <= 0:
            raise BadMessage("variance must be positive")
        self._samples.append([when, *next_, *ahead])
        points = *self._in_the_world(next_, when), *self._in_the_world(ahead, when)
        self.readings.add(when, (*points, variance, variance))

    def _in_the_world(self, seen: Vec, when: float) -> Vec:
        is_placed = self._eye.settings.frame == "world"
        return seen if is_placed else in_the_world(seen, self._pose_at(when))

    def _pose_at(self, when: float) -> Pose:
        pose = self.poses.pose_at(when)
        if pose is None:
            raise BadMessage("the robot's pose at that time is not known")
        return pose


def _median(values: list[float]) -> float | None:
    return sorted(values)[len(values) // 2] if values else None
