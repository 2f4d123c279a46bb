"""Artificial immune search: candidate goals are cloned, mutated, selected and suppressed."""

import numpy as np

from dome_agents.search.strategies.base import (
    Crew,
    Strategy,
    Survey,
    anywhere,
    around,
    territory,
    worth,
)
from dome_bus.draws import Floats
from dome_bus.draws.compiled import kernel

ANTIBODIES = 3
"""The best has two clones, the next one, and the last none."""
LEAST_MUTATION = 0.5
MOST_MUTATION = 2.0
"""In sensor radii, for the best antibody and for a worthless one."""
WEAK = 0.1
"""The last antibody gives way to a newcomer if it is worth less than this share of the best."""


class Immune(Strategy):
    def __init__(self, crew: Crew) -> None:
        super().__init__(crew)
        # For each antibody: x, y and worth.
        self._antibodies = np.full((len(crew.robots), ANTIBODIES, 3), np.nan)

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        _respond(self.survey, step, self._antibodies, self.goals)


@kernel
def _respond(survey: Survey, step: int, antibodies: Floats, goals: Floats) -> None:
    """The goal is the best antibody. Suppression keeps the others on peaks of their own."""
    for k in range(len(goals)):
        own, pool, draw = territory(survey, k, step), antibodies[k], 0
        for newest in range(ANTIBODIES):
            if np.isnan(pool[newest, 2]):
                pool[newest, 0], pool[newest, 1] = anywhere(own, draw)
                draw += 2
            pool[newest, 2] = worth(own, pool[newest, 0], pool[newest, 1])
            for rank in range(newest, 0, -1):
                if pool[rank, 2] > pool[rank - 1, 2]:
                    for field in range(3):
                        upper = pool[rank - 1, field]
                        pool[rank - 1, field], pool[rank, field] = pool[rank, field], upper
        best = pool[0, 2]
        for rank in range(ANTIBODIES):
            x, y, value = pool[rank, 0], pool[rank, 1], pool[rank, 2]
            affinity = value / best if best > 0.0 else 0.0
            reach = own.radius * (MOST_MUTATION - affinity * (MOST_MUTATION - LEAST_MUTATION))
            for _ in range(ANTIBODIES - 1 - rank):
                clone_x, clone_y = around(own, x, y, reach, draw)
                clone_value = worth(own, clone_x, clone_y)
                draw += 2
                if clone_value > pool[rank, 2]:
                    pool[rank, 0], pool[rank, 1], pool[rank, 2] = clone_x, clone_y, clone_value
        goals[k, 0], goals[k, 1] = pool[0, 0], pool[0, 1]
        if pool[-1, 2] <= WEAK * best:
            pool[-1, 2] = np.nan
        for rank in range(1, ANTIBODIES):
            for better in range(rank):
                dx, dy = pool[rank, 0] - pool[better, 0], pool[rank, 1] - pool[better, 1]
                if dx * dx + dy * dy < own.radius**2:
                    pool[rank, 2] = np.nan
