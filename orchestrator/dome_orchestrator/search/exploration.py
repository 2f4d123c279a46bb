"""Exploration inefficiency (EI, eq. 2): the share of the square that no robot has seen yet."""

import numpy as np

from dome_agents.search.disc import chord, within
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, kernel
from dome_bus.settings.search import Search


class Exploration:
    """A cell of the map is explored once its centre has been in a field of view."""

    def __init__(self, search: Search) -> None:
        # 0 for an unseen cell; otherwise a later column, with none unseen on the way to it.
        self._seen = np.zeros((search.cells, search.cells), np.int64)
        self._unseen = self._seen.size
        self._cell, self._radius = search.cell_side, search.radius / search.cell_side

    def after(self, positions: Floats) -> float:
        """EI, from 0 to 1, once robots have scanned at these positions too."""
        if self._unseen:
            self._unseen -= _look(self._seen, positions, self._cell, self._radius)
        return self._unseen / self._seen.size


@kernel
def _look(seen: Ints, positions: Floats, cell: float, radius: float) -> int:
    cells, new = len(seen), 0
    for robot in range(len(positions)):
        x, y = positions[robot, 0] / cell - 0.5, positions[robot, 1] / cell - 0.5
        bottom, top = within(y, radius, cells)
        for row in range(bottom, top):
            column, stop = chord(x, y, radius, row, cells)
            while column < stop:
                skip_to = seen[at(row), at(column)]
                new += skip_to == 0
                seen[at(row), at(column)] = max(skip_to, stop)
                column = max(skip_to, column + 1)
    return new
