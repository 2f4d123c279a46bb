"""The probability hypothesis density (PHD) filter on a grid.

A cell's weight is the expected number of targets in it. Inside the kernels lengths are in cells,
and cell i's centre is at i.
"""

import math

import numpy as np

from dome_agents.search.disc import chord, within
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, inlined, kernel
from dome_bus.settings.search import Search

FLOOR = 1e-200
"""No weight falls lower, so none underflows. A high floor would leave Lloyd's spare robots idle."""
SUREST = 0.9
"""The most detection chance that the filter assumes. A target can be out of view while its cell's
centre is in, and a filter sure of its sensor would then rule that cell out for good."""
TAIL = 4.0
"""The likelihood is cut off this many standard deviations from a detection."""


class Map:
    """What a robot believes about the targets. ``weights[row, column]`` has y along the rows."""

    def __init__(self, search: Search, dt: float) -> None:
        cells, self._cell = search.cells, search.cell_side
        self.weights = np.full((cells, cells), 1.0 / cells**2)
        self._peak = (float(search.threshold), max(math.ceil(2 * search.noise / self._cell), 1))
        # A target lies anywhere in its cell, which adds a uniform's variance to the sensor's.
        variance = (search.noise / self._cell) ** 2 + 1 / 12
        clutter = search.clutter * self._cell**2
        detect = min(1.0 - search.miss, SUREST)
        self._sensor = (search.radius / self._cell, detect, variance, clutter)
        # For each cell, the number of detections credited to it and the sums of their x and y.
        self._credits = np.zeros((cells, cells, 3))
        self._spare = np.zeros((cells, cells))
        self._bell = np.empty((2, cells))
        self._peaks = np.empty((cells * cells, 2))
        self._moving = search.target_speed > 0
        self._spread = min(search.target_speed * dt / self._cell, cells) ** 2 / 2
        self._births = birth_places(cells, cells) * search.birth_rate * dt if self._moving else None

    def predict(self) -> None:
        """Move the map on by a step. Static targets neither move, appear nor leave."""
        if self._births is not None:
            diffuse(self.weights, self._spare, self._spread)
            self.weights += self._births

    def update(self, positions: Floats, detections: Floats, stops: Ints) -> None:
        """Apply scans in order. Scan k, taken at ``positions[k]``, ends at ``stops[k]``.

        Detections are relative to the robot.
        """
        _update(
            self.weights, self._credits, self._spare, self._bell,
            positions, detections, stops, self._cell, self._sensor, not self._moving,
        )  # fmt: skip

    def observe(self, positions: Floats, detections: Floats, stops: Ints) -> Floats:
        """A whole step. Returns the estimated targets."""
        self.predict()
        self.update(positions, detections, stops)
        return self.estimates()

    def map(self, of_needs: bool) -> Floats:
        """The weights, or what a look at each cell is worth: no more than at unseen ground."""
        return np.minimum(self.weights, 1.0 / self.weights.size) if of_needs else self.weights

    def estimates(self) -> Floats:
        """The targets: the peaks of the map above the threshold, placed finer than a cell."""
        found = _extract(self.weights, self._credits, *self._peak, self._cell, self._peaks)
        return self._peaks[:found].copy()


def birth_places(rows: int, columns: int) -> Floats:
    """Half at the boundary. The rest is anywhere: it stands for targets that came in unseen."""
    boundary = np.ones((rows, columns))
    boundary[1:-1, 1:-1] = 0.0
    places: Floats = 0.5 * boundary / boundary.sum() + 0.5 / boundary.size
    return places


@kernel
def diffuse(weights: Floats, spare: Floats, variance: float) -> None:
    """A random walk with this variance on each axis. What crosses the boundary has left."""
    cells = len(weights)
    reach = math.ceil(math.sqrt(3.0 * variance))
    # The mass that moves goes evenly to the cells within reach.
    moved = variance * 3.0 / (reach * (reach + 1) * (2 * reach + 1))
    stays = 1.0 - 2 * reach * moved
    for row in range(cells):
        for column in range(cells):
            spare[row, column] = stays * weights[row, column]
        for shift in range(1, reach + 1):
            for column in range(cells - shift):
                spare[row, column] += moved * weights[row, at(column + shift)]
            for column in range(cells - shift):
                spare[row, at(column + shift)] += moved * weights[row, column]
    for row in range(cells):
        for column in range(cells):
            weights[row, column] = FLOOR
        for source in range(max(row - reach, 0), min(row + reach + 1, cells)):
            part = stays if source == row else moved
            for column in range(cells):
                weights[row, column] += part * spare[at(source), column]
    spare[:] = 0.0


@inlined
def _bell(values: Floats, mean: float, variance: float, start: int, stop: int) -> None:
    """A Gaussian at whole numbers. Each value's ratio to the last shrinks by a fixed factor."""
    value = math.exp((start - mean) ** 2 * (-0.5 / variance))
    ratio = math.exp((mean - start - 0.5) * (1.0 / variance))
    shrink = math.exp(-1.0 / variance)
    for index in range(start, stop):
        values[at(index)] = value
        value *= ratio
        ratio *= shrink


@kernel
def _update(
    weights: Floats,
    credits: Floats,
    gains: Floats,
    bell: Floats,
    positions: Floats,
    detections: Floats,
    stops: Ints,
    cell: float,
    sensor: tuple[float, float, float, float],
    static: bool,
) -> None:
    """w_i <- w_i (1 - pd + sum_z pd g(z|x_i) / eta_z) for the cells in view of each scan.

    eta_z = clutter + sum_j pd g(z|x_j) w_j. ``gains`` holds the sum over z, and is left all zero.
    """
    radius, detect, variance, clutter = sensor
    cells, tail = len(weights), TAIL * math.sqrt(variance)
    height = detect / (2.0 * math.pi * variance)
    for scan in range(len(stops)):
        x, y = positions[scan, 0] / cell - 0.5, positions[scan, 1] / cell - 0.5
        bottom, top = within(y, radius, cells)
        for detection in range(stops[scan - 1] if scan else 0, stops[scan]):
            zx, zy = x + detections[detection, 0] / cell, y + detections[detection, 1] / cell
            left, right = within(zx, tail, cells)
            low, high = within(zy, tail, cells)
            low, high = max(low, bottom), min(high, top)
            _bell(bell[0], zx, variance, left, right)
            _bell(bell[1], zy, variance, low, high)
            explained = 0.0
            for row in range(low, high):
                start, stop = chord(x, y, radius, row, cells)
                in_row = 0.0
                for column in range(max(start, left), min(stop, right)):
                    in_row += weights[at(row), at(column)] * bell[0, at(column)]
                explained += height * bell[1, at(row)] * in_row
            if explained == 0.0:
                continue
            eta = clutter + explained
            for row in range(low, high):
                start, stop = chord(x, y, radius, row, cells)
                gain = height / eta * bell[1, at(row)]
                for column in range(max(start, left), min(stop, right)):
                    gains[at(row), at(column)] += gain * bell[0, at(column)]
            if static:
                row, column = min(max(round(zy), 0), cells - 1), min(max(round(zx), 0), cells - 1)
                credits[row, column, 0] += explained / eta
                credits[row, column, 1] += explained / eta * zx
                credits[row, column, 2] += explained / eta * zy
        for row in range(bottom, top):
            start, stop = chord(x, y, radius, row, cells)
            for column in range(start, stop):
                here = at(row), at(column)
                weights[here] = max(weights[here] * (1.0 - detect + gains[here]), FLOOR)
                gains[here] = 0.0


@inlined
def _sums_around(credits: Floats, row: int, column: int, reach: int) -> tuple[float, float, float]:
    count = sum_x = sum_y = 0.0
    for near_row in range(max(row - reach, 0), min(row + reach + 1, len(credits))):
        for near_column in range(max(column - reach, 0), min(column + reach + 1, len(credits))):
            count += credits[at(near_row), at(near_column), 0]
            sum_x += credits[at(near_row), at(near_column), 1]
            sum_y += credits[at(near_row), at(near_column), 2]
    return count, sum_x, sum_y


@kernel
def _extract(
    weights: Floats, credits: Floats, threshold: float, reach: int, cell: float, peaks: Floats
) -> int:
    """Write the 3 by 3 local maxima above the threshold to ``peaks``, and count them.

    A static target's weight ends up in a single cell, so the centroid of the weights says no more
    than the grid does. The mean of the detections within ``reach`` cells does, and the centroid
    counts as one of them.
    """
    cells, found = len(weights), 0
    for row in range(cells):
        heavy = False
        for column in range(cells):
            heavy |= weights[row, column] > threshold
        for column in range(cells if heavy else 0):
            peak = weights[row, column]
            if peak <= threshold:
                continue
            beaten = False
            mass = mass_x = mass_y = 0.0
            for near_row in range(max(row - 1, 0), min(row + 2, cells)):
                for near_column in range(max(column - 1, 0), min(column + 2, cells)):
                    weight = weights[at(near_row), at(near_column)]
                    earlier = near_row * cells + near_column < row * cells + column
                    beaten |= (weight > peak) | ((weight == peak) & earlier)
                    mass += weight
                    mass_x += weight * near_column
                    mass_y += weight * near_row
            if not beaten:
                count, sum_x, sum_y = _sums_around(credits, row, column, reach)
                peaks[found, 0] = ((sum_x + mass_x / mass) / (count + 1.0) + 0.5) * cell
                peaks[found, 1] = ((sum_y + mass_y / mass) / (count + 1.0) + 0.5) * cell
                found += 1
    return found
