"""The paper's robots: holonomic points that head straight for their goals.

A real robot is a group of one. With perfect links the whole team is one group, and the batch engine
runs this same code once for all of it.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from dome_agents.motion.collisions import CollisionFilter
from dome_agents.motion.command import Command
from dome_agents.motion.handling import Handling
from dome_agents.motion.surroundings import Surroundings
from dome_bus.buckets import fill_buckets, list_near
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints, clamped, kernel
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import MOST_OTHERS, Sighted


class Points:
    """A goal takes effect one step late, so ``next_positions`` is settled as ``positions`` is.

    The collision filter is slow beside the rest, so only a robot that it would hinder passes it.
    """

    def __init__(self, briefing: Briefing, starts: Floats) -> None:
        search, self._dt = briefing.search, briefing.dt
        self.positions = self.next_positions = starts
        self.goals: Floats | None = None
        """In cells."""
        self._motion = (search.cell_side, search.side, float(search.speed * briefing.dt))
        self._separation = briefing.control.min_separation * 1.001
        self._reach = self._separation + 2 * search.speed * briefing.dt
        """Robots further apart cannot come too close in a step."""
        handling = Handling(search.speed, search.speed, briefing.dt, 2 * briefing.dt)
        self._filters: dict[int, CollisionFilter] = defaultdict(
            partial(CollisionFilter, briefing, handling, None)
        )
        self._links, self._rows = np.empty((2, 2 * max(len(starts), MOST_OTHERS)), np.int64)
        self._is_hindered = np.zeros(len(starts), np.int64)

    def move(self, others: Floats | None, late: Sequence[Sighted] = ()) -> None:
        """``others`` are the robots near these ones, and may include them. None if not known.

        A single robot gives them as ``late`` too, if any place is out of date.
        """
        self.positions = self.next_positions
        if self.goals is None or (self._separation and others is None):
            return
        self.next_positions = np.empty_like(self.goals)
        _advance(self.positions, self.goals, *self._motion, self.next_positions)
        if self._separation and late:
            self._keep_clear(0, late)
        elif self._separation and others is not None:
            here, bounds = (self.positions, self.next_positions), (self._separation, self._reach)
            if _mark_hindered(*here, others, *bounds, self._links, self._rows, self._is_hindered):
                for k in np.flatnonzero(self._is_hindered).tolist():
                    self._keep_clear(k, self._near(k, others))

    def _near(self, k: int, others: Floats) -> list[Sighted]:
        near = np.empty((len(others), 3))
        near = near[: _list_near(self.positions[k], others, self._reach, near)]
        return [Sighted(Vec((x, y)), 0.0) for _, x, y in sorted(near.tolist())[:MOST_OTHERS]]

    def _keep_clear(self, k: int, sighted: Sequence[Sighted]) -> None:
        pose, collisions = Pose(Vec(self.positions[k].tolist()), 0.0), self._filters[k]
        wish = Command((Vec(self.next_positions[k].tolist()) - pose.position) / self._dt, 0.0)
        command = collisions.allow(wish, Surroundings(pose, pose, sighted), None, lambda same: same)
        self.next_positions[k] = pose.position + command.velocity * self._dt
        self._is_hindered[k] = collisions.is_on_detour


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


@kernel
def _mark_hindered(
    positions: Floats,
    moved: Floats,
    others: Floats,
    separation: float,
    reach: float,
    links: Ints,
    near: Ints,
    is_hindered: Ints,
) -> int:
    """Mark each robot that would take more than its half of a gap, and count all marked."""
    grid = fill_buckets(others, links)
    for k in range(len(positions)):
        x, y, count = positions[k, 0], positions[k, 1], 0
        for other in near[: list_near(others, links, grid, x, y, reach**2, near)]:
            dx, dy = others[other, 0] - x, others[other, 1] - y
            distance = math.sqrt(dx * dx + dy * dy)
            if distance > 0.0:
                towards = ((moved[k, 0] - x) * dx + (moved[k, 1] - y) * dy) / distance
                is_hindered[k] |= towards > 0.5 * (distance - separation)
                count += 1
        # A single robot is told of no more, so it could not tell that the rest are harmless.
        is_hindered[k] |= count >= MOST_OTHERS
    return int(is_hindered.sum())


@kernel
def _list_near(own: Floats, others: Floats, reach: float, near: Floats) -> int:
    """Write the squared distance and the place of each within reach, and count them."""
    count = 0
    for other in others:
        square = (other[0] - own[0]) ** 2 + (other[1] - own[1]) ** 2
        if 0.0 < square <= reach**2:
            near[count, 0], near[count, 1], near[count, 2] = square, other[0], other[1]
            count += 1
    return count
