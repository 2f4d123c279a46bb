"""Finds the points near a place without looking at them all. It is for use inside kernels."""

import math
from typing import NamedTuple

from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, clamped, inlined

_FEWEST = 128
"""With fewer points, looking at all of them is quicker."""
_NONE = -1


class Grid(NamedTuple):
    left: float
    bottom: float
    scale: float
    """Buckets in a metre."""
    across: int


@inlined
def _bucket(place: float, start: float, grid: Grid) -> int:
    return int(clamped((place - start) * grid.scale, 0.0, grid.across - 1.0))


@inlined
def fill_buckets(points: Floats, links: Ints) -> Grid:
    """Each row starts with x and y. ``links`` needs two numbers for each."""
    if len(points) < _FEWEST:
        return Grid(0.0, 0.0, 0.0, 1)
    left = bottom = math.inf
    right = top = -math.inf
    for point in points:
        if abs(point[0]) + abs(point[1]) < math.inf:
            left, right = min(left, point[0]), max(right, point[0])
            bottom, top = min(bottom, point[1]), max(top, point[1])
    across = int(math.sqrt(len(points) / 2))
    grid = Grid(left, bottom, across / max(right - left, top - bottom, 1e-30), across)
    links[len(points) :] = _NONE
    for index in range(len(points) - 1, -1, -1):
        row, column = _bucket(points[index, 1], bottom, grid), _bucket(points[index, 0], left, grid)
        first = len(points) + row * across + column
        links[index], links[first] = links[first], index
    return grid


@inlined
def list_near(
    points: Floats, links: Ints, grid: Grid, x: float, y: float, square: float, near: Ints
) -> int:
    """Write the rows whose squared distance is at most ``square``, and count them.

    ``near`` needs one number more than there are points.
    """
    reach, count = math.sqrt(square) * (1 + 1e-9), 0
    left, right = _bucket(x - reach, grid.left, grid), _bucket(x + reach, grid.left, grid) + 1
    bottom, top = _bucket(y - reach, grid.bottom, grid), _bucket(y + reach, grid.bottom, grid) + 1
    if 8 * (right - left) * (top - bottom) > grid.across**2:
        for index in range(len(points)):
            near[at(count)] = index
            count += (points[index, 0] - x) ** 2 + (points[index, 1] - y) ** 2 <= square
        return count
    for row in range(bottom, top):
        for column in range(left, right):
            index = links[at(len(points) + row * grid.across + column)]
            while index != _NONE:
                near[at(count)] = index
                count += (points[at(index), 0] - x) ** 2 + (points[at(index), 1] - y) ** 2 <= square
                index = links[at(index)]
    return count


@inlined
def put_in_order(rows: Ints) -> None:
    """So that no result depends on the buckets. The rows are few, or in order already."""
    for stop in range(1, len(rows)):
        row, place = rows[stop], stop
        while place and rows[at(place - 1)] > row:
            rows[at(place)], place = rows[at(place - 1)], place - 1
        rows[at(place)] = row
