"""Where the targets are. It depends on the seed and the step alone."""

import math

import numpy as np

from dome_bus.draws import Draws, Floats
from dome_bus.settings.search import Search


class Targets:
    """Targets start uniformly in their square, off the map's grid.

    A moving one goes straight, at a speed of its own up to ``target_speed``. When it leaves the
    square another is born on the boundary, so their number and their even spread both last.
    """

    def __init__(self, search: Search, seed: int, dt: float) -> None:
        self._side = math.sqrt(search.target_area or search.robot_area)
        self._corner = (search.side - self._side) / 2
        self._draws = Draws(seed, "search.targets", np.arange(search.targets))
        self._starts = self._side * np.column_stack([self._draws.uniform(k) for k in (0, 1)])
        self._static: Floats | None = None if search.target_speed else self._starts + self._corner
        self._strides = search.target_speed * dt * self._draws.uniform(2)[:, None]
        self._rewind()

    def at(self, step: int) -> Floats:
        """The positions, one row for each target. Steps are cheapest in rising order."""
        if self._static is not None:
            return self._static
        if step < self._step:
            self._rewind()
        while self._step < step:
            self._step += 1
            self._positions += self._velocities
            outside = np.abs(self._positions - self._side / 2) > self._side / 2
            if outside.any():
                self._replace(outside[:, 0] | outside[:, 1])
        return self._positions + self._corner

    def _rewind(self) -> None:
        self._step = 0
        self._positions: Floats = self._starts.copy()
        self._velocities = self._strides * np.column_stack(self._draws.direction(3, 2))

    def _replace(self, gone: np.ndarray) -> None:
        edge, along, sideways = (self._draws.uniform(4 * self._step + k)[gone] for k in range(3))
        # Headings follow the cosine law, as those of an even crowd crossing a line do.
        sideways = 2 * sideways - 1
        far = edge % 0.5 >= 0.25
        inwards = np.sqrt(1 - sideways**2) * np.where(far, -1, 1)
        place, heading = np.column_stack([along, far]), np.column_stack([sideways, inwards])
        upright = (edge >= 0.5)[:, None]
        self._positions[gone] = self._side * np.where(upright, place[:, ::-1], place)
        self._velocities[gone] = self._strides[gone] * np.where(upright, heading[:, ::-1], heading)
