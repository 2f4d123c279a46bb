"""What the team's own predictors, of any make, say about the horizon.

Their predictions are sightings of where the target will be, so a second track follows them. When a
prediction's horizon comes, the robot learns two things of that predictor: how much of its present
error it carries over to the horizon, and how far off it is once that is taken away.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import dot, some
from dome_agents.filtering.misfit import LEAST_NOISE
from dome_agents.fusion.plus.track import Track
from dome_agents.fusion.plus.tuning import Tuning
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import FORESEES, KIND, NEXT_POINT, NOISE, POINT, TIME, vectors


class Foreseen(NamedTuple):
    position: Floats
    variance: Floats
    counts: Any
    """The lanes in which it means anything."""


class _Made(NamedTuple):
    """Arrays begin with the sources."""

    due: int
    ages: Any
    ahead: Floats
    present_error: Floats
    corrected: Floats
    excuse: Floats
    """The part of its variance that the correction was known to add."""
    counts: Any


class Foresight:
    def __init__(self, tuning: Tuning, briefing: Briefing, near: Track) -> None:
        self._near, self._horizon, self._scale = near, briefing.horizon, briefing.scale
        self._columns, self._rate = vectors(briefing.dimensions), tuning.steady_rate
        self._plausible = (tuning.gate * near.setting.swerve) ** 0.5 * briefing.horizon
        self._least = (LEAST_NOISE * briefing.scale) ** 2
        sources, lanes = near.credit().shape
        self.track = Track(tuning, briefing, sources, lanes)
        self._reports: Floats | None = None
        self._errors, self._counts, self._squares, self._products = np.zeros((4, sources, lanes))
        """Each predictor's squared error on an axis, how often it has been judged, and the two
        sums of the regression of its error at the horizon on its present one."""
        self._waiting: deque[_Made] = deque()

    def forget(self, strangers: Any) -> None:
        for learned in (self._counts, self._squares, self._products):
            learned[strangers] = 0.0
        self.track.forget(strangers)

    def update(self, step: int, reports: Floats, fresh: Any) -> Foreseen:
        # The filter's own forecast says what is out of the question.
        _, _, forecast, variance = self._near.outlook
        self._judge(step)
        fresh = fresh & (reports[:, FORESEES] > 0) & self._near.exists
        made = self._corrected(step, reports, fresh)
        if some(fresh):
            self._waiting.append(made)
        # A prediction that came ready-made states its own noise. Any other must first be judged.
        fresh = fresh & ((self._counts > 0) | (reports[:, KIND] == NEXT_POINT))
        reach = np.square(self._plausible + np.sqrt(variance))
        fresh = fresh & (dot(made.corrected - forecast, made.corrected - forecast) < reach)

        stated = np.square(reports[:, NOISE] * self._scale)
        spread = np.sqrt(np.where(self._counts > 0, self._errors, stated) + made.excuse)
        sightings = np.zeros(reports.shape)
        sightings[:, TIME], sightings[:, KIND] = reports[:, TIME], POINT
        sightings[:, self._columns.base], sightings[:, NOISE] = made.corrected, spread / self._scale
        self._reports = np.where(
            fresh[:, None], sightings, 0.0 if self._reports is None else self._reports
        )
        self.track.update(step, self._reports, fresh)

        position = self.track.outlook.state[0]
        is_recent = step - self.track.seen_at <= (self._horizon + 1) // 2
        is_plausible = dot(position - forecast, position - forecast) < reach
        counts = self.track.exists & self._near.exists & is_recent & is_plausible
        # A predictor's errors persist, so they don't average out as the track takes them to.
        noises = np.square(self._reports[:, NOISE] * self._scale)
        is_current = (self._reports[:, KIND] > 0) & (step - self._reports[:, TIME] <= self._horizon)
        best = np.minimum.reduce(np.where(is_current, noises, np.inf))
        variance = np.maximum(self.track.outlook.variance, np.where(counts, best, 0.0))
        return Foreseen(position, variance, counts)

    def _corrected(self, step: int, reports: Floats, fresh: Any) -> _Made:
        base, offset, foresight = (reports[:, one] for one in self._columns)
        window, width = self._near.window, base.shape[1]
        ages = np.minimum(step - np.rint(reports[:, TIME]), window.depth).astype(np.int64)
        after = window.expected(step + 1 - ages)
        is_earlier = reports[:, KIND, None] != NEXT_POINT
        error = (base + offset - after[:, 0] + after[:, 1] * is_earlier) * fresh[:, None]
        carried = self._products / (self._squares + 1.0)
        unsure = dot(error, error) / (self._squares + 1.0) / width
        excuse = unsure + carried * carried * self._near.outlook.variance / width
        ahead = base + offset + foresight
        corrected = ahead - error * carried[:, None]
        return _Made(step + self._horizon, ages, ahead, error, corrected, excuse, fresh)

    def _judge(self, step: int) -> None:
        """The mean error is geometric, so a predictor that mends is soon forgiven."""
        while self._waiting and self._waiting[0].due <= step:
            made = self._waiting.popleft()
            if made.due < step:
                continue
            after = self._near.window.expected(step + 1 - made.ages)
            outcome, counts = after[:, 0] - after[:, 1], made.counts & self._near.exists
            miss = made.corrected - outcome
            error = dot(miss, miss) / miss.shape[1] + self._least
            usual = np.where(self._counts > 0, self._errors, error)
            weight = counts / (usual + error)
            kept = 1.0 - self._rate * counts
            self._squares = (
                self._squares * kept + dot(made.present_error, made.present_error) * weight
            )
            self._products = (
                self._products * kept + dot(made.present_error, made.ahead - outcome) * weight
            )

            self._counts += counts
            rate = np.maximum(self._rate, 1.0 / np.maximum(self._counts, 1.0)) * counts
            unexcused = np.minimum(np.maximum(usual, error - 2.0 * made.excuse), error)
            self._errors = usual * np.exp(np.log(unexcused / usual) * rate)
