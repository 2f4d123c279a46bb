"""Lloyd's algorithm: go to the centroid of the territory, weighted by the map."""

import numpy as np

from dome_agents.search.strategies.base import Crew, Strategy, Survey, Territory, on_map, territory
from dome_agents.search.territory import sum_columns
from dome_bus.draws import Floats
from dome_bus.draws.compiled import at, inlined, kernel

RESOLVED = 1e-8
"""Running sums give a mass well if it is at least this share of them."""


class Lloyd(Strategy):
    def __init__(self, crew: Crew) -> None:
        super().__init__(crew)
        self._twice_summed = np.zeros_like(self.survey.below)

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        _centroids(self.survey, weights, self._twice_summed, self.goals)


@inlined
def _moments_by_column(own: Territory, twice_summed: Floats) -> tuple[float, float, float]:
    """The mass and its moments from running sums. The mass is 0 if rounding swamps it."""
    mass = moment_x = moment_y = scale = 0.0
    for column in range(own.first, own.stop):
        low, high = own.rows[at(column), 0], own.rows[at(column), 1]
        bottom, top = (at(low), at(column)), (at(high), at(column))
        under, upto = own.below[bottom], own.below[top]
        scale += upto
        mass += upto - under
        moment_x += column * (upto - under)
        # Summation by parts gives the sum of row times weight.
        moment_y += high * upto - low * under - (twice_summed[top] - twice_summed[bottom])
    return mass if mass > RESOLVED * scale else 0.0, moment_x, moment_y


@inlined
def moments_by_cell(own: Territory, weights: Floats) -> tuple[float, float, float]:
    mass = moment_x = moment_y = 0.0
    for column in range(own.first, own.stop):
        high = own.rows[at(column), 1]
        once = twice = 0.0
        for row in range(own.rows[at(column), 0], high):
            once += weights[at(row), at(column)]
            twice += once
        mass += once
        moment_x += column * once
        moment_y += high * once - twice
    return mass, moment_x, moment_y


@kernel
def _centroids(survey: Survey, weights: Floats, twice_summed: Floats, goals: Floats) -> None:
    """Tiny weights matter: they lead a robot with no target on to the ground seen least."""
    sum_columns(survey.below[1:], twice_summed)
    for k in range(len(goals)):
        own = territory(survey, k, 0)
        mass, moment_x, moment_y = _moments_by_column(own, twice_summed)
        if mass == 0.0:
            mass, moment_x, moment_y = moments_by_cell(own, weights)
        if mass > 0.0:
            goals[k, 0], goals[k, 1] = on_map(own, moment_x / mass, moment_y / mass)
        else:
            goals[k, 0], goals[k, 1] = own.x, own.y
