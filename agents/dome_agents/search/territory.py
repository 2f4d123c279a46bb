"""Each robot's territory: the cells of the map that are nearer to it than to any other robot.

A Voronoi cell is convex, so in each column of the map it is one run of rows. With running sums up
the columns, its mass costs two look-ups a column. Lengths are in cells; cell i's centre is at i.
"""

import math

import numpy as np

from dome_bus.buckets import Grid, fill_buckets, list_near, put_in_order
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, clamped, inlined, kernel

MOST_REMEMBERED = 16


class Territories:
    """The territories of some robots of a team.

    The k-th robot's covers ``columns[k]``, and ``rows[k, column]`` in each. Both hold a start and
    a stop. ``places[k]`` is where that robot is.
    """

    def __init__(self, robots: Ints, team: int, cells: int, cell: float) -> None:
        self.columns = np.zeros((len(robots), 2), np.int64)
        self.rows = np.zeros((len(robots), cells, 2), np.int64)
        self.places = np.zeros((len(robots), 2))
        self._robots, self._cell = robots, cell
        self._borders = np.full((len(robots), MOST_REMEMBERED), -1)
        self._corners = np.empty((2, 2 * (4 + MOST_REMEMBERED + team), 3))
        self._near, self._links = np.empty(team + 1, np.int64), np.empty(2 * team, np.int64)

    def divide(self, positions: Floats) -> None:
        """Share the map out among robots at ``positions``, in metres. NaN marks an absent one."""
        _divide(
            positions, self._robots, self._cell, self._borders, self._corners, self._near,
            self._links, self.places, self.columns, self.rows,
        )  # fmt: skip


@inlined
def _cut(corners: Floats, live: int, count: int, dx: float, dy: float, by: int) -> tuple[int, int]:
    """Cut off what is nearer to (dx, dy) than to the origin (Sutherland and Hodgman).

    ``corners[live, :count]`` is the polygon: x, y, and the robot across the edge that ends there.
    Returns the new ``live`` and ``count``.
    """
    limit = 0.5 * (dx * dx + dy * dy)
    old, new = corners[at(live)], corners[at(1 - live)]
    kept = 0
    last_x, last_y = old[at(count - 1), 0], old[at(count - 1), 1]
    last_over = last_x * dx + last_y * dy - limit
    for corner in range(min(count, len(new) // 2)):
        x, y = old[corner, 0], old[corner, 1]
        over = x * dx + y * dy - limit
        if (over > 0.0) != (last_over > 0.0):
            part = last_over / (last_over - over)
            new[at(kept), 0] = last_x + part * (x - last_x)
            new[at(kept), 1] = last_y + part * (y - last_y)
            new[at(kept), 2] = old[corner, 2] if over > 0.0 else by
            kept += 1
        if over <= 0.0:
            new[at(kept), 0], new[at(kept), 1], new[at(kept), 2] = x, y, old[corner, 2]
            kept += 1
        last_x, last_y, last_over = x, y, over
    return 1 - live, kept


@inlined
def _voronoi_cell(
    positions: Floats,
    robot: int,
    side: float,
    borders: Ints,
    corners: Floats,
    near: Ints,
    links: Ints,
    grid: Grid,
) -> tuple[int, int]:
    """``live`` and ``count`` of the polygon: counter-clockwise, in metres from the robot.

    Last step's ``borders`` cut first. They leave so little that few others need a look.
    """
    x, y = positions[robot, 0], positions[robot, 1]
    for corner in range(4):
        corners[0, corner, 0] = (side if corner in (1, 2) else 0.0) - x
        corners[0, corner, 1] = (side if corner >= 2 else 0.0) - y
        corners[0, corner, 2] = -1.0
    live, count = 0, 4
    for other in borders:
        if other < 0:
            break
        dx, dy = positions[at(other), 0] - x, positions[at(other), 1] - y
        if dx * dx + dy * dy > 0.0 and count:
            live, count = _cut(corners, live, count, dx, dy, other)
    farthest = 0.0
    for corner in range(count):
        farthest = max(farthest, corners[live, corner, 0] ** 2 + corners[live, corner, 1] ** 2)
    candidates = list_near(positions, links, grid, x, y, 4.0 * farthest, near)
    put_in_order(near[:candidates])
    for other in near[:candidates]:
        dx, dy = positions[at(other), 0] - x, positions[at(other), 1] - y
        if dx == 0.0 and dy == 0.0 and other < robot:
            count = 0
        # The margin keeps rounding from cutting along the same border twice.
        limit, cuts = 0.500000001 * (dx * dx + dy * dy), False
        for corner in range(count):
            cuts |= corners[at(live), corner, 0] * dx + corners[at(live), corner, 1] * dy > limit
        if cuts:
            live, count = _cut(corners, live, count, dx, dy, other)
    remembered = 0
    for corner in range(min(count, len(borders) - 1)):
        borders[at(remembered)] = int(corners[at(live), corner, 2])
        remembered += corners[at(live), corner, 2] >= 0.0
    borders[at(remembered)] = -1
    return live, count


@inlined
def _next_cell(place: float, cells: int) -> int:
    return math.ceil(clamped(place, 0.0, float(cells)))


@kernel
def _divide(
    positions: Floats,
    robots: Ints,
    cell: float,
    borders: Ints,
    corners: Floats,
    near: Ints,
    links: Ints,
    places: Floats,
    columns: Ints,
    rows: Ints,
) -> None:
    cells, scale = rows.shape[1], 1.0 / cell
    grid = fill_buckets(positions, links)
    for k, robot in enumerate(robots):
        live, count = _voronoi_cell(
            positions, robot, cells * cell, borders[k], corners, near, links, grid
        )
        polygon = corners[live, :count]
        x, y = positions[robot, 0] * scale - 0.5, positions[robot, 1] * scale - 0.5
        places[k, 0], places[k, 1] = x, y
        first, stop = cells, 0
        for corner in range(len(polygon)):
            from_x, from_y = x + polygon[corner - 1, 0] * scale, y + polygon[corner - 1, 1] * scale
            to_x, to_y = x + polygon[corner, 0] * scale, y + polygon[corner, 1] * scale
            left, right = _next_cell(min(from_x, to_x), cells), _next_cell(max(from_x, to_x), cells)
            first, stop = min(first, left), max(stop, right)
            slope = (to_y - from_y) / (to_x - from_x)
            upper = at(to_x < from_x)
            for column in range(left, right):
                rows[k, at(column), upper] = _next_cell(from_y + slope * (column - from_x), cells)
        columns[k, 0], columns[k, 1] = min(first, stop), stop
        # At the leftmost corner, rounding can put the top under the bottom.
        if first < stop:
            rows[k, first, 1] = max(rows[k, first, 0], rows[k, first, 1])


@kernel
def sum_columns(weights: Floats, below: Floats) -> None:
    """Make ``below[row, column]`` the mass under that cell. It has a row more than the map."""
    for row in range(len(weights)):
        for column in range(len(weights)):
            below[row + 1, column] = below[row, column] + weights[row, column]
