"""How noisy the truth broadcast is. A robot is not told."""

from collections import deque
from functools import reduce
from math import prod
from typing import Any

from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.weighing import TINY, excess
from dome_agents.lanes import add_scaled, distance, maximum, minimum, norm, where
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth


class _Size:
    """A running mean that starts afresh at a surge, as noise taken for motion does great harm.

    It also starts afresh when the noise ends, or a sound truth would be doubted for minutes.
    """

    def __init__(self, tuning: Tuning, floor: float) -> None:
        self._tuning, self._floor = tuning, floor
        self._last: tuple[Number, ...] = (0.0,) * tuning.fall_samples
        self._rate: Number = 1.0
        self._mean: Number = 0.0

    def add(self, sample: Number, counts: Any) -> Number:
        tuning = self._tuning
        surge = excess(sample, self._mean * tuning.truth_noise_surge) / (sample + TINY)
        rate = maximum(maximum(self._rate / (1 + self._rate), surge), tuning.truth_noise_rate)
        mean = self._mean + (sample - self._mean) * rate
        last = (sample, *self._last[:-1])
        recent = reduce(maximum, last)
        has_fallen = (recent + self._floor) * tuning.truth_noise_fall < mean
        rate, mean = where(has_fallen, (1 / len(last), recent), (rate, mean))
        kept = self._rate, self._mean, self._last
        self._rate, self._mean, self._last = where(counts, (rate, mean, last), kept)
        return self._mean


class TruthNoise:
    """The lesser of two measures that can each only be too high (eq. 2).

    The truth's roughness includes the target's manoeuvres, and the jitter of the robot's misses
    includes its own noise. Sizes are averaged, not squares, so that one jolt counts for little.
    """

    def __init__(self, tuning: Tuning, scale: float) -> None:
        self._handicap = tuning.truth_noise_handicap
        self._roughness = _Size(tuning, scale * tuning.least_fall)
        self._jitter = _Size(tuning, scale * tuning.least_fall)
        self._truths: deque[Truth] = deque(maxlen=3)
        self._miss: Vec | None = None
        self._sound_in_a_row: Any = 0

    def measure(self, truth: Truth, miss: Vec, sound: Any) -> Number:
        """Take a truth and how far it was from the prediction; return the noise's variance."""
        size = norm(miss)
        self._sound_in_a_row = (self._sound_in_a_row + 1) * sound
        if self._miss is not None:
            size = self._jitter.add(distance(miss, self._miss) * 0.5**0.5, sound)
        if len(self._truths) == 3:
            all_sound = self._sound_in_a_row > 3
            roughness = self._roughness.add(self._off_parabola(truth), all_sound)
            size = where(all_sound, minimum(size, roughness), size)
        self._miss = miss
        self._truths.append(truth)
        return size * size * self._handicap

    def _off_parabola(self, truth: Truth) -> Number:
        """From the parabola through the last three, scaled so that white noise keeps its size."""
        steps = [earlier.step for earlier in self._truths]
        off, gain = truth.position * 0.0, 1.0
        for step, position in self._truths:
            weight = prod([(truth.step - at) / (step - at) for at in steps if at != step])
            off = add_scaled(off, truth.position - position, weight)
            gain += weight * weight
        return norm(off) * gain**-0.5
