"""Exploration inefficiency (EI, eq. 2): the share of the square that no robot has seen yet."""

from collections.abc import Sequence

import numpy as np

from dome_agents.search.disc import chord, within
from dome_agents.search.tracks.undetected import look
from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, kernel
from dome_bus.wire.news import scan_at
from dome_orchestrator.search.coverage import Coverage


class Exploration:
    """A cell of the map is explored once its centre has been in a field of view."""

    def __init__(self, plan: Plan) -> None:
        search = plan.scenario.search
        rows, columns = search.cells_inside
        self._unseen = self._cells = rows * columns
        self._cell, self._radius = search.cell_side, search.radius / search.cell_side
        self._coverage = None if plan.briefing(0).is_point else Coverage(plan)
        # For discs: 0 for an unseen cell, or a later column with none unseen on the way to it.
        self._seen = np.zeros((search.cells, search.cells), np.int64)
        self._is_unseen = np.zeros(self._seen.shape)
        self._is_unseen[:rows, :columns] = 1.0

    def after(self, robots: Sequence[int], poses: Floats) -> float:
        """EI, from 0 to 1, once these robots have scanned too. A point needs no heading."""
        if self._unseen and self._coverage:
            _clear(self._is_unseen, self._cell, self._coverage.scans(0, robots, poses))
            self._unseen = int(np.count_nonzero(self._is_unseen))
        elif self._unseen:
            self._unseen -= _look(self._seen, poses, self._cell, self._radius)
        return self._unseen / self._cells


@kernel
def _clear(is_unseen: Floats, cell: float, scans: Floats) -> None:
    start = 0
    while start < len(scans):
        scan = scan_at(scans, start)
        start += len(scan)
        look(is_unseen, cell, scan, 0.0)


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
