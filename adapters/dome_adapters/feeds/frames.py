"""From a feed's units and axes to ours: metres and radians, z up, angles anticlockwise from x."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from dome_bus.errors import BadInput, BadMessage
from dome_bus.settings.field import FeedSettings
from dome_bus.settings.keys import LARGEST
from dome_bus.settings.sensors import BEARING, RANGE
from dome_bus.vectors import Pose, Vec

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "km": 1000.0, "ft": 0.3048}
_EQUATOR, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3  # WGS 84

Message = Mapping[str, Any]


def numbers(values: Any, name: str, *counts: int) -> list[float]:
    try:
        if (
            len(values) in counts
            and math.hypot(*values) < LARGEST
            and bool not in map(type, values)
        ):
            return [float(value) for value in values]
    except (TypeError, OverflowError):
        pass
    wanted = "a finite number" if counts == (1,) else "finite numbers"
    raise BadMessage(f"{name} must be {wanted}")


def number(message: Message, name: str, default: float | None = None) -> float:
    return numbers([message.get(name, default)], name, 1)[0]


class Transform:
    """Scales, swaps the axes, turns about z, and shifts, in that order."""

    def __init__(self, feed: FeedSettings, dimensions: int, where: str) -> None:
        self._feed, self._dimensions = feed, dimensions
        self.metres = METRES[feed.unit]
        self._radians = 1.0 if feed.angle_unit == "rad" else math.pi / 180
        axes = feed.axes.lower().replace(" ", "").split(",")
        if sorted(axis.removeprefix("-") for axis in axes) != ["x", "y", "z"]:
            raise BadInput(f'{where}.axes must name x, y and z once each, as in "y,x,-z"')
        if len(feed.offset) not in (0, 2, 3):
            raise BadInput(f"{where}.offset must be [x, y] or [x, y, z]")
        if feed.origin and (len(feed.origin) not in (2, 3) or abs(feed.origin[0]) > 90):
            raise BadInput(f"{where}.origin must be [latitude, longitude, altitude], in degrees")
        self._axes = [("xyz".index(axis[-1]), -1.0 if axis[0] == "-" else 1.0) for axis in axes]
        self._needs_z = any(index == 2 for index, _ in self._axes[:dimensions])
        turn = math.radians(feed.rotate_degrees)
        self._cos, self._sin = math.cos(turn), math.sin(turn)
        self._offset = (*feed.offset, 0.0, 0.0, 0.0)[:3]

    @property
    def mount(self) -> Vec:
        """A sensor's place along its robot's axes."""
        return Vec(self._offset[: self._dimensions])

    def polar(self, message: Message) -> dict[str, float]:
        """The keys of a range, a bearing or both, along the robot's body axes."""
        frame, keys, level = self._feed.frame, {}, 1.0
        if frame != RANGE:
            bearing = self._angle(message, "bearing")
            rise = self._angle(message, "elevation", 0.0 if self._dimensions == 2 else None)
            way = math.cos(rise) * math.cos(bearing), math.cos(rise) * math.sin(bearing)
            x, y, z = self._turned((*way, math.sin(rise)))
            keys["bearing"] = math.atan2(y, x)
            if self._dimensions == 3:
                keys["elevation"] = math.atan2(z, math.hypot(x, y))
            else:
                level = math.hypot(x, y)
        if frame != BEARING:
            keys["range"] = number(message, "range") * self.metres * level
            if keys["range"] < 0:
                raise BadMessage("range must not be negative")
        for name, unit in ("noise", self.metres), ("angle_noise", self._radians):
            if name in message:
                keys[name] = number(message, name) * unit
        return keys

    def position(self, message: Message) -> Vec:
        """In the world, or for a feed in the body's frame, along the robot's body axes."""
        if "lat" in message:
            return self._placed(self._east_north_up(message), 1.0)
        if "position" in message:
            return self.point(message["position"], "position")
        if "x" not in message:
            raise BadMessage("no position: give x and y, or position, or lat and lon")
        return self.point([message.get(a) for a in ("xyz" if "z" in message else "xy")], "x, y, z")

    def point(self, given: Any, name: str) -> Vec:
        place = numbers(given, name, 2, 3)
        if len(place) == 2 and self._needs_z:
            raise BadMessage("no z, and this feed needs one")
        return self._placed([*place, 0.0], self.metres)

    def heading(self, message: Message) -> float:
        """Where the body's own x axis points. NaN if the message does not say."""
        if "quaternion" in message:
            x, y, z, w = numbers(message["quaternion"], "quaternion", 4)
            if not 0.9 < math.hypot(x, y, z, w) < 1.1:
                raise BadMessage("quaternion must be [x, y, z, w], of length 1")
            forward = w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)
        elif "heading" in message or "yaw" in message:
            angle = self._angle(message, "heading" if "heading" in message else "yaw")
            if self._axes[2][0] != 2:
                raise BadMessage("a feed whose z is not vertical must give a quaternion")
            forward = math.cos(angle), math.sin(angle), 0.0
        else:
            return math.nan
        x, y, _ = self._turned(forward)
        return math.atan2(y, x)

    def _angle(self, message: Message, name: str, default: float | None = None) -> float:
        angle = number(message, name, default) * self._radians
        if name in ("bearing", "elevation") and abs(angle) > 2 * math.pi + 0.01:
            raise BadMessage(f'{name} is over a full turn; is angle_unit "deg"?')
        return angle

    def _turned(self, vector: Sequence[float]) -> tuple[float, float, float]:
        x, y, z = [vector[index] * sign for index, sign in self._axes]
        return x * self._cos - y * self._sin, x * self._sin + y * self._cos, z

    def _placed(self, vector: Sequence[float], metres: float) -> Vec:
        return Vec((Vec(self._turned(vector)) * metres + self._offset)[: self._dimensions])

    def _east_north_up(self, message: Message) -> Sequence[float]:
        if not self._feed.origin or self._feed.frame != "world":
            raise BadMessage('latitude and longitude need frame = "world" and an origin')
        north, east, height = (*self._feed.origin, 0.0)[:3]
        latitude, longitude = number(message, "lat"), number(message, "lon")
        if abs(latitude) > 90:
            raise BadMessage("lat must be in degrees")
        altitude = number(message, "alt", height if self._dimensions == 2 else None)
        # With the origin's meridian as the prime one, east is the second axis.
        x, y, z = _geocentric(latitude, longitude - east, altitude) - _geocentric(north, 0, height)
        sin, cos = math.sin(math.radians(north)), math.cos(math.radians(north))
        return y, z * cos - x * sin, x * cos + z * sin


def _geocentric(latitude: float, longitude: float, altitude: float) -> Vec:
    phi, lam = math.radians(latitude), math.radians(longitude)
    normal = _EQUATOR / math.sqrt(1 - _ECCENTRICITY_SQUARED * math.sin(phi) ** 2)
    ring = (normal + altitude) * math.cos(phi)
    up = (normal * (1 - _ECCENTRICITY_SQUARED) + altitude) * math.sin(phi)
    return Vec((ring * math.cos(lam), ring * math.sin(lam), up))


def in_the_world(seen: Vec, pose: Pose) -> Vec:
    """A point along a level body's axes, in the world's."""
    (forward, left, *up), cos, sin = seen, math.cos(pose.heading), math.sin(pose.heading)
    return pose.position + Vec((forward * cos - left * sin, forward * sin + left * cos, *up))
