"""A sighting: one thing that a sensor saw, and the form in which users give one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dome_bus.errors import BadMessage
from dome_bus.settings.keys import LARGEST
from dome_bus.settings.sensors import BEARING, POSITION, RANGE, RANGE_BEARING, Sensor
from dome_bus.vectors import Number, Pose, Vec

PREDICTION = "prediction"
"""Where the target will be one step on, then at the horizon: the work of a predictor elsewhere."""
OFFSET = "offset"
"""From the robot to any of many targets, along the world's axes."""
FROM_THE_ROBOT = RANGE_BEARING, BEARING, RANGE
"""The kinds that mean nothing without a pose."""
_KEYS = "position", "range", "bearing", "elevation", "noise", "angle_noise"


class Sighting(NamedTuple):
    kind: str
    step: Any
    """When it was made, which may be before the tick that brings it, and between two steps."""
    values: Sequence[Number]
    """A position; or of a range, a bearing and in 3-D an elevation, those that its kind has."""
    noise: Any = None
    """A variance. A range with a bearing has one for each, and so have a prediction's positions."""
    pose: Pose | None = None
    """Where the robot believed that it was."""
    seen: Any = True
    """Always true on a robot. When stacked, lanes where it is false saw nothing."""
    robot: int | None = None
    """Whose it is, if not this robot's. Only ``central`` is given others'."""


class Landmark(NamedTuple):
    """A sighting of something whose place is known. It shows the sensor's own error."""

    sighting: Sighting
    position: Vec


def size_of(kind: str, dimensions: int) -> int:
    """The number of values in a sighting."""
    return {PREDICTION: 2 * dimensions, BEARING: dimensions - 1, RANGE: 1}.get(kind, dimensions)


def noise_of(kind: str, of_length: Number, of_angle: Number) -> Any:
    """A sighting's ``noise``, from the two standard deviations."""
    lengths, angles = of_length * of_length, of_angle * of_angle
    return [lengths, angles] if kind == RANGE_BEARING else angles if kind == BEARING else lengths


def usual_noise(sensor: Sensor, kind: str, values: Sequence[float], pose: Pose | None) -> float:
    """The standard deviation that the data sheet gives a length of this sighting."""
    distance = values[0] if kind in (RANGE_BEARING, RANGE) else 0.0
    if kind == POSITION and pose and sensor.noise_growth:
        distance = math.dist(values, pose.position)
    return sensor.noise + sensor.noise_growth * distance


def with_usual_noise(sighting: Sighting, sensor: Sensor) -> Sighting:
    """Each variance that is None or NaN becomes the data sheet's."""
    kind, step, values, noise, pose, *rest = sighting
    usual = noise_of(kind, usual_noise(sensor, kind, values, pose), sensor.angle_noise)
    if noise is not None and kind == RANGE_BEARING:
        noise = [usual[n] if math.isnan(noise[n]) else noise[n] for n in (0, 1)]
    elif noise is None or math.isnan(noise):
        noise = usual
    return Sighting(kind, step, values, noise, pose, *rest)


def sighting_from(
    given: Any, step: float, pose: Pose | None, sensor: Sensor, dimensions: int
) -> Sighting:
    """From a mapping such as ``{"range": 12.0, "bearing": 0.3}``. Its keys decide its kind."""
    if not isinstance(given, Mapping):
        raise BadMessage('a sighting is a dict, such as {"range": 12.0, "bearing": 0.3}')
    keys = {name: value for name, value in given.items() if value is not None}
    for name in keys.keys() - _KEYS:
        raise BadMessage(f"a sighting has no {name!r:.40}; choose from {', '.join(_KEYS)}")
    kind, values = _measured(keys, dimensions)
    if kind != POSITION and pose is None:
        raise BadMessage("a range or a bearing needs the robot's pose")
    of_length = _number(keys.get("noise", usual_noise(sensor, kind, values, pose)), "noise", 0.0)
    of_angle = _number(keys.get("angle_noise", sensor.angle_noise), "angle_noise", 0.0, 0.5)
    return Sighting(kind, step, values, noise_of(kind, of_length, of_angle), pose)


def _measured(keys: Mapping[str, Any], dimensions: int) -> tuple[str, list[float]]:
    if "position" in keys:
        position = keys["position"]
        if keys.keys() & {"range", "bearing", "elevation"}:
            raise BadMessage("a sighting has a position, or a range and a bearing, but not both")
        if not hasattr(position, "__len__") or len(position) != dimensions:
            raise BadMessage(f"position must be {dimensions} numbers")
        return POSITION, [_number(value, "position") for value in position]
    values = [_number(keys["range"], "range", 0.0)] if "range" in keys else []
    if "bearing" not in keys:
        if not values or "elevation" in keys:
            raise BadMessage("a sighting needs a position, a range or a bearing")
        return RANGE, values
    if ("elevation" in keys) != (dimensions == 3):
        raise BadMessage("a bearing has an elevation in 3-D, and none in 2-D")
    values.append(_number(keys["bearing"], "bearing, in radians,", -6.3, 6.3))
    if dimensions == 3:
        values.append(_number(keys["elevation"], "elevation, in radians,", -1.6, 1.6))
    return RANGE_BEARING if "range" in keys else BEARING, values


def _number(value: Any, name: str, least: float = -LARGEST, most: float = LARGEST) -> float:
    try:
        if not isinstance(value, bool) and least <= value <= most:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise BadMessage(f"{name} must be a number from {least:g} to {most:g}")


def paired(sightings: list[Sighting]) -> list[Sighting]:
    """A scan's only range and its only bearing are one sighting, and not rivals."""
    for step in {one.step for one in sightings} if len(sightings) > 1 else ():
        scan = sorted((one for one in sightings if one.step == step), key=lambda one: one.kind)
        if [one.kind for one in scan] == [BEARING, RANGE] and scan[0].pose == scan[1].pose:
            bearing, reach = scan
            values, noise = [*reach.values, *bearing.values], [reach.noise, bearing.noise]
            both = reach._replace(kind=RANGE_BEARING, values=values, noise=noise)
            sightings = [*(one for one in sightings if one.step != step), both]
    return sightings
