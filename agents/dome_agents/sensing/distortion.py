"""One sensor's systematic error, learned from sightings of things whose place is known.

The relative error of a range, and the error of each angle, is a sum of a few terms. Their sizes are
fitted by robust least squares with forgetting. A correction is used only while it has lately
foretold the errors better than none, so a sound sensor's sightings pass untouched.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, Lanes, solved, total
from dome_agents.filtering.unrolling import unrolled
from dome_agents.lanes import any_lane, atan2, cos_sin, maximum, minimum, norm, sqrt, where
from dome_bus.draws import Floats
from dome_bus.settings.sensors import BEARING, RANGE_BEARING
from dome_bus.vectors import Number, Pose, Vec
from dome_bus.wire.sighting import Sighting

_PRIORS = (0.1, 0.1, 1.0, 0.05), (0.1, 0.1, 0.1, 0.3), (0.1, 0.1, 0.1, 0.1)
"""The likely size of each of ``_terms``, for the range, the bearing and the elevation."""
_SHIFTS = 1.0, 1.0
"""The same for two more terms, which are fitted and never taken off: a shift along each axis of the
world, as a part of the range. That is how a biased truth shows, or a robot that is misplaced."""
_UNEXPLAINED = 9.0
"""In the variances that a sensor states. If its fit to the truth leaves more, that is at fault."""
_TRUTHS_TO_CONVINCE = 20
_SHORTEST_MEMORY, _LONGEST_MEMORY = 5.0, 200.0
"""In samples. It grows by a quarter for each, so that a wild first one is soon forgotten."""
_RATE = 0.05
"""The weight of the newest sample in the noise and in the gain."""
_WILD = 9.0
"""The squared error, in variances, that halves a sample's weight."""
_WORTHWHILE = 0.4
"""The least gain. An error as large as the noise gives about 0.6."""
_LEAST_NOISE = 1e-10


class _Fit(NamedTuple):
    """Arrays end in the axes (value, lane), where the values are those of a sighting."""

    sums: Floats
    sizes: Floats
    covariance: Floats
    noise: Floats
    """The variance that the terms leave unexplained."""
    gain: Floats
    """The mean logarithm of the squared error without the correction, over that with it."""
    memory: Floats


class Distortion:
    """For sightings of one of the kinds that are measured from the robot."""

    def __init__(self, first: Sighting, lanes: Lanes) -> None:
        self._lanes, self._kind = lanes, first.kind
        start = int(first.kind == BEARING)
        self._priors = tuple(one + _SHIFTS for one in _PRIORS[start : start + len(first.values)])
        zero = np.zeros((len(self._priors), lanes.count))
        sums, sizes, covariance = (np.zeros((*n, *zero.shape)) for n in ((6, 7), (6,), (6, 6)))
        self._fit = _Fit(sums, sizes, covariance, zero + 1.0, zero, zero + _SHORTEST_MEMORY)
        self._idle_at, self._lapses_at = zero, zero
        """For each value: the last step in which its correction was not used, and the last in which
        it will be."""
        self._has_begun: Any = False
        self._first_range: Number = 1.0

    def learn(self, sighting: Sighting, position: Vec, counts: Any, is_truth: bool) -> None:
        """``position`` is where the thing that it saw was: a landmark, or the target.

        Robots keep a target in one part of their view, and a truth may stop for good. So what it
        shows must pass a harder test, and outlasts the truth only by as long as it has held.
        """
        lanes, values, fit = self._lanes, list(sighting.values), self._fit
        pose: Any = sighting.pose
        distance, bearing, *_ = true = polar(position, pose)
        true = true[self._kind == BEARING :]
        self._first_range = where(self._has_begun, self._first_range, maximum(distance, TINY))
        nearness = self._first_range / maximum(distance, self._first_range * 1e-3) * is_truth
        shifts = [part * nearness for part in cos_sin(bearing + pose.heading)]
        errors = [_wrapped(real - seen) for real, seen in zip(true, values, strict=False)]
        stated = self._variances(sighting)
        if self._kind != BEARING:
            length = maximum(values[0], TINY)
            errors[0] = minimum(true[0] / length - 1.0, 1e6)
            stated[0] = minimum(stated[0] / (length * length), 1.0)
        fit = fit._replace(
            noise=np.where(lanes.flat(self._has_begun), fit.noise, lanes.stacked(stated))
        )
        learned = _learn(self._priors, fit, self._terms(values, shifts), lanes.stacked(errors))
        if is_truth:
            is_explained = learned.noise < _UNEXPLAINED * (lanes.stacked(stated) + _LEAST_NOISE)
            gain = np.minimum(learned.gain, fit.gain + _WORTHWHILE / _TRUTHS_TO_CONVINCE)
            learned = learned._replace(gain=gain * is_explained)
        is_new = np.logical_not(lanes.flat(self._has_begun))
        idle_at = np.where((learned.gain > _WORTHWHILE) & ~is_new, self._idle_at, sighting.step)
        lapses_at = 2.0 * sighting.step - idle_at + (0.0 if is_truth else math.inf)
        state, before = (learned, idle_at, lapses_at), (fit, self._idle_at, self._lapses_at)
        state = state if counts is True else where(lanes.flat(counts), state, before)
        self._fit, self._idle_at, self._lapses_at = state
        self._has_begun = self._has_begun | counts

    def corrected(self, sighting: Sighting) -> Sighting:
        lanes, fit = self._lanes, self._fit
        is_used = lanes.vector((fit.gain > _WORTHWHILE) & (sighting.step <= self._lapses_at))
        if not any(map(any_lane, is_used)):
            return sighting
        values, variances = list(sighting.values), self._variances(sighting)
        changes, doubts = map(lanes.vector, _correction(None, fit, self._terms(values)))
        for index, (value, noise) in enumerate(zip(values, lanes.vector(fit.noise), strict=True)):
            unit = value if index == 0 and self._kind != BEARING else 1.0
            values[index] = where(is_used[index], value + changes[index] * unit, value)
            # What a sensor states may have allowed for the error that is now taken off.
            left = minimum((noise + doubts[index]) * unit * unit, variances[index])
            variances[index] = where(is_used[index], left, variances[index])
        noise = variances[:2] if self._kind == RANGE_BEARING else variances[0]
        return sighting._replace(values=values, noise=noise)

    def _variances(self, sighting: Sighting) -> list[Number]:
        """One for each value."""
        given = list(sighting.noise) if self._kind == RANGE_BEARING else [sighting.noise]
        return given + given[-1:] * (len(sighting.values) - len(given))

    def _terms(self, values: Sequence[Number], shifts: Sequence[Number] = (0.0, 0.0)) -> Floats:
        """With the axes (term, value, lane). They are periodic, so they suit any field of view.

        The first is a range's scale, or an angle's mounting. The next two grow to one side and to
        both. The last is a range's fixed offset, a lens's barrel, or an elevation's scale.
        """
        bearing, elevation = (*values[self._kind != BEARING :], 0.0, 0.0)[:2]
        (ahead, left), (level, up) = cos_sin(bearing), cos_sin(elevation)
        aside = 1.0 - ahead * level
        rows = [(1.0, left, aside, left * aside), (1.0, left, aside, up)]
        if self._kind != BEARING:
            rows.insert(0, (1.0, left, aside, self._first_range / maximum(values[0], TINY)))
        by_term = [(*row, *shifts)[term] for term in range(6) for row in rows[: len(values)]]
        return self._lanes.stacked(by_term).reshape(6, len(values), -1)


@unrolled
def _correction(_: None, fit: _Fit, terms: Floats) -> tuple[Floats, Floats]:
    return _expected(fit, terms)


def _expected(fit: _Fit, terms: Floats) -> tuple[Floats, Floats]:
    """The error, shrunk where it is small beside its own variance; and that variance."""
    error, doubt = total(fit.sizes * terms), total(total(fit.covariance * terms[:, None]) * terms)
    return error * (error * error / (error * error + doubt + TINY)), doubt


@unrolled
def _learn(priors: tuple[tuple[float, ...], ...], fit: _Fit, terms: Floats, errors: Floats) -> _Fit:
    spreads = np.array(priors).T[:, :, None]
    expected, doubt = _expected(fit, terms)
    # Before the first sample, only the priors say what is wild.
    doubt = np.where(fit.sums[0, 0] > 0, doubt, total(np.square(terms * spreads)))
    noise, miss = fit.noise + _LEAST_NOISE, np.square(errors - expected)
    surprise = miss / (noise + doubt)
    taken_off, _ = _expected(
        fit, np.concatenate([terms[: -len(_SHIFTS)], terms[-len(_SHIFTS) :] * 0.0])
    )
    gain = np.log((errors * errors + noise * 0.25) / (np.square(errors - taken_off) + noise * 0.25))
    noise = noise * (1.0 + (np.minimum(surprise, _WILD) - 1.0) * _RATE)

    weight = 1.0 / (1.0 + np.square(surprise / _WILD))
    products = terms[:, None] * np.concatenate([terms, errors[None]])
    sums = fit.sums * (1.0 - 1.0 / fit.memory) + products * weight
    identity = np.eye(len(terms))[:, :, None, None] * (noise * 0.0 + 1.0)
    rows = np.concatenate([sums, identity], axis=1)
    rows[:, : len(terms)] += identity * (noise / (spreads * spreads))
    solution = solved(rows)
    gain = fit.gain + (gain - fit.gain) * _RATE
    # A correction that does harm was learned of a sensor that has since changed.
    memory = np.minimum(fit.memory + 0.25, _LONGEST_MEMORY)
    memory = np.where(gain < -_WORTHWHILE, _SHORTEST_MEMORY, memory)
    return _Fit(sums, solution[:, 0], solution[:, 1:] * noise, noise, gain, memory)


def polar(position: Sequence[Number], pose: Pose) -> list[Number]:
    """The range, the bearing and in 3-D the elevation."""
    way = Vec(position) - pose.position
    angles = [_wrapped(atan2(way[1], way[0]) - pose.heading)]
    if len(way) == 3:
        angles.append(atan2(way[2], sqrt(way[0] * way[0] + way[1] * way[1])))
    return [norm(way), *angles]


def _wrapped(angle: Number) -> Number:
    return (angle + math.pi) % math.tau - math.pi
