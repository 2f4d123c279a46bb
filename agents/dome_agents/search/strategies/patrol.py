"""Patrol: go to the block of the map that is worth the most for the way there.

A block is as wide as a robot's view, so going from one to the next mows the ground in lanes. The
map holds both unseen ground and tracks that have grown uncertain. Blocks in a robot's own
territory come first, which shares out the work, and hands on that of a robot that falls silent.
"""

import math
import os
from typing import Any

import numpy as np

from dome_agents.search.strategies.base import Crew, Strategy, Survey, Territory, territory
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, at, inlined, kernel, uniform

P = lambda n, d: float(os.environ.get(n, d))
_LANE = P("LANE", 1.8)
"""A block's side, in sensor ranges. Lanes overlap a little, as the edge of a view is brief."""
_ELSEWHERE = P("ELSE", 0.15)
"""How much a block counts in another robot's territory."""
_SETTING_OFF = P("OFF", 1.0)
"""In blocks: what is added to every way, so that crumbs close by do not hold a robot."""
_STRAIGHT_ON = P("STR", 0.2)
"""How much more a block straight ahead is worth, and less one behind."""
_LOYALTY = P("LOY", 1.3)
"""How much more the block is worth that a robot is already heading for."""
_NEARBY = 2
"""In blocks: how far a robot looks for a better one in every step."""
_SURVEY_EVERY = 8
"""Steps between its looks at all the others."""
_PATIENCE = 40.0
"""Seconds without getting nearer, after which a block counts as out of reach."""
_MOST_SHUNNED = 32

_ERRAND = np.dtype(
    [
        ("block", np.int64),
        ("nearest", float),  # The least distance to it so far.
        ("stalled", np.int64),  # Steps since.
        ("x", float),  # Where the robot was in the last step.
        ("y", float),
        ("shunned", np.int64, _MOST_SHUNNED),
        ("given_up", np.int64),
    ]
)


class Patrol(Strategy):
    goes_by_need = True

    def __init__(self, crew: Crew) -> None:
        super().__init__(crew)
        radius, half_angle = self.survey.radius, min(crew.view, math.pi) / 2
        if crew.view < 1.5 * math.pi:
            # The widest circle that fits in the view.
            self.stand_off = crew.search.radius / (1 + math.sin(half_angle))
            radius *= max(math.sin(half_angle) / (1 + math.sin(half_angle)), 0.25)
        self._row_edges, self._column_edges = (
            np.linspace(0, cells, min(math.ceil(cells / (_LANE * radius)), cells) + 1)
            .round()
            .astype(np.int64)
            for cells in crew.search.cells_inside
        )
        self._masses = np.zeros((len(self._row_edges) - 1, len(self._column_edges) - 1))
        self._errands = np.zeros(len(crew.robots), _ERRAND)
        self._errands["shunned"] = -1
        self._patience = math.ceil(_PATIENCE / crew.dt)

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        edges = self._row_edges, self._column_edges
        _patrol(
            self.survey, step, weights, *edges, self._masses, self._errands, self._patience,
            self.goals,
        )  # fmt: skip


@inlined
def _sum_blocks(below: Floats, row_edges: Ints, column_edges: Ints, masses: Floats) -> None:
    for row in range(masses.shape[0]):
        bottom, top = below[row_edges[row]], below[row_edges[row + 1]]
        for column in range(masses.shape[1]):
            mass = 0.0
            for cell in range(column_edges[column], column_edges[column + 1]):
                mass += top[at(cell)] - bottom[at(cell)]
            masses[row, column] = mass


@inlined
def _is_shunned(errand: Any, block: int) -> bool:
    is_shunned = False
    for index in range(min(errand.given_up, _MOST_SHUNNED)):
        is_shunned |= errand.shunned[index] == block
    return is_shunned


@inlined
def _worth(own: Territory, errand: Any, mass: float, x: float, y: float, side: float) -> float:
    column, row = int(x + 0.5), int(y + 0.5)
    is_own = own.first <= column < own.stop and own.rows[column, 0] <= row < own.rows[column, 1]
    dx, dy, came_x, came_y = x - own.x, y - own.y, own.x - errand.x, own.y - errand.y
    way = math.sqrt(dx * dx + dy * dy)
    ahead = (dx * came_x + dy * came_y) / (way * math.sqrt(came_x**2 + came_y**2) + 1e-9)
    mass *= (1.0 + _STRAIGHT_ON * ahead) * (1.0 if is_own else _ELSEWHERE)
    return float(mass / (way + _SETTING_OFF * side))


@inlined
def _best_block(
    own: Territory, errand: Any, row_edges: Ints, column_edges: Ints, masses: Floats, reach: int
) -> int:
    rows, columns = masses.shape
    side = column_edges[-1] / columns
    own_row = int(min(max(own.y / row_edges[-1], 0.0), 1.0) * rows)
    own_column = int(min(max(own.x / side, 0.0), columns))
    best = errand.block
    row, column = best // columns, best % columns
    y = 0.5 * (row_edges[row] + row_edges[row + 1] - 1)
    x = 0.5 * (column_edges[column] + column_edges[column + 1] - 1)
    most = _LOYALTY * _worth(own, errand, masses[row, column], x, y, side)
    most *= not _is_shunned(errand, best)
    for row in range(max(own_row - reach, 0), min(own_row + reach + 1, rows)):
        y = 0.5 * (row_edges[row] + row_edges[row + 1] - 1)
        for column in range(max(own_column - reach, 0), min(own_column + reach + 1, columns)):
            x = 0.5 * (column_edges[column] + column_edges[column + 1] - 1)
            way = max(abs(x - own.x), abs(y - own.y)) + _SETTING_OFF * side
            if masses[row, column] * (1.0 + _STRAIGHT_ON) <= most * way:
                continue
            worth = _worth(own, errand, masses[row, column], x, y, side)
            if worth > most and not _is_shunned(errand, row * columns + column):
                best, most = row * columns + column, worth
    return int(best)


@inlined
def _centroid(weights: Floats, bottom: int, top: int, left: int, right: int) -> tuple[float, float]:
    """Of the block's cells; of an empty block, its middle."""
    mass, x, y = 1e-300, 0.5e-300 * (left + right - 1), 0.5e-300 * (bottom + top - 1)
    for row in range(bottom, top):
        for column in range(left, right):
            weight = weights[at(row), at(column)]
            mass, x, y = mass + weight, x + weight * column, y + weight * row
    return x / mass, y / mass


@inlined
def _note_progress(errand: Any, way: float, radius: float, patience: int) -> None:
    errand.stalled += 1
    if way < max(errand.nearest - 0.2 * radius, 0.8 * radius):
        errand.nearest, errand.stalled = way, 0
    elif errand.stalled > patience:
        errand.shunned[errand.given_up % _MOST_SHUNNED] = errand.block
        errand.given_up, errand.stalled = errand.given_up + 1, 0


@kernel
def _patrol(
    survey: Survey,
    step: int,
    weights: Floats,
    row_edges: Ints,
    column_edges: Ints,
    masses: Floats,
    errands: Any,
    patience: int,
    goals: Floats,
) -> None:
    _sum_blocks(survey.below, row_edges, column_edges, masses)
    for k in range(len(goals)):
        own, errand = territory(survey, k, step), errands[k]
        surveys = step == 0 or uniform(own.stream, 0) * _SURVEY_EVERY < 1.0
        reach = max(masses.shape) if surveys else _NEARBY
        block = _best_block(own, errand, row_edges, column_edges, masses, reach)
        if block != errand.block or step == 0:
            errand.block, errand.nearest, errand.stalled = block, math.inf, 0
        row, column = block // masses.shape[1], block % masses.shape[1]
        bottom, top = row_edges[row], row_edges[row + 1]
        x, y = _centroid(weights, bottom, top, column_edges[column], column_edges[column + 1])
        _note_progress(errand, math.sqrt((x - own.x) ** 2 + (y - own.y) ** 2), own.radius, patience)
        goals[k, 0], goals[k, 1], errand.x, errand.y = x, y, own.x, own.y
