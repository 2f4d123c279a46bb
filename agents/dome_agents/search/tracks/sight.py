"""What a scan could have shown. Places are measured from its sensor."""

import math
from typing import NamedTuple

from dome_bus.draws import Floats
from dome_bus.draws.compiled import clamped, inlined
from dome_bus.wire.news import (
    DETECTION_SIZE,
    FOUND,
    HEADING,
    RANGE,
    SCAN_HEAD,
    SHAPE_SIZE,
    VIEW,
)

_ALL_ROUND = 6.28


class Sight(NamedTuple):
    range: float
    is_narrow: bool
    ahead_x: float
    ahead_y: float
    half_cos: float
    half_sin: float
    """Of half the field of view."""
    shapes: Floats


@inlined
def sight_of(scan: Floats) -> Sight:
    shapes = scan[SCAN_HEAD + int(scan[FOUND]) * DETECTION_SIZE :]
    if scan[VIEW] >= _ALL_ROUND:
        return Sight(scan[RANGE], False, 1.0, 0.0, -1.0, 0.0, shapes)
    x, y, half = math.cos(scan[HEADING]), math.sin(scan[HEADING]), scan[VIEW] / 2
    return Sight(scan[RANGE], True, x, y, math.cos(half), math.sin(half), shapes)


@inlined
def _inside_angle(sight: Sight, x: float, y: float) -> float:
    """How far a place is from the nearer edge of the field of view. Outside, this is negative."""
    ahead, aside = x * sight.ahead_x + y * sight.ahead_y, y * sight.ahead_x - x * sight.ahead_y
    return ahead * sight.half_sin - abs(aside) * sight.half_cos


@inlined
def _gap(x: float, y: float, x1: float, y1: float, x2: float, y2: float) -> float:
    """From a point to a segment."""
    along_x, along_y, x, y = x2 - x1, y2 - y1, x - x1, y - y1
    part = clamped((x * along_x + y * along_y) / (along_x**2 + along_y**2), 0.0, 1.0)
    return math.sqrt((x - part * along_x) ** 2 + (y - part * along_y) ** 2)


@inlined
def _out_of_shadow(shape: Floats, x: float, y: float) -> float:
    """By how much the line of sight to a place clears an obstacle. If blocked, this is negative."""
    x1, y1, x2, y2 = shape[0], shape[1], shape[2], shape[3]
    wall_x, wall_y = x2 - x1, y2 - y1
    sides_of_wall = (wall_y * x1 - wall_x * y1) * (wall_x * (y - y1) - wall_y * (x - x1))
    sides_of_view = (x * y1 - y * x1) * (x * y2 - y * x2)
    from_ends = min(_gap(x1, y1, 0.0, 0.0, x, y), _gap(x2, y2, 0.0, 0.0, x, y))
    gap = min(from_ends, _gap(x, y, x1, y1, x2, y2))
    return -gap if sides_of_wall < 0.0 and sides_of_view <= 0.0 else float(gap - shape[4])


@inlined
def is_cleared(sight: Sight, x: float, y: float) -> bool:
    """Whether a place within range was seen. The inside of an obstacle holds nothing to see."""
    if sight.is_narrow and _inside_angle(sight, x, y) < 0.0:
        return False
    is_hidden = False
    for start in range(0, len(sight.shapes), SHAPE_SIZE):
        shape = sight.shapes[start : start + SHAPE_SIZE]
        if _gap(x, y, shape[0], shape[1], shape[2], shape[3]) < shape[4]:
            return True
        is_hidden |= _out_of_shadow(shape, x, y) < 0.0
    return not is_hidden


@inlined
def _normal_below(deviations: float) -> float:
    """The logistic curve is within 0.01 of the normal distribution."""
    return 1.0 if deviations > 6.0 else 1.0 / (1.0 + math.exp(-1.7 * deviations))


@inlined
def chance_not_hidden(sight: Sight, x: float, y: float, deviation: float) -> float:
    """For a round Gaussian."""
    least = math.inf
    for start in range(0, len(sight.shapes), SHAPE_SIZE):
        least = min(least, _out_of_shadow(sight.shapes[start : start + SHAPE_SIZE], x, y))
    return _normal_below(least / deviation)


@inlined
def chance_in_view(sight: Sight, x: float, y: float, deviation: float) -> float:
    """For a round Gaussian, were there no obstacles."""
    distance = math.sqrt(x * x + y * y + deviation * deviation)
    chance = _normal_below((sight.range - distance) / deviation)
    if sight.is_narrow:
        chance *= _normal_below(_inside_angle(sight, x, y) / deviation)
    # However well it is centred, a wide one does not fit in.
    return min(chance, 0.5 * (sight.range / deviation) ** 2)
