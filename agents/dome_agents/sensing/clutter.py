"""Picks the target out of a scan that may hold wild or false sightings.

The target's sightings follow on from each other, and false ones do not. Each sighting gets the
score of the best chain that ends in it: the log-likelihood ratio of a target against clutter, as
in Wald's sequential test. It needs no track, so it cannot lock on to a wrong one.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from dome_agents.lanes import any_lane, exp, log, maximum, minimum, norm, where
from dome_agents.sensing.geometry import located
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import BEARING, POSITION, RANGE
from dome_bus.vectors import Number, Vec
from dome_bus.wire.sighting import Sighting

_CONFIRMED = math.log(1000.0)
_MOST_SCORE = 2 * _CONFIRMED
"""So that a chain which clutter has taken over soon ends."""
_MISSED = math.log(5.0)
"""What each scan that a chain skips costs it."""
_SCANS_KEPT = 3
_DRIFT = 0.7
"""In S a second: the standard deviation of the target's speed on an axis, as the robot sees it."""
_LEAST_CLUTTER = 1e-3
MOST_IN_A_SCAN = 64
"""Sightings. Each is compared with all of the last scans'."""


class _Link(NamedTuple):
    step: Any
    scan: Any
    place: Vec
    score: Number
    """Minus infinity where there is no sighting."""
    gain: Number
    """The part of its score that its own fit has earned."""
    stride: Number
    """The squared distance by which it would be off if it were false."""


class Clutter:
    """With ``doubts_all``, even the only sighting of a scan must be confirmed by those before."""

    def __init__(self, briefing: Briefing, doubts_all: bool) -> None:
        sensor, self._doubts_all = briefing.sensor, doubts_all
        self._reach, self._view = sensor.reach(briefing.scale), sensor.view
        self._drift = _DRIFT * briefing.scale * briefing.dt
        self._log_clutter = math.log(max(sensor.false_sightings + sensor.outliers, _LEAST_CLUTTER))
        self._links: list[_Link] = []
        self._scans: Any = 0
        """Those with any sighting."""
        self.doubt: Number = 0.0
        """The variance that the last pick owes to the chance that it is the wrong one."""

    def pick(self, scan: Sequence[Sighting]) -> Sighting | None:
        """Of sightings that were made together."""
        self.doubt = 0.0
        if len(scan) == 1 and not self._doubts_all:
            return scan[0]
        links = [self._linked(sighting) for sighting in scan]
        best, best_score, has_any = scan[0], links[0].score, scan[0].seen
        for sighting, link in zip(scan[1:], links[1:], strict=True):
            is_better, has_any = link.score > best_score, has_any | sighting.seen
            best, best_score = _either(is_better, sighting, best), maximum(link.score, best_score)
        self._scans, self.doubt = self._scans + has_any, _doubt(links, best_score)
        self._links = [
            link._replace(score=minimum(link.score, _MOST_SCORE))
            for link in self._links + links
            if any_lane((self._scans - link.scan <= _SCANS_KEPT) & (link.score >= 0))
        ]
        seen = best_score >= (_CONFIRMED if self._doubts_all else 0.0)
        return best._replace(seen=seen) if any_lane(seen) else None

    def _linked(self, sighting: Sighting) -> _Link:
        base, offset, length_variance, angle_variance = located(sighting, self._reach)
        kind, width = sighting.kind, len(base)
        length = norm(offset)
        # Clutter is even over the range and over the angle, so it thins out with distance.
        arc = self._view * (self._reach / 2 if kind == POSITION else maximum(length, self._drift))
        ranges, angles = kind != BEARING, (width - 1) * (kind != RANGE)
        log_room = math.log(self._reach) * ranges + log(arc) * angles - self._log_clutter
        place = base if kind == POSITION else offset
        if kind == RANGE:
            place = Vec((length, *[0.0] * (width - 1)))
        noise = 2.0 * maximum(length_variance, angle_variance * length * length)

        score: Number = 0.0
        gain = stride = score
        for earlier in self._links:
            moved, apart = (sighting.step - earlier.step) * self._drift, place - earlier.place
            variance = noise + moved * moved + self._drift * self._drift * 1e-6
            fit = -0.5 * (
                apart.dot(apart) / variance + (ranges + angles) * log(math.tau * variance)
            )
            skipped = self._scans - earlier.scan - 1
            chained = earlier.score + log_room + fit - skipped * _MISSED
            found = chained, log_room + fit, maximum(apart.dot(apart), moved * moved)
            is_best = (skipped < _SCANS_KEPT) & (chained > score)
            score, gain, stride = where(is_best, found, (score, gain, stride))
        score = where(sighting.seen, score, -math.inf)
        return _Link(sighting.step, self._scans, place, score, gain, stride)


def _doubt(links: Sequence[_Link], best_score: Number) -> Number:
    """The best one's rivals are the others, and a scan that missed the target."""
    best_score, odds, gain, stride = maximum(best_score, 0.0), 0.0, 0.0, 0.0
    for link in links:
        odds = odds + exp(link.score - best_score)
        gain, stride = where(link.score == best_score, (link.gain, link.stride), (gain, stride))
    odds = maximum(odds, 1.0) + exp(-gain - _MISSED)
    return stride * (1.0 - 1.0 / odds)


def _either(is_first: Any, first: Sighting, second: Sighting) -> Sighting:
    """On a stack, the sightings of a scan differ only in their numbers."""
    if isinstance(is_first, bool):
        return first if is_first else second
    values = where(is_first, tuple(first.values), tuple(second.values))
    return first._replace(values=values, noise=where(is_first, first.noise, second.noise))


def scans_of(sightings: Sequence[Sighting]) -> list[Sequence[Sighting]]:
    """Grouped by when they were made, oldest first."""
    if len(sightings) < 2:
        return [sightings] if sightings else []
    scans: dict[float, list[Sighting]] = {}
    for sighting in sightings:
        scans.setdefault(sighting.step, []).append(sighting)
    return [scans[step][:MOST_IN_A_SCAN] for step in sorted(scans)]
