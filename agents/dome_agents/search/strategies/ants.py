"""Ant colony: ants land where the map has mass, and shun the trail of the robot's past goals."""

import numpy as np

from dome_agents.search.strategies.base import (
    Crew,
    Strategy,
    Survey,
    Territory,
    on_map,
    territory,
    worth,
)
from dome_bus.draws import Floats
from dome_bus.draws.compiled import at, inlined, kernel, uniform

ANTS = 4
MARKS = 8
"""The length of the trail."""
EVAPORATION = 0.05
"""The share of a mark that goes each step."""
AVERSION = 10.0
STALE = 0.1
"""A goal is given up on the way when its worth falls to this share of what it was."""


class AntColony(Strategy):
    def __init__(self, crew: Crew) -> None:
        super().__init__(crew)
        # For each mark: x, y and strength.
        self._trails = np.zeros((len(crew.robots), MARKS, 3))
        self._promises = np.zeros(len(crew.robots))
        self._running = np.empty(self.survey.below.shape[1])

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        _forage(self.survey, step, self._trails, self._promises, self._running, self.goals)


@inlined
def _sum_across(own: Territory, running: Floats) -> float:
    """Fill ``running`` with the territory's mass up to each column, and give the whole."""
    mass = 0.0
    for column in range(own.first, own.stop):
        low, high = own.rows[at(column), 0], own.rows[at(column), 1]
        mass += own.below[at(max(low, high)), at(column)] - own.below[at(low), at(column)]
        running[at(column)] = mass
    return mass


@inlined
def _land(own: Territory, running: Floats, mass: float) -> tuple[float, float]:
    """The cell at which the territory's running mass passes ``mass``."""
    column = own.first
    for passed in range(own.first, own.stop - 1):
        column += running[at(passed)] <= mass
    row, high = own.rows[at(column), 0], own.rows[at(column), 1]
    level = own.below[at(high), at(column)] - (running[at(column)] - mass)
    for passed in range(row + 1, high):
        row += own.below[at(passed), at(column)] <= level
    return on_map(own, float(column), float(row))


@inlined
def _scent(trail: Floats, x: float, y: float, radius: float) -> float:
    scent = 0.0
    for mark in range(MARKS):
        near = (trail[mark, 0] - x) ** 2 + (trail[mark, 1] - y) ** 2 < radius * radius
        scent += near * trail[mark, 2]
    return scent


@kernel
def _forage(
    survey: Survey, step: int, trails: Floats, promises: Floats, running: Floats, goals: Floats
) -> None:
    """A robot keeps its goal until it is there, marks the place, and sends the ants out again."""
    for k in range(len(goals)):
        own, trail, goal = territory(survey, k, step), trails[k], goals[k]
        faintest = 0
        for mark in range(MARKS):
            trail[mark, 2] = trail[mark, 2] * (1.0 - EVAPORATION) if trail[mark, 2] > 1e-6 else 0.0
            faintest = mark if trail[mark, 2] < trail[faintest, 2] else faintest
        if promises[k]:
            if (goal[0] - own.x) ** 2 + (goal[1] - own.y) ** 2 < (0.5 * own.radius) ** 2:
                trail[faintest, 0], trail[faintest, 1], trail[faintest, 2] = goal[0], goal[1], 1.0
            elif worth(own, goal[0], goal[1]) > STALE * promises[k]:
                continue
        goal[0], goal[1], promises[k] = own.x, own.y, 0.0
        mass, best = _sum_across(own, running), 0.0
        for ant in range(ANTS if mass > 0.0 else 0):
            x, y = _land(own, running, mass * uniform(own.stream, ant))
            value = worth(own, x, y)
            appeal = value / (1.0 + AVERSION * _scent(trail, x, y, own.radius))
            if appeal > best:
                goal[0], goal[1], promises[k], best = x, y, value, appeal
