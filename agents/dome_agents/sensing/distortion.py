"""One sensor's systematic error, learned from sightings of things whose place is known.

The relative error of a range, and the error of each angle, is a sum of a few terms. A correction is
used only while it has lately foretold the errors better than none, so a sound sensor's sightings
pass untouched.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import TINY, Lanes
from dome_agents.lanes import any_lane, atan2, cos_sin, maximum, minimum, norm, sqrt, where, wrapped
from dome_agents.sensing.error_fit import LEAST_NOISE, WORTHWHILE, ErrorFit, correction, refitted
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


class Distortion:
    """For sightings of one of the kinds that are measured from the robot."""

    def __init__(self, first: Sighting, lanes: Lanes) -> None:
        self._lanes, self._kind = lanes, first.kind
        start = int(first.kind == BEARING)
        self._priors = tuple(one + _SHIFTS for one in _PRIORS[start : start + len(first.values)])
        self._fit = ErrorFit.of_nothing(len(self._priors[0]), len(self._priors), lanes.count)
        self._idle_at = self._lapses_at = self._fit.gain * 0.0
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
        errors = [wrapped(real - seen) for real, seen in zip(true, values, strict=False)]
        stated = self._variances(sighting)
        if self._kind != BEARING:
            length = maximum(values[0], TINY)
            errors[0] = minimum(true[0] / length - 1.0, 1e6)
            stated[0] = minimum(stated[0] / (length * length), 1.0)
        fit = fit._replace(
            noise=np.where(lanes.flat(self._has_begun), fit.noise, lanes.stacked(stated))
        )
        learned = refitted(self._priors, fit, self._terms(values, shifts), lanes.stacked(errors))
        if is_truth:
            is_explained = learned.noise < _UNEXPLAINED * (lanes.stacked(stated) + LEAST_NOISE)
            gain = np.minimum(learned.gain, fit.gain + WORTHWHILE / _TRUTHS_TO_CONVINCE)
            learned = learned._replace(gain=gain * is_explained)
        is_new = np.logical_not(lanes.flat(self._has_begun))
        idle_at = np.where((learned.gain > WORTHWHILE) & ~is_new, self._idle_at, sighting.step)
        lapses_at = 2.0 * sighting.step - idle_at + (0.0 if is_truth else math.inf)
        state, before = (learned, idle_at, lapses_at), (fit, self._idle_at, self._lapses_at)
        state = state if counts is True else where(lanes.flat(counts), state, before)
        self._fit, self._idle_at, self._lapses_at = state
        self._has_begun = self._has_begun | counts

    def corrected(self, sighting: Sighting) -> Sighting:
        lanes, fit = self._lanes, self._fit
        is_used = lanes.vector((fit.gain > WORTHWHILE) & (sighting.step <= self._lapses_at))
        if not any(map(any_lane, is_used)):
            return sighting
        values, variances = list(sighting.values), self._variances(sighting)
        changes, doubts = map(lanes.vector, correction(None, fit, self._terms(values)))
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
        by_term = zip(*((*row, *shifts) for row in rows[: len(values)]), strict=True)
        return np.array([self._lanes.stacked(term) for term in by_term])


def polar(position: Sequence[Number], pose: Pose) -> list[Number]:
    """The range, the bearing and in 3-D the elevation."""
    way = Vec(position) - pose.position
    angles = [wrapped(atan2(way[1], way[0]) - pose.heading)]
    if len(way) == 3:
        angles.append(atan2(way[2], sqrt(way[0] * way[0] + way[1] * way[1])))
    return [norm(way), *angles]
