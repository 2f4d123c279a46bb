"""One step of a search, for robots that hold the same map.

A real robot is such a group of one. With perfect links the whole team is one group, and the batch
engine runs this same code once for all of it.
"""

from collections.abc import Callable

import numpy as np

from dome_agents.search.motion import advance, start_positions
from dome_agents.search.phd import Map
from dome_agents.search.strategies.base import Strategy
from dome_bus.draws import Floats
from dome_bus.kernels import Ints
from dome_bus.settings.search import Search

MakeStrategy = Callable[[Search, int, Ints, int], Strategy]


class Searchers:
    """``positions`` is where the robots are now, and ``next_positions`` where they will be next.

    That is settled already, because a goal takes effect one step late.
    """

    def __init__(
        self, search: Search, seed: int, dt: float, robots: Ints, team: int, strategy: MakeStrategy
    ) -> None:
        self.map = Map(search, dt)
        self.positions = start_positions(search, seed, robots)
        self.next_positions = self.positions.copy()
        self._strategy = strategy(search, seed, robots, team)
        self._motion = (search.cell_side, search.side, search.speed * dt)

    def observe(self, taken_at: Floats, detections: Floats, stops: Ints) -> Floats:
        """Take in a step's scans, as :meth:`Map.update` does, and give the estimated targets."""
        self.map.predict()
        self.map.update(taken_at, detections, stops)
        return self.map.estimates()

    def move(self, step: int, team_positions: Floats) -> None:
        """Pick goals, given where each robot of the team is thought to be, and end the step."""
        goals = self._strategy.plan(step, self.map.weights, team_positions)
        self.positions, self.next_positions = self.next_positions, np.empty_like(goals)
        advance(self.positions, goals, *self._motion, self.next_positions)
