"""Upright pillars and walls, of any height. They block the robots' view and their way."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_broker.plan import Plan
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.draws import Draws, Floats
from dome_bus.settings.sensors import OBSTACLE_GAP, ObstacleSettings
from dome_bus.settings.tracking import LONGEST_BRAKING, SURROUND
from dome_bus.shapes import Shape
from dome_bus.wire.tick import FAR_AWAY, MOST_OBSTACLES_NEAR

MOST_OBSTACLES = 1_000_000
_FOREST = 6.0
"""In S: how far from the target's path there are random pillars."""
_CLEARING = 0.2
"""In S: the room that those leave round the target's path and the robots' start."""
_SLACK = 2.0
"""In S: how far things may move before the obstacles near them are looked up again."""


def _cell_size(plan: Plan) -> float:
    settings = plan.scenario.obstacles
    return settings.radius * math.sqrt(math.pi / settings.cover)


def pillars_to_expect(plan: Plan) -> float:
    """About the most random ones in a run."""
    scenario = plan.scenario
    if not scenario.obstacles.cover:
        return 0.0
    length = (scenario.steps * scenario.dt + 2 * _FOREST) * plan.scale
    return length * 2 * _FOREST * plan.scale / _cell_size(plan) ** 2


def sensing_range(plan: Plan, speed: float) -> float:
    """How near an obstacle must be for a robot with this top speed to care."""
    control = plan.scenario.control
    stops_at_once = control.body in ("holonomic", "unicycle")
    seconds = plan.scenario.dt + LONGEST_BRAKING * (not stops_at_once)
    # Its speed is bounded along each axis, and the collision filter starts to slow it early.
    reach = 2 * speed * seconds + control.min_separation + OBSTACLE_GAP * plan.scale
    return max(reach, control.stand_off * (control.law == SURROUND))


def shapes_of(plan: Plan, seed: int, path: Floats) -> Floats:
    """Rows of x1, y1, x2, y2 and a radius. ``path`` has the target's level positions."""
    settings, pillars = plan.scenario.obstacles, np.empty((0, 3))
    if settings.cover:
        places = np.concatenate([path[np.isfinite(path[:, 0])], start_poses(plan, seed)[:, :2]])
        pillars = forest(plan, seed, places, places, _FOREST * plan.scale)
    return shapes_with(settings, pillars)


def shapes_with(settings: ObstacleSettings, pillars: Floats) -> Floats:
    """Those that the scenario lists, and these."""
    pillars = np.concatenate([np.reshape(settings.pillars, (-1, 3)), pillars])
    walls = np.reshape(settings.walls, (-1, 4))
    return np.concatenate([pillars[:, [0, 1, 0, 1, 2]], np.pad(walls, ((0, 0), (0, 1)))])


def forest(plan: Plan, seed: int, places: Floats, ground: Floats, reach: float) -> Floats:
    """One pillar in each cell of a grid within ``reach`` of ``ground``, but none at ``places``."""
    size, radius, origin = _cell_size(plan), plan.scenario.obstacles.radius, places[0]
    # The margin leaves a way between any two.
    clear, margin = radius + _CLEARING * plan.scale, 1.25 * radius

    def cells_of(points: Floats) -> Any:
        columns, rows = np.floor((points - origin) / size).astype(np.int64).T + (1 << 30)
        return columns << 32 | rows

    def around(cells: Any, reach: float) -> Any:
        steps = np.arange(-math.ceil(reach / size), math.ceil(reach / size) + 1)
        return cells[:, None] + ((steps[:, None] << 32) + steps).ravel()

    def centres(cells: Any) -> Floats:
        corners = np.stack([cells >> 32, cells & 0xFFFFFFFF], axis=-1) - (1 << 30)
        within = Draws(seed, "pillars", cells[..., None]).uniform(np.arange(2))
        found: Floats = origin + corners * size + margin + within * (size - 2 * margin)
        return found

    cells = np.unique(around(np.unique(cells_of(ground)), reach))
    beside = around(cells_of(places), clear)
    in_the_way = np.linalg.norm(centres(beside) - places[:, None], axis=-1) < clear
    kept = centres(np.setdiff1d(cells, beside[in_the_way]))
    return np.column_stack([kept, np.full(len(kept), radius)])


class Obstacles:
    """For a stack of runs. Poses have the axes (number, robot, run)."""

    def __init__(self, plan: Plan, shapes: Sequence[Floats], sensing_range: float) -> None:
        """With each run's ``shapes``."""
        self._runs = np.repeat(np.arange(len(shapes)), list(map(len, shapes)))
        x1, y1, x2, y2, radii = self._shapes = np.concatenate(shapes).T
        self._centres = np.array([x1 + x2, y1 + y2]) / 2
        self._sizes = np.hypot(x2 - x1, y2 - y1) / 2 + radii
        self._has_walls = bool(plan.scenario.obstacles.walls)
        self._slack, self._range = _SLACK * plan.scale, sensing_range
        self._caches: dict[str, tuple[Floats, Floats, Any]] = {}

    @classmethod
    def along(cls, plan: Plan, seeds: Any, path: Floats) -> "Obstacles":
        """``path`` is the target's, with the axes (step, axis, 1, run)."""
        shapes = [
            shapes_of(plan, seed, path[:, :2, 0, run % path.shape[-1]])
            for run, seed in enumerate(seeds.tolist())
        ]
        return cls(plan, shapes, sensing_range(plan, plan.scenario.control.max_speed))

    def hide(self, target: Floats, poses: Floats, asked: Any) -> Any:
        """Whether an obstacle is between each robot and the target, for the robots ``asked``."""
        target = np.broadcast_to(target[:2, 0], (2, poses.shape[-1]))
        reach = (np.hypot(*(poses[:2] - target[:, None])) * asked).max(axis=0)
        near = self._near("sight", target, reach)
        runs = self._runs[near]
        is_blocked = self._block(self._shapes[:, near], poses[:2, :, runs], target[:, runs])
        robots, pairs = np.nonzero(is_blocked)
        hidden = np.zeros(poses.shape[1:], bool)
        hidden[robots, runs[pairs]] = True
        return hidden

    def are_between(self, starts: Floats, ends: Floats) -> Any:
        """For each pair of points in a single run. Both have the axes (axis, pair)."""
        return self._block(self._shapes, starts[..., None], ends[..., None]).any(axis=-1)

    def _block(self, shapes: Floats, starts: Floats, ends: Floats) -> Any:
        (x1, y1, x2, y2, radii), (from_x, from_y), (x, y) = shapes, starts, ends
        sight = Shape(from_x, from_y, x, y, 0.0)
        is_blocked = _squared(*sight.way_from((x1, y1))) < radii * radii
        if self._has_walls:
            crosses_wall = _side(x1, y1, x2, y2, from_x, from_y) * _side(x1, y1, x2, y2, x, y) < 0
            crosses_view = _side(from_x, from_y, x, y, x1, y1) * _side(from_x, from_y, x, y, x2, y2)
            is_blocked |= crosses_wall & (crosses_view <= 0)
        return is_blocked

    def near_robots(self, poses: Floats) -> Floats:
        """Their shapes, nearest first, with the axes (rank, number, robot, run)."""
        middle = poses[:2].mean(axis=1)
        reach = np.hypot(*(poses[:2] - middle[:, None])).max(axis=0) + self._range
        near = self._near("motion", middle, reach)
        runs, shapes = self._runs[near], self._shapes[:, near]
        ways = Shape(*shapes).way_from((poses[0][:, runs], poses[1][:, runs]))
        gaps = np.sqrt(_squared(*ways)) - shapes[-1]
        # A robot that starts inside an obstacle may leave it.
        found = np.nonzero((gaps > 0) & (gaps < self._range))
        robots, runs, gaps = found[0], runs[found[1]], gaps[found]
        lanes = robots * poses.shape[-1] + runs
        order = np.lexsort((gaps, lanes))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - np.searchsorted(lanes[order], lanes[order])
        kept = ranks < MOST_OBSTACLES_NEAR
        listed = np.zeros((ranks[kept].max(initial=-1) + 1, len(shapes), *poses.shape[1:]))
        listed[:, :-1] = FAR_AWAY
        listed[ranks[kept], :, robots[kept], runs[kept]] = shapes[:, found[1][kept]].T
        return listed

    def _near(self, purpose: str, centres: Floats, reach: Floats) -> Any:
        """The obstacles that come within each run's ``reach`` of its centre."""

        def among(chosen: Any, reach: Floats) -> Any:
            runs = self._runs[chosen]
            apart = _squared(*(self._centres[:, chosen] - centres[:, runs]))
            return chosen[apart <= np.square(reach[runs] + self._sizes[chosen])]

        cache = self._caches.get(purpose)
        if cache is None or (np.hypot(*(centres - cache[0])) + reach > cache[1]).any():
            wider = np.maximum(reach, np.median(reach) + self._slack) + self._slack
            cache = centres.copy(), wider, among(np.arange(len(self._runs)), wider)
            self._caches[purpose] = cache
        return among(cache[2], reach * (1 + 1e-9))


def by_robot(near: Floats) -> list[tuple[Shape, ...]]:
    """What ``near_robots`` gives for a single run, as its ticks have it."""
    return [
        tuple(Shape(*shape) for shape in shapes if shape[0] != FAR_AWAY)
        for shapes in near[..., 0].transpose(2, 0, 1).tolist()
    ]


def _side(x1: Any, y1: Any, x2: Any, y2: Any, x: Any, y: Any) -> Any:
    return (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)


def _squared(x: Any, y: Any) -> Any:
    return x * x + y * y
