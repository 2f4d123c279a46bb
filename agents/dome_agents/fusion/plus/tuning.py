"""The constants that ``dome-plus`` was fitted with. docs/dome-plus.md tries each one.

A *rate* is the weight of the newest sample in a running mean.
"""

from typing import NamedTuple

from dome_agents.filtering.imm import COARSE_MODES, MODES, Mode


class Tuning(NamedTuple):
    modes: tuple[Mode, ...] = MODES
    coarse_modes: tuple[Mode, ...] = COARSE_MODES
    coarse: float = 0.5
    """In S: the noise of a sensor from which, with no truth, those take the others' place."""
    gate: float = 12.0
    """The squared Mahalanobis distance beyond which a report is rejected."""
    swerve: float = 0.5
    """In S a second. The gate's edge is then near 2 S, the change of a target that turns back."""
    quick_rate: float = 0.2
    """For what a source is doing now: its noise, its offset, and whether it agrees."""
    tolerated_bias: float = 1.0
    """The squared offset on an axis, in variances, that halves a source's weight."""
    own_vote: float = 1.25
    """Between one other robot's vote and two."""
    defector_vote: float = 0.55
    """For one that jumped. The robot's own then loses to one other, and two such lose to it."""
    slow_rate: float = 0.005
    """For what lasts: how the target moves, which forecast is best, and a defector's name."""
    steady_rate: float = 0.05
    """For a source's usual noise, a predictor's usual error, and the radius."""
    warning: float = 3.0
    """Predictors that part from the filter by this many of their usual errors foresee something."""
    ridge: float = 0.1
    """Of the regression, in squared usual errors."""
    squarings: int = 2
    """A forecast's weight is the best one's mean error over its own, squared this many times."""


class Setting(NamedTuple):
    """All that the rule's arithmetic depends on besides its arrays."""

    tuning: Tuning
    dt: float
    scale: float
    horizon: int

    @property
    def swerve(self) -> float:
        """The variance that a sudden manoeuvre may add in a step."""
        return (self.tuning.swerve * self.scale * self.dt) ** 2

    @property
    def stride(self) -> int:
        """A tenth of the horizon, in whole steps."""
        return max(round(self.horizon / 10), 1)
