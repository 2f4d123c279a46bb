"""Patrol: go to the block of the map that is worth the most for the way there.

A block is as wide as a robot's view, so going from one to the next mows the ground in lanes. The
map holds both unseen ground and tracks that have grown uncertain. Blocks in a robot's own
territory come first, which shares out the work, and hands on that of a robot that falls silent.
At the start, each robot goes to a station of its own, or the team would block its own way.
"""

import math

import numpy as np

from dome_agents.search.strategies.base import Crew, Strategy, Survey, Territory, territory
from dome_agents.search.strategies.lloyd import moments_by_cell
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, Record, Records, at, clamped, inlined, kernel, uniform
from dome_bus.settings.start import start_grid

_LANE = 1.7
"""A block's side, in sensor ranges. Lanes overlap a little, as the edge of a view is brief."""
_ELSEWHERE = 0.15
"""How much a block counts in another robot's territory."""
_ATTENDED = 0.02
"""And how much of that is left, if a robot has the block within range already."""
_SETTING_OFF = 1.0
"""In blocks: what is added to every way, so that crumbs close by do not hold a robot."""
_STRAIGHT_ON = 0.2
"""How much more a block straight ahead is worth, and less one behind."""
_LOYALTY = 1.3
"""How much more the block is worth that a robot is already heading for."""
_NEARBY = 2
"""In blocks: how far a robot looks for a better one in every step."""
_SURVEY_EVERY = 8
"""Steps between its looks at all the others. On a large map they are rarer, to cost no more."""
_PATIENCE = 40.0
"""Seconds without getting nearer, after which a block counts as out of reach."""
_MOST_SHUNNED = 32

_BLOCK = np.dtype([("x", float), ("y", float), ("mass", float), ("to_strangers", float)])
"""Its middle, its worth, and how much of that counts outside a robot's own territory."""
_ERRAND = np.dtype(
    [
        ("station", float, 2),
        ("deadline", float),  # The step until which it heads there.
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
        self._blocks = np.zeros((len(self._row_edges) - 1, len(self._column_edges) - 1), _BLOCK)
        self._blocks["x"] = (self._column_edges[1:] + self._column_edges[:-1] - 1) / 2
        self._blocks["y"] = (self._row_edges[1:, None] + self._row_edges[:-1, None] - 1) / 2
        self._cell = crew.search.cell_side
        self._errands = np.zeros(len(crew.robots), _ERRAND)
        self._errands["shunned"] = -1
        self._errands["station"], self._errands["deadline"] = _stations(crew)
        self._patience = math.ceil(_PATIENCE / crew.dt)

    def pick(self, step: int, weights: Floats, positions: Floats) -> None:
        _patrol(
            self.survey, step, weights, positions, self._cell, self._row_edges, self._column_edges,
            self._blocks, self._errands, self._patience, self.goals,
        )  # fmt: skip


def _stations(crew: Crew) -> tuple[Floats, Floats]:
    """The start grid stretched over the ground, and the steps that are enough to get there."""
    search, robots = crew.search, np.array(crew.robots)
    grid = start_grid(search, crew.team, crew.separation, crew.dt)
    rows, columns = np.divmod(robots, grid.columns)
    in_row = np.minimum(crew.team - rows * grid.columns, grid.columns)
    places = np.column_stack([(columns + 0.5) / in_row, (rows + 0.5) / grid.rows]) * search.size
    ways = np.hypot(places[:, 0] - search.size[0] / 2, places[:, 1])
    return places / search.cell_side - 0.5, ways / (search.speed * crew.dt + 1e-30)


@inlined
def _sum_blocks(below: Floats, row_edges: Ints, column_edges: Ints, blocks: Records) -> None:
    for row in range(blocks.shape[0]):
        bottom, top = below[row_edges[row]], below[row_edges[row + 1]]
        for column in range(blocks.shape[1]):
            mass = 0.0
            for cell in range(column_edges[column], column_edges[column + 1]):
                mass += top[at(cell)] - bottom[at(cell)]
            blocks[row, column].mass, blocks[row, column].to_strangers = mass, _ELSEWHERE


@inlined
def _around(edges: Ints, place: float, reach: int) -> tuple[int, int]:
    """The start and stop of the blocks along one axis that are within so many of a place."""
    count = len(edges) - 1
    own = int(clamped(place / edges[-1], 0.0, 1.0) * count)
    return max(own - reach, 0), min(own + reach + 1, count)


@inlined
def _mark_attended(
    x: float, y: float, radius: float, row_edges: Ints, column_edges: Ints, blocks: Records
) -> None:
    reach = int(radius * blocks.shape[1] / column_edges[-1]) + 1
    (bottom, top), (left, right) = _around(row_edges, y, reach), _around(column_edges, x, reach)
    for row in range(bottom, top):
        for block in blocks[row, left:right]:
            if (block.x - x) ** 2 + (block.y - y) ** 2 < radius**2:
                block.to_strangers = _ELSEWHERE * _ATTENDED


@inlined
def _is_shunned(errand: Record, block: int) -> bool:
    is_shunned = False
    for index in range(min(errand.given_up, _MOST_SHUNNED)):
        is_shunned |= errand.shunned[index] == block
    return is_shunned


@inlined
def _is_own(own: Territory, block: Record) -> bool:
    column, row = int(block.x + 0.5), int(block.y + 0.5)
    return bool(own.first <= column < own.stop and own.rows[column, 0] <= row < own.rows[column, 1])


@inlined
def _worth(own: Territory, errand: Record, block: Record, side: float) -> float:
    is_own = _is_own(own, block)
    dx, dy, came_x, came_y = block.x - own.x, block.y - own.y, own.x - errand.x, own.y - errand.y
    way = math.sqrt(dx * dx + dy * dy)
    ahead = (dx * came_x + dy * came_y) / (way * math.sqrt(came_x**2 + came_y**2) + 1e-9)
    mass = block.mass * (1.0 + _STRAIGHT_ON * ahead) * (1.0 if is_own else block.to_strangers)
    return float(mass / (way + _SETTING_OFF * side))


@inlined
def _best_block(
    own: Territory, errand: Record, row_edges: Ints, column_edges: Ints, blocks: Records, reach: int
) -> int:
    columns, best = blocks.shape[1], errand.block
    side = column_edges[-1] / columns
    most = _LOYALTY * _worth(own, errand, blocks[best // columns, best % columns], side)
    most *= not _is_shunned(errand, best)
    bottom, top = _around(row_edges, own.y, reach)
    left, right = _around(column_edges, own.x, reach)
    for row in range(bottom, top):
        for column in range(left, right):
            block = blocks[row, column]
            # Most blocks are ruled out by a bound that needs no square root.
            least_way = max(abs(block.x - own.x), abs(block.y - own.y)) + _SETTING_OFF * side
            if block.mass * (1.0 + _STRAIGHT_ON) > most * least_way:
                worth = _worth(own, errand, block, side)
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
def _note_progress(errand: Record, way: float, radius: float, patience: int) -> None:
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
    team: Floats,
    cell: float,
    row_edges: Ints,
    column_edges: Ints,
    blocks: Records,
    errands: Records,
    patience: int,
    goals: Floats,
) -> None:
    _sum_blocks(survey.below, row_edges, column_edges, blocks)
    for position in team:
        x, y = position[0] / cell - 0.5, position[1] / cell - 0.5
        _mark_attended(x, y, survey.radius, row_edges, column_edges, blocks)
    for k in range(len(goals)):
        own, errand = territory(survey, k, step), errands[k]
        station = errand.station
        if (station[0] - own.x) ** 2 + (station[1] - own.y) ** 2 < own.radius**2:
            errand.deadline = 0.0
        if step < errand.deadline:
            goals[k, 0], goals[k, 1] = station[0], station[1]
            continue
        surveys = step == 0 or uniform(own.stream, 0) * max(_SURVEY_EVERY, blocks.size / 25) < 1.0
        reach = max(blocks.shape) if surveys else _NEARBY
        block = _best_block(own, errand, row_edges, column_edges, blocks, reach)
        if block != errand.block or step == 0:
            errand.block, errand.nearest, errand.stalled = block, math.inf, 0
        row, column = block // blocks.shape[1], block % blocks.shape[1]
        bottom, top = row_edges[row], row_edges[row + 1]
        x, y = _centroid(weights, bottom, top, column_edges[column], column_edges[column + 1])
        if blocks[row, column].to_strangers < _ELSEWHERE and not _is_own(own, blocks[row, column]):
            # With nothing left for it, it keeps to its territory, out of the others' way.
            mass, x, y = moments_by_cell(own, weights)
            x, y = (x / mass, y / mass) if mass > 0.0 else (own.x, own.y)
        _note_progress(errand, math.sqrt((x - own.x) ** 2 + (y - own.y) ** 2), own.radius, patience)
        goals[k, 0], goals[k, 1], errand.x, errand.y = x, y, own.x, own.y
