"""The targets not yet found: their expected number in each cell of the map."""

import math

import numpy as np

from dome_agents.search.disc import chord, within
from dome_agents.search.phd import birth_places, diffuse
from dome_agents.search.tracks.sight import is_cleared, sight_of
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Record, Records, at, clamped, inlined, kernel
from dome_bus.settings.search import Search
from dome_bus.wire.news import DETECTION, ORIGIN, RANGE, STEP, TILE, X, Y, scan_at

BEST_DETECTION = 0.95
"""The most that is assumed of any sensor, so that a few misses are never proof."""
_IN_A_DISC = 0.25
"""Targets expected within a sensor's range, on ground that nobody has seen."""

_FORGETTING = 0.2
"""The part of that which comes back in the least time in which the team could see all the ground.
So it goes over all of it again and again, and finds what a faulty robot said was not there."""
_STRAIGHT_FOR = 2.0
"""Sensor ranges. Over these a diffusion is to spread as fast as targets that go straight do."""
_EVERY = 4
"""Steps between two moves of the density, which are the costly part."""
_LONGEST_GAP = 50
"""Moves. After a pause, more would change little."""


class Undetected:
    """``weights[row, column]`` has y along the rows. Outside the region it is 0."""

    def __init__(self, search: Search, dt: float) -> None:
        cells, self._cell, reach = search.cells, search.cell_side, search.radius
        self.prior = _IN_A_DISC / (math.pi * reach * reach)
        """In a square metre."""
        self._inside = rows, columns = search.cells_inside
        self.weights, self._births, self._spare = np.zeros((3, cells, cells))
        self._unseen = self.prior * self._cell**2
        self.weights[:rows, :columns] = self._unseen
        seconds = _EVERY * dt
        self._sweeps = 2 * reach * search.speed * seconds / math.prod(search.size)
        """How much of the ground one robot could see in a move."""
        self._variance = 0.0
        if search.target_speed:
            births = birth_places(rows, columns) * search.birth_rate * seconds
            self._births[:rows, :columns] = births
            spreading = search.target_speed * seconds * _STRAIGHT_FOR * reach / 6
            self._variance = min(spreading / self._cell**2, cells * cells / 3)
        self._moves = 0
        self.block = math.ceil(reach / 2 / self._cell)
        """The cells along a side of a block, which is what a share has one number for."""
        self.settled = np.full([math.ceil(cells / (TILE * self.block))] * 2, -1)
        """By tile: it came from a teammate, with the scans up to this step in it."""

    def is_due(self, step: int) -> bool:
        return step // _EVERY > self._moves

    def predict(self, step: int, robots: int) -> None:
        """``robots`` is how many are at work."""
        remembered = math.exp(-_FORGETTING * self._sweeps * robots)
        due, self._moves = step // _EVERY - self._moves, step // _EVERY
        for _ in range(min(due, _LONGEST_GAP)):
            if self._variance:
                diffuse(self.weights, self._spare, self._variance)
                self.weights += self._births
            _forget(self.weights, *self._inside, self._unseen, remembered)

    def update(self, scans: Floats, team: Records) -> None:
        _update(self.weights, self._cell, self.settled, TILE * self.block, scans, team)


@kernel
def _forget(weights: Floats, rows: int, columns: int, unseen: float, remembered: float) -> None:
    for row in range(rows):
        for column in range(columns):
            weights[row, column] = remembered * weights[row, column] + (1.0 - remembered) * unseen
    weights[rows:] = 0.0
    weights[:, columns:] = 0.0


@inlined
def density_at(state: Record, weights: Floats, x: float, y: float) -> float:
    """In a square metre, at the nearest place of the region."""
    column = int(clamped(x, 0.0, state.width - 0.5 * state.cell) / state.cell)
    row = int(clamped(y, 0.0, state.height - 0.5 * state.cell) / state.cell)
    return float(max(weights[row, column] / state.cell**2, state.least_density))


@inlined
def look(weights: Floats, cell: float, scan: Floats, missed: float) -> None:
    """Multiply the cells that a scan covered by ``missed``."""
    sight, cells = sight_of(scan), len(weights)
    x, y, radius = scan[X] / cell - 0.5, scan[Y] / cell - 0.5, scan[RANGE] / cell
    is_disc = not sight.is_narrow and len(sight.shapes) == 0
    bottom, top = within(y, radius, cells)
    for row in range(bottom, top):
        start, stop = chord(x, y, radius, row, cells)
        for column in range(start, stop):
            if is_disc or is_cleared(sight, (column - x) * cell, (row - y) * cell):
                weights[at(row), at(column)] *= missed


@kernel
def _update(
    weights: Floats, cell: float, settled: Ints, tile: int, scans: Floats, team: Records
) -> None:
    start, last = 0, len(weights) - 1.0
    while start < len(scans):
        scan = scan_at(scans, start)
        start += len(scan)
        row, column = clamped(scan[Y] / cell, 0.0, last), clamped(scan[X] / cell, 0.0, last)
        is_news = scan[STEP] > settled[int(row) // tile, int(column) // tile]
        if is_news and team[int(scan[ORIGIN])].has_say:
            look(weights, cell, scan, 1.0 - min(scan[DETECTION], BEST_DETECTION))
