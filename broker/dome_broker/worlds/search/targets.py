"""Where the targets are. It depends on the plan and the step alone."""

import math

import numpy as np

from dome_broker.plan import Plan
from dome_bus.draws import Draws, Floats
from dome_bus.settings.search import Search

_TRIES = 100


class Targets:
    """Targets start uniformly in their square, off the map's grid.

    A moving one goes at a speed of its own up to ``target_speed``, and straight unless it wanders.
    When it leaves the square another is born on the boundary, so their number and their even
    spread both last.
    """

    def __init__(self, search: Search, seed: int, dt: float, pillars: Floats | None = None) -> None:
        """No target starts inside the ``pillars``, which have rows of x, y and a radius."""
        self._size = np.array(
            [math.sqrt(search.target_area)] * 2 if search.target_area else search.size
        )
        self._corner: Floats = search.corner + (search.size - self._size) / 2
        self._draws = Draws(seed, "search.targets", np.arange(search.targets))
        self._starts = self._size * np.column_stack([self._draws.uniform(k) for k in (0, 1)])
        if pillars is not None and len(pillars):
            self._move_out_of(pillars, Draws(seed, "search.again", np.arange(search.targets)))
        self._static: Floats | None = None if search.target_speed else self._starts + self._corner
        self._strides = search.target_speed * dt * self._draws.uniform(2)[:, None]
        self._turns = Draws(seed, "search.wander", np.arange(search.targets))
        # All of the wander goes into the heading, which a slow target changes at most at 1 rad/s.
        speeds = np.maximum(self._strides[:, 0] / dt, search.target_wander)
        self._turn = search.target_wander and search.target_wander * math.sqrt(2 * dt) / speeds
        self._rewind()

    def at(self, step: int) -> Floats:
        """The positions, one row for each target. Steps are cheapest in rising order."""
        if self._static is not None:
            return self._static
        if step < self._step:
            self._rewind()
        while self._step < step:
            self._step += 1
            if np.ndim(self._turn):
                turns = np.exp(1j * self._turn * self._turns.normal(self._step, 1)[0])
                self._velocities.view(complex)[:, 0] *= turns
            self._positions += self._velocities
            outside = np.abs(self._positions - self._size / 2) > self._size / 2
            if outside.any():
                self._replace(outside[:, 0] | outside[:, 1])
        return self._positions + self._corner

    def _move_out_of(self, pillars: Floats, draws: Draws) -> None:
        for attempt in range(_TRIES):
            ways = (self._starts + self._corner)[:, None] - pillars[:, :2]
            inside = (np.linalg.norm(ways, axis=-1) < pillars[:, 2]).any(axis=1)
            if not inside.any():
                return
            places = np.column_stack([draws.uniform(2 * attempt + k) for k in (0, 1)])
            self._starts[inside] = self._size * places[inside]

    def _rewind(self) -> None:
        self._step = 0
        self._positions: Floats = self._starts.copy()
        self._velocities = self._strides * np.column_stack(self._draws.direction(3, 2))
        self.identities = np.arange(len(self._starts))
        """Of the rows that ``at`` last gave. They count from 0."""

    def _replace(self, gone: np.ndarray) -> None:
        edge, along, sideways = (self._draws.uniform(4 * self._step + k)[gone] for k in range(3))
        # Headings follow the cosine law, as those of an even crowd crossing a line do.
        sideways = 2 * sideways - 1
        far = edge % 0.5 >= 0.25
        inwards = np.sqrt(1 - sideways**2) * np.where(far, -1, 1)
        place, heading = np.column_stack([along, far]), np.column_stack([sideways, inwards])
        upright = (edge >= 0.5)[:, None]
        self._positions[gone] = self._size * np.where(upright, place[:, ::-1], place)
        self._velocities[gone] = self._strides[gone] * np.where(upright, heading[:, ::-1], heading)
        self.identities = self.identities.copy()
        self.identities[gone] = self.identities.max() + 1 + np.arange(len(edge))


class RecordedTargets:
    """As ``Targets``, from the rows of ``Plan.crowd``."""

    def __init__(self, crowd: Floats) -> None:
        self._steps, self._positions = crowd[:, 0].copy(), crowd[:, 2:].copy()
        self._identities = self.identities = crowd[:, 1].astype(np.int64)

    def at(self, step: int) -> Floats:
        rows = slice(*np.searchsorted(self._steps, (step, step + 1)))
        self.identities = self._identities[rows]
        return self._positions[rows]


def targets_of(plan: Plan) -> Targets | RecordedTargets:
    if plan.crowd is not None:
        return RecordedTargets(plan.crowd)
    scenario = plan.scenario
    pillars = np.reshape(scenario.obstacles.pillars, (-1, 3))
    return Targets(scenario.search, scenario.seed, scenario.dt, pillars)
