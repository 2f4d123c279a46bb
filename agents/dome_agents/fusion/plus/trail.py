"""Where a robot believes that the target has been, and how it moves a prediction on."""

from collections import deque

from dome_agents.fusion.plus.weighing import Estimate
from dome_agents.lanes import add_scaled
from dome_bus.vectors import Number, Vec

LAGS = (3, 6, 11, 19)
"""How far back from the next step extrapolation looks, in strides."""


class Trail:
    """The latest positions, up to the step that is being worked on."""

    def __init__(self, horizon: int) -> None:
        self.stride = max(round(horizon / 10), 1)
        """Steps. A longer look ahead needs a longer look back."""
        self._positions: deque[Vec] = deque(maxlen=LAGS[-1] * self.stride)
        self._step = 0
        self._horizon = horizon
        self._fixes: deque[tuple[int, Vec]] = deque(maxlen=3)
        """The positions that a truth has corrected, with their steps."""
        self._due = 0
        """The step by which the next truth should have come."""

    def start(self, step: int, position: Vec) -> None:
        self._positions.clear()
        self._positions.append(position)
        self._step = step

    def extend(self, position: Vec) -> None:
        self._positions.appendleft(position)
        self._step += 1

    def correct(self, step: int, position: Vec) -> None:
        self._due = self._step + (step - self._fixes[-1][0] if self._fixes else 0)
        self._fixes.append((step, position))
        if 0 <= self._step - step < len(self._positions):
            self._positions[self._step - step] = position

    def back(self, steps: int) -> Vec:
        """The position so many steps ago, or the oldest one."""
        return self._positions[steps if steps < len(self._positions) else -1]

    def surest(self) -> list[tuple[int, Vec]]:
        """Three positions, oldest first, with their ages: the truth's, while it keeps coming."""
        fixes = self._fixes
        if len(fixes) == 3 and self._step < min(self._due, fixes[2][0] + 2 * self._horizon):
            return [(self._step - step, position) for step, position in fixes]
        return [(age, self.back(age)) for age in (2, 1, 0)]


class Coast:
    """The last social prediction, and the velocity at which such predictions move."""

    def __init__(self, first: Vec, velocity: Vec, gain: float) -> None:
        self.position, self.velocity = first - velocity, velocity
        self.variance: Number = 0.0
        self.kick: Vec = velocity * 0.0
        """The last surprise. While it is large, the velocity is in doubt."""
        self._gain = gain

    def moved_on(self) -> Vec:
        return self.position + self.velocity

    def follow(self, estimate: Estimate) -> None:
        self.kick = estimate.position - self.moved_on()
        self.position, self.variance = estimate
        self.velocity = add_scaled(self.velocity, self.kick, self._gain)

    def skip(self, handicap: float) -> None:
        self.position, self.variance = self.moved_on(), self.variance * handicap
