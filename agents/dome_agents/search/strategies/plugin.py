"""Users' own strategies: plain classes for one robot, with a method ``goal(view) -> (x, y)``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dome_agents.plugins import Guard
from dome_agents.search.strategies.base import Crew, Strategy
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints
from dome_bus.settings.briefing import Briefing


@dataclass(frozen=True)
class View:
    """What a robot knows when it picks its goal. Lengths are in metres, and nothing is writable."""

    step: int
    robot: int
    team: Floats
    """Where each robot was last heard to be, by index. NaN for one that has gone silent."""
    weights: Floats
    """The map: the expected number of targets in each cell."""
    x: Floats
    y: Floats
    """The centres of the cells, in the shape of the map."""
    _columns: Ints
    _rows: Ints

    @property
    def position(self) -> Floats:
        position: Floats = self.team[self.robot]
        return position

    @property
    def territory(self) -> NDArray[np.bool_]:
        """Which cells are nearer to this robot than to any other in ``team``."""
        inside, columns = np.zeros(self.weights.shape, bool), slice(*self._columns)
        row = np.arange(len(inside))[:, None]
        inside[:, columns] = (self._rows[columns, 0] <= row) & (row < self._rows[columns, 1])
        return inside


class _Guarded(Guard):
    role = "search strategy"

    def goal(self, view: View) -> Any:
        return self.attempt(lambda: self.vector(self.inner.goal(view)))


class PluggedIn(Strategy):
    def __init__(self, briefings: Sequence[Briefing], found: type[Any]) -> None:
        super().__init__(Crew.briefed(briefings))
        search = briefings[0].search
        self._cell, self._corner = search.cell_side, np.array(search.corner)
        centres = (np.arange(search.cells) + 0.5) * self._cell
        self._centres = np.meshgrid(*(centres + start for start in search.corner))
        self._members = [
            (briefing.robot, _Guarded(search.method, found, briefing, search.options))
            for briefing in briefings
        ]

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        # Robots of a group share these arrays, so one that wrote to them would change the others.
        team, weights, x, y = map(_read_only, (positions + self._corner, weights, *self._centres))
        for k, (robot, member) in enumerate(self._members):
            territory = self.survey.columns[k], self.survey.rows[k]
            self.goals[k] = member.goal(View(step, robot, team, weights, x, y, *territory))
        self.goals[:] = (self.goals - self._corner) / self._cell - 0.5


def _read_only(array: Floats) -> Floats:
    return np.broadcast_to(array, array.shape)
