"""Keys for the robots' sensors, and for the obstacles that block their view."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from dome_bus.settings.keys import LARGEST, Section, key, probability, required, scaled

POSITION = "position"
"""Where the target is, in the world's frame."""
RANGE_BEARING, BEARING, RANGE = "range-bearing", "bearing", "range"
"""From the robot. A bearing goes anticlockwise from its heading, and in 3-D has an elevation."""
SENSOR_KINDS = POSITION, RANGE_BEARING, BEARING, RANGE

USUAL_RANGE = 4.0
"""In S. It stands in where a sensor has no limit, and something needs one."""
OBSTACLE_GAP = 0.02
"""In S: how close a simulated robot comes to an obstacle."""


@dataclass(frozen=True, kw_only=True)
class Sensor(Section):
    """What a data sheet says, and so what a robot knows of its own sensor."""

    kind: str = key(POSITION, "`position`, `range-bearing`, `bearing`, `range`, or module:Class.")
    range: float | None = key(None, "How far it sees; unset, no limit.", "m", gt=0, le=LARGEST)
    field_of_view: float | None = key(
        None, "The whole angle, about the heading; unset, all round.", "rad", gt=0, le=6.2832
    )
    rate: float | None = key(None, "Scans a second; unset, one in every step.", "Hz", gt=0, le=1e6)
    detection: float = probability(1.0, "The chance of a sighting when the target is in view.")
    noise: float = scaled(0.05, "The standard deviation of a range, or a position's axis.", ge=0)
    noise_growth: float = key(0.0, "What each metre of distance adds to that.", ge=0, le=1)
    angle_noise: float = key(0.01745, "The standard deviation of a bearing.", "rad", ge=0, le=0.5)
    outliers: float = probability(0.0, "The share of sightings that are wild.")
    false_sightings: float = key(0.0, "Their mean number in a scan.", ge=0, le=10)
    calibrate: bool = key(True, "Learn its systematic error, from landmarks or the truth.")

    def reach(self, scale: float) -> float:
        return self.range or USUAL_RANGE * scale

    def spread(self, scale: float) -> float:
        """The larger standard deviation of a sighting at half its reach, as a length."""
        distance = self.reach(scale) / 2
        along = (self.noise + self.noise_growth * distance) * (self.kind != BEARING)
        return max(along, self.angle_noise * distance * (self.kind in (RANGE_BEARING, BEARING)))

    @property
    def view(self) -> float:
        return self.field_of_view or math.tau


@dataclass(frozen=True, kw_only=True)
class SimulatedSensor(Sensor):
    options: dict[str, Any] = key({}, "Keyword arguments for a sensor class of your own.")
    bias: float = scaled(2, "The size of a biased sensor's error while it is on.", ge=0)
    compass_bias: float = key(0.0, "That of its robot's heading.", "rad", ge=0, le=math.pi)
    biased: float = probability(0.5, "The share of robots that have those biases.")
    bias_on: float = key(10.0, "How long a bias lasts, on average.", "s", gt=0)
    bias_off: float = key(4.0, "How long it stays away, on average.", "s", gt=0)
    pose_drift: float = key(
        0.0, "How far a robot's own position wanders, on each axis, in a second.", "m", ge=0, le=1e9
    )

    def data_sheet(self) -> Sensor:
        return Sensor(**{item.name: getattr(self, item.name) for item in fields(Sensor)})


@dataclass(frozen=True, kw_only=True)
class SensorChoice(SimulatedSensor):
    """For checking one of ``overrides``. They stay plain, to tell which keys were given."""

    robots: tuple[int, ...] = required("The robots that get these keys.")


@dataclass(frozen=True, kw_only=True)
class SensorSettings(SimulatedSensor):
    overrides: tuple[dict[str, Any], ...] = key(
        (), "Tables with `robots` and any of these keys, for single robots."
    )

    def overrides_of(self, robot: int) -> dict[str, Any]:
        """The keys in which a robot's sensor differs from the team's. Later tables win."""
        keys: dict[str, Any] = {}
        for table in self.overrides:
            if robot in table["robots"]:
                keys |= table
        keys.pop("robots", None)
        if "kind" in keys:
            kind = keys["kind"]
            keys = {"options": {}} | keys | {"kind": kind if ":" in kind else kind.strip().lower()}
        return keys

    def of_robot(self, robot: int) -> SimulatedSensor:
        return replace(self, **keys) if (keys := self.overrides_of(robot)) else self

    def in_use(self, robots: int) -> list[SimulatedSensor]:
        """Every robot's sensor is among these, and they are few even in a large team."""
        named = {robot for table in self.overrides for robot in table["robots"]}
        found = {repr(self.overrides_of(robot)): self.of_robot(robot) for robot in sorted(named)}
        return [*found.values(), *[self] * (len(named) < robots)]


@dataclass(frozen=True, kw_only=True)
class ObstacleSettings(Section):
    pillars: tuple[tuple[float, float, float], ...] = key((), "As [[x, y, radius], ...].", "m")
    walls: tuple[tuple[float, float, float, float], ...] = key(
        (), "As [[x1, y1, x2, y2], ...].", "m"
    )
    cover: float = key(0.0, "The share of the ground under random pillars.", ge=0, le=0.4)
    radius: float = scaled(0.3, "That of the random pillars.", gt=0)

    @property
    def exist(self) -> bool:
        return bool(self.pillars or self.walls or self.cover)
