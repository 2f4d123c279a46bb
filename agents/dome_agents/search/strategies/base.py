"""What the strategies share: their view of a robot's territory, and the worth of a place in it.

Lengths are in cells, and cell i's centre is at i.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dome_agents.search.territory import Territories, sum_columns
from dome_bus.draws import Bits, Floats
from dome_bus.draws.compiled import Ints, at, branch, clamped, inlined, streams, uniform
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.search import Search

FAR = 4.0
"""A place this many sensor radii away is worth half as much, for the time it takes to get there."""
SCOUTING = 0.25
"""The share of random places that are drawn from the whole map, not from the territory."""
ELSEWHERE = 0.1
"""How much an unexplored cell counts, if it is in another robot's territory."""


class Crew(NamedTuple):
    """The robots that a strategy steers, out of a team of ``team``."""

    search: Search
    seed: int
    robots: Sequence[int]
    team: int
    dt: float = 1.0
    view: float = math.tau
    """The angle that their sensors cover."""
    separation: float = 0.0

    @classmethod
    def briefed(cls, briefings: Sequence[Briefing]) -> "Crew":
        first, robots = briefings[0], [each.robot for each in briefings]
        more = first.dt, first.sensor.view, first.control.min_separation
        return cls(first.search, first.seed, robots, first.robots, *more)


class Survey(NamedTuple):
    """The map and the territories, as the kernels take them."""

    below: Floats
    columns: Ints
    rows: Ints
    places: Floats
    streams: Bits
    radius: float


class Territory(NamedTuple):
    """One robot's part of a survey at one step."""

    below: Floats
    rows: Ints
    first: int
    stop: int
    x: float
    y: float
    stream: np.uint64
    radius: float


class Strategy(ABC):
    """Picks goals for some robots that hold the same map. No robot's goal depends on the rest's."""

    goes_by_need = False
    """Whether its map is what a look at each cell is worth, and not the targets expected there."""
    stand_off = 0.0
    """In metres: from how far a robot is to look at its goal."""

    def __init__(self, crew: Crew) -> None:
        search, seed, robots, team = crew.search, crew.seed, np.array(crew.robots), crew.team
        self._territories = areas = Territories(robots, team, search.cells, search.cell_side)
        self._below = np.zeros((search.cells + 1, search.cells))
        self.survey = Survey(
            self._below,
            areas.columns,
            areas.rows,
            areas.places,
            streams(seed, "search.strategy", robots),
            search.radius / search.cell_side,
        )
        self.goals = np.zeros((len(robots), 2))

    def plan(self, step: int, weights: Floats, positions: Floats) -> Floats:
        """The robots' goals, in cells, given the team's ``positions`` in metres."""
        self._territories.divide(positions)
        sum_columns(weights, self._below)
        self.pick(step, weights, positions)
        return self.goals

    @abstractmethod
    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        """Fill ``goals``. ``survey`` is up to date."""


@inlined
def territory(survey: Survey, k: int, step: int) -> Territory:
    return Territory(
        survey.below,
        survey.rows[k],
        survey.columns[k, 0],
        survey.columns[k, 1],
        survey.places[k, 0],
        survey.places[k, 1],
        branch(survey.streams[k], step),
        survey.radius,
    )


@inlined
def on_map(own: Territory, x: float, y: float) -> tuple[float, float]:
    return clamped(x, 0.0, len(own.rows) - 1.0), clamped(y, 0.0, len(own.rows) - 1.0)


@inlined
def worth(own: Territory, x: float, y: float) -> float:
    """The territory's mass in a square well within view of a place, discounted by the way there.

    Peaks in other territories count for nothing, which sends each robot to a different one.
    Unexplored ground there counts a little, or spare robots would idle, fenced in by busy ones.
    """
    half = max(int(0.5 * own.radius), 1)
    column, row = int(x + 0.5), int(y + 0.5)
    weight = own.below[at(row + 1), at(column)] - own.below[at(row), at(column)]
    mass = ELSEWHERE * weight if weight * len(own.rows) ** 2 < 2.0 else 0.0
    for near in range(max(column - half, own.first), min(column + half + 1, own.stop)):
        low = max(own.rows[at(near), 0], row - half)
        high = min(own.rows[at(near), 1], row + half + 1)
        mass += own.below[at(max(low, high)), at(near)] - own.below[at(low), at(near)]
    far = (FAR * own.radius) ** 2
    return mass * far / (far + (x - own.x) ** 2 + (y - own.y) ** 2)


@inlined
def anywhere(own: Territory, draw: int) -> tuple[float, float]:
    """A random place, most often in the territory, from draws ``draw`` and ``draw + 1``."""
    across, up = uniform(own.stream, draw), uniform(own.stream, draw + 1)
    if across < SCOUTING or own.first == own.stop:
        cells = len(own.rows)
        return on_map(own, across % SCOUTING / SCOUTING * cells - 0.5, up * cells - 0.5)
    x = own.first + (across - SCOUTING) / (1.0 - SCOUTING) * (own.stop - own.first)
    column = min(int(x), own.stop - 1)
    low, high = own.rows[at(column), 0], own.rows[at(column), 1]
    return on_map(own, x - 0.5, low + up * (high - low) - 0.5)


@inlined
def around(own: Territory, x: float, y: float, reach: float, draw: int) -> tuple[float, float]:
    """A random place within ``reach`` on each axis, from draws ``draw`` and ``draw + 1``."""
    return on_map(
        own,
        x + reach * (2.0 * uniform(own.stream, draw) - 1.0),
        y + reach * (2.0 * uniform(own.stream, draw + 1) - 1.0),
    )
