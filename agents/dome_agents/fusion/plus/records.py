"""What a robot has seen of one source of predictions.

Where ``counts`` is false, a gain is multiplied by zero, which leaves that lane as it was.
"""

from typing import Any

from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.weighing import TINY, excess, squared
from dome_agents.lanes import add_scaled, maximum, minimum, where
from dome_bus.vectors import Number, Vec


class NearRecord:
    """Its next-step predictions: how much they jitter, and their offset from the truth (eq. 4)."""

    def __init__(self, tuning: Tuning, dimensions: int) -> None:
        self._tuning = tuning
        self.offset = Vec([0.0] * dimensions)
        self.offset_noise: Number = 0.0
        """The variance that the truth's noise has put into the offset."""
        self.jitter: Number = 0.0
        self._jumps: Number = 0.0
        """The squared jumps since the last truth. They may have changed the offset."""
        self._drift: Number = 0.0
        """The variance that earlier jumps have put into the offset, and no truth has taken out."""
        self._newest, self._newest_at = self.offset, -1

    @property
    def bias(self) -> Number:
        """The part of the squared offset that neither that noise nor later jumps can explain."""
        explained = self.offset_noise * self._tuning.significance + self._jumps
        return excess(self.offset.dot(self.offset), explained)

    def see(self, position: Vec, step: Any, velocity: Vec, variance: Number, counts: Any) -> None:
        """Take a prediction, with the target's velocity and the robot's own variance."""
        tuning, steps = self._tuning, step - self._newest_at
        follows = counts & (steps > 0) & (self._newest_at >= 0)
        jump = squared(position, add_scaled(self._newest, velocity, steps)) / maximum(steps, 1)
        self._jumps = self._jumps + jump * follows
        jump = minimum(jump, (self.jitter + variance) * tuning.jitter_growth)
        self.jitter = self.jitter + (jump - self.jitter) * (tuning.jitter_rate * follows)
        self._newest = where(counts, position, self._newest)
        self._newest_at = where(counts, step, self._newest_at)

    def learn(self, miss: Vec, noise: Number, counts: Any) -> None:
        """Take the truth less the prediction, and the variance of the truth's noise."""
        tuning = self._tuning
        drift = self._drift + self._jumps * tuning.bias_drift * counts
        gain = maximum(drift / (drift + noise + TINY), tuning.least_bias_gain) * counts
        kept = 1.0 - gain
        self._drift, self._jumps = drift * kept, where(counts, 0.0, self._jumps)
        self.offset = add_scaled(self.offset * kept, miss, gain)
        self.offset_noise = self.offset_noise * kept * kept + noise * gain * gain

    def forget(self, lanes: Any) -> None:
        fresh = NearRecord(self._tuning, len(self.offset))
        for name in ("offset", "offset_noise", "jitter", "_jumps", "_drift", "_newest_at"):
            setattr(self, name, where(lanes, getattr(fresh, name), getattr(self, name)))


class FarRecord:
    """Its horizon predictions: their squared errors over those expected of them (eq. 7).

    The mean is capped, so a source that mends is forgiven. The newest is not, so one that is still
    wrong has no weight.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._mean: Number = 1.0
        self.ratio: Number = 1.0

    def learn(self, error: Number, expected: Number, weight: Number) -> None:
        """A weight of zero leaves the record as it was."""
        tuning, newest = self._tuning, error / (expected + TINY)
        change = minimum(newest, tuning.record_cap) - self._mean
        self._mean = self._mean + change * (tuning.record_rate * weight)
        ratio = self._mean + (newest - self._mean) * tuning.newest_weight
        self.ratio = where(weight > 0, ratio, self.ratio)

    def forget(self, lanes: Any) -> None:
        self._mean, self.ratio = where(lanes, (1.0, 1.0), (self._mean, self.ratio))
