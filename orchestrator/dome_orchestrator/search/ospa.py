"""The optimal sub-pattern assignment (OSPA) distance between two sets of points."""

import math

import numpy as np

from dome_bus.buckets import Grid, fill_buckets, list_near
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, inlined, kernel


class Ospa:
    """Eq. 1 of the paper, but with the cut-off term inside the mean, where it belongs.

    >>> Ospa(cutoff=10.0, order=1.0)(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [50.0, 0.0]]))
    7.5
    """

    def __init__(self, cutoff: float, order: float) -> None:
        self._cutoff, self._order = float(cutoff), float(order)
        self._make_room(64)

    def __call__(self, first: Floats, second: Floats) -> float:
        """The distance between two arrays of x and y: 0 if both are empty, the cut-off if one."""
        few, many = (first, second) if len(first) <= len(second) else (second, first)
        if len(many) > self._room:
            self._make_room(2 * len(many))
        room = self._numbers, self._links, self._buckets, self._near
        return _ospa(few, many, self._cutoff, self._order, *room)

    def with_gospa(self, first: Floats, second: Floats) -> tuple[float, float]:
        """OSPA, and GOSPA with an alpha of 2. They have the same best assignment.

        GOSPA is a sum and not a mean, and a missed or false target costs it half as much.

        >>> Ospa(10.0, 1.0).with_gospa(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [50.0, 0.0]]))
        (7.5, 10.0)
        """
        ospa, most = self(first, second), max(len(first), len(second))
        total = most * (ospa / self._cutoff) ** self._order - abs(len(first) - len(second)) / 2
        return ospa, self._cutoff * max(total, 0.0) ** (1 / self._order)

    def _make_room(self, points: int) -> None:
        self._room = points
        self._numbers = np.empty((3, points))
        self._links = np.empty((4, points), np.int64)
        self._buckets, self._near = np.empty(2 * points, np.int64), np.empty(points + 1, np.int64)


@inlined
def _squared(few: Floats, row: int, many: Floats, column: int) -> float:
    dx, dy = few[at(row), 0] - many[at(column), 0], few[at(row), 1] - many[at(column), 1]
    return float(dx * dx + dy * dy)


@inlined
def _cost(squared: float, cutoff: float, order: float) -> float:
    """In units of the cut-off, so that no power overflows."""
    if not squared < cutoff * cutoff:
        return 1.0
    distance = math.sqrt(squared) / cutoff
    return distance if order == 1.0 else math.pow(distance, order)


@inlined
def _augment(
    few: Floats, start: int, many: Floats, cutoff: float, order: float, numbers: Floats, links: Ints
) -> None:
    """Match row ``start`` along the cheapest path to a free column (Jonker and Volgenant)."""
    row_prices, column_prices, paths = numbers[0], numbers[1], numbers[2]
    column_of, row_of, came_from, reached = links[0], links[1], links[2], links[3]
    paths[: len(many)] = np.inf
    reached[: len(many)] = 0
    row, length = start, 0.0
    while row >= 0:
        nearest, shortest = 0, np.inf
        for column in range(len(many)):
            if reached[column]:
                continue
            cost = _cost(_squared(few, row, many, column), cutoff, order)
            path = length + cost - row_prices[row] - column_prices[column]
            if path < paths[column]:
                paths[column], came_from[column] = path, row
            if paths[column] < shortest or (paths[column] == shortest and row_of[column] < 0):
                nearest, shortest = column, paths[column]
        reached[nearest], row, length = 1, row_of[nearest], shortest
    row_prices[start] += length
    for column in range(len(many)):
        if reached[column] and row_of[column] >= 0:
            row_prices[row_of[column]] += length - paths[column]
            column_prices[column] -= length - paths[column]
    while row != start:
        row = row_of[nearest] = came_from[nearest]
        column_of[row], nearest = nearest, column_of[row]


@inlined
def _nearest(
    few: Floats, row: int, many: Floats, chains: Ints, grid: Grid, near: Ints
) -> tuple[int, float]:
    """Its column, and the squared distance. Most have one within a quarter of a bucket."""
    x, y, nearest, least = few[row, 0], few[row, 1], 0, np.inf
    close = 0
    if grid.scale:
        close = list_near(many, chains, grid, x, y, (0.25 / grid.scale) ** 2, near)
    for index in range(close if close else len(many)):
        column = near[index] if close else index
        squared = _squared(few, row, many, column)
        if squared < least:
            nearest, least = column, squared
    return nearest, least


@kernel
def _ospa(
    few: Floats,
    many: Floats,
    cutoff: float,
    order: float,
    numbers: Floats,
    links: Ints,
    chains: Ints,
    near: Ints,
) -> float:
    """Rows are the points of the smaller set, and columns those of the larger."""
    row_prices, column_prices, column_of, row_of = numbers[0], numbers[1], links[0], links[1]
    column_prices[: len(many)] = 0.0
    row_of[: len(many)] = -1
    # Nearly every point gets its nearest, which leaves few for the search.
    grid = fill_buckets(many, chains)
    for row in range(len(few)):
        nearest, least = _nearest(few, row, many, chains, grid, near)
        row_prices[row], column_of[row] = _cost(least, cutoff, order), -1
        if row_of[nearest] < 0:
            row_of[nearest], column_of[row] = row, nearest
    for row in range(len(few)):
        if column_of[row] < 0:
            _augment(few, row, many, cutoff, order, numbers, links)
    total = float(len(many) - len(few))
    for row in range(len(few)):
        total += _cost(_squared(few, row, many, column_of[row]), cutoff, order)
    return cutoff * math.pow(total / max(len(many), 1), 1.0 / order)
