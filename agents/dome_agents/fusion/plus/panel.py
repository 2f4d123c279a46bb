"""A robot's own candidates for the horizon, and what it has learned about mixing them."""

from typing import Any, NamedTuple

from dome_agents.fusion.plus.records import FarRecord
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.fusion.plus.weighing import TINY, Estimate, fuse, squared
from dome_agents.lanes import clip, maximum, minimum, sqrt, where
from dome_bus.vectors import Number, Vec


class Candidate:
    def __init__(self, tuning: Tuning, handicap: float) -> None:
        self.record = FarRecord(tuning)
        self.handicap = handicap
        self.tilt: Number = 1.0
        """A further handicap, learned from what its weight does to the blend's error."""

    def forget(self, lanes: Any) -> None:
        self.record.forget(lanes)
        self.tilt = where(lanes, 1.0, self.tilt)


class Entry(NamedTuple):
    candidate: Candidate
    position: Vec
    variance: Number
    excuse: Number
    """The part of the variance that has a known cause. The more, the less the record learns."""


class Panel:
    """One step's candidates."""

    def __init__(self, tuning: Tuning, typical_error: Number) -> None:
        self._tuning, self._typical = tuning, typical_error
        self._entries: list[Entry] = []

    def enter(self, candidate: Candidate, position: Vec, excuse: Number = 0.0) -> None:
        """With the variance that its record gives (eq. 9)."""
        variance = candidate.record.ratio * self._typical * candidate.handicap + excuse
        self._entries.append(Entry(candidate, position, variance, excuse))

    def enter_known(self, candidate: Candidate, position: Vec, variance: Number) -> None:
        self._entries.append(Entry(candidate, position, variance * candidate.handicap, 0.0))

    def so_far(self) -> Estimate:
        _, positions, variances, _ = zip(*self._entries, strict=True)
        return fuse(positions, variances)[0]

    def decide(self) -> Estimate:
        positions = [entry.position for entry in self._entries]
        tilted = [entry.variance * entry.candidate.tilt for entry in self._entries]
        (self._blend, _), self.weights = fuse(positions, tilted)
        variance = 0.0
        for entry, weight in zip(self._entries, self.weights, strict=True):
            variance = variance + entry.variance * weight
        return Estimate(self._blend, variance)

    def learn(self, outcome: Vec, typical_error: Number, least_error: Number) -> None:
        """Tilts descend the gradient of the blend's distance from the outcome (eq. 10).

        Records alone would undervalue a candidate that is mostly exact and now and then far off.
        """
        tuning, miss = self._tuning, outcome - self._blend
        pull = miss / (sqrt((miss.dot(miss) + least_error) * typical_error) + TINY)
        for (candidate, position, _, excuse), weight in zip(
            self._entries, self.weights, strict=True
        ):
            error, expected = squared(outcome, position) + least_error, typical_error + excuse
            candidate.record.learn(error, expected, typical_error / (expected + TINY))
            gain = clip(pull.dot(position - self._blend) * weight, 1.0) * tuning.tilt_rate
            tilt = candidate.tilt * (2.0 - gain) / (2.0 + gain)
            candidate.tilt = minimum(maximum(tilt, 1 / tuning.largest_tilt), tuning.largest_tilt)


class Foresight:
    """When the arc and the other candidates part, how often the others are right (eq. 11).

    An arc is exact until a manoeuvre. If the onboard predictors see those coming, their parting
    from it is a warning; if not, it is only their noise.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self._borne_out: Number = 0.0
        self._parted: Number = 0.0

    def learn(self, arc: Vec, others: Vec, outcome: Vec, typical_error: Number) -> None:
        rate, apart = self._tuning.record_rate, others - arc
        scaled = apart / (typical_error + TINY)
        self._borne_out = self._borne_out + (scaled.dot(outcome - arc) - self._borne_out) * rate
        self._parted = self._parted + (scaled.dot(apart) - self._parted) * rate

    def forget(self, lanes: Any) -> None:
        self._borne_out, self._parted = where(lanes, (0.0, 0.0), (self._borne_out, self._parted))

    def warning(self, arc: Vec, others: Estimate) -> Number:
        """The variance to add to the arc's."""
        tuning = self._tuning
        right = minimum(maximum((self._borne_out + TINY) / (self._parted + TINY), 0.0), 1.0)
        apart = maximum(squared(arc, others.position) - others.variance * tuning.arc_threshold, 0.0)
        return apart * right * right * tuning.arc_penalty
