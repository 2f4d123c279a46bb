"""One step of a search, for robots that hold the same map.

A real robot is such a group of one. With perfect links the whole team is one group, and the batch
engine runs this same code once for all of it.
"""

import math

import numpy as np

from dome_agents.search.phd import Map
from dome_agents.search.strategies.base import Strategy
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, clamped, kernel
from dome_bus.settings.search import Search


class Group:
    """Each step is ``move``, ``observe``, ``plan``. Robots are holonomic points.

    A goal takes effect one step late, so ``next_positions`` is settled as soon as ``positions`` is.
    """

    def __init__(self, search: Search, dt: float, starts: Floats, strategy: Strategy) -> None:
        self.map = Map(search, dt)
        self.positions = self.next_positions = starts
        self._strategy = strategy
        self._goals: Floats | None = None
        self._motion = (search.cell_side, search.side, float(search.speed * dt))

    def move(self) -> None:
        self.positions = self.next_positions
        if self._goals is not None:
            self.next_positions = np.empty_like(self._goals)
            _advance(self.positions, self._goals, *self._motion, self.next_positions)

    def observe(self, taken_at: Floats, detections: Floats, stops: Ints) -> Floats:
        """Take in a step's scans, as :meth:`Map.update` does, and give the estimated targets."""
        self.map.predict()
        self.map.update(taken_at, detections, stops)
        return self.map.estimates()

    def plan(self, step: int, team_positions: Floats) -> None:
        """Pick goals, given where each robot of the team is thought to be; NaN if nowhere."""
        self._goals = self._strategy.plan(step, self.map.weights, team_positions)


@kernel
def _advance(
    positions: Floats, goals: Floats, cell: float, side: float, stride: float, moved: Floats
) -> None:
    """Go up to ``stride`` metres straight towards ``goals``, which are in cells."""
    for k in range(len(goals)):
        dx = clamped((goals[k, 0] + 0.5) * cell, 0.0, side) - positions[k, 0]
        dy = clamped((goals[k, 1] + 0.5) * cell, 0.0, side) - positions[k, 1]
        distance = math.sqrt(dx * dx + dy * dy)
        part = stride / distance if distance > stride else 1.0
        moved[k, 0], moved[k, 1] = positions[k, 0] + part * dx, positions[k, 1] + part * dy
