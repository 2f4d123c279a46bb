"""Simulated annealing: the goal takes Metropolis steps, cools, and reheats when it goes stale."""

import math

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
from dome_bus.draws.compiled import kernel, uniform

PROPOSALS = 3
"""Each step. The first jumps anywhere in the territory; the rest stay within a sensor radius."""
HOT = 1.0
COOLING = 0.8
COLD = 0.01
STALE = 1e-3
"""The goal reheats when it is worth less than this share of the best since it last did."""


class Annealing(Strategy):
    def __init__(self, crew: Crew) -> None:
        super().__init__(crew)
        self._temperatures = np.full(len(crew.robots), HOT)
        self._records = np.zeros(len(crew.robots))

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        _anneal(self.survey, step, self._temperatures, self._records, self.goals)


@kernel
def _anneal(
    survey: Survey, step: int, temperatures: Floats, records: Floats, goals: Floats
) -> None:
    """The energy is minus the logarithm of the worth, so temperatures suit a map of any scale."""
    for k in range(len(goals)):
        own = territory(survey, k, step)
        x, y = (goals[k, 0], goals[k, 1]) if records[k] else anywhere(own, 3 * PROPOSALS)
        value = worth(own, x, y)
        if value < STALE * records[k]:
            temperatures[k], records[k] = HOT, value
        for draw in range(0, 3 * PROPOSALS, 3):
            new_x, new_y = around(own, x, y, own.radius, draw) if draw else anywhere(own, draw)
            new_value = worth(own, new_x, new_y)
            chance = 1.0 - uniform(own.stream, draw + 2)
            # No temperature is above 1, so the first test settles most refusals cheaply.
            if new_value > value * chance and (
                new_value >= value
                or math.log(new_value / value) > temperatures[k] * math.log(chance)
            ):
                x, y, value = new_x, new_y, new_value
        temperatures[k] = max(temperatures[k] * COOLING, COLD)
        records[k] = max(records[k], value)
        goals[k, 0], goals[k, 1] = x, y
