"""What the team's own predictors, of any make, say about the horizon.

Their predictions are sightings of where the target will be, so a second track follows them. Each
predictor's noise is the error that it has shown when its horizon came.
"""

from collections import deque
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import dot, some
from dome_agents.filtering.misfit import LEAST_NOISE
from dome_agents.fusion.plus.track import Track
from dome_agents.fusion.plus.tuning import Tuning
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.wire.reports import FORESEES, KIND, NOISE, POINT, TIME, vectors


class Foresight:
    def __init__(self, tuning: Tuning, briefing: Briefing, near: Track) -> None:
        self._near, self._horizon, self._scale = near, briefing.horizon, briefing.scale
        self._columns, self._rate = vectors(briefing.dimensions), tuning.quick_rate / 2
        self._plausible = (tuning.gate * near.trust.swerve) ** 0.5 * briefing.horizon
        sources, lanes = near.trust.time.shape
        self.track = Track(tuning, briefing, sources, lanes)
        self._reports: Floats | None = None
        self._errors, self._counts = np.zeros((2, sources, lanes))
        """Each predictor's squared error on an axis, and how often it has been judged."""
        self._waiting: deque[tuple[int, Any, Floats, Any]] = deque()

    def forget(self, strangers: Any) -> None:
        self._counts[strangers] = 0.0
        self.track.trust.forget(strangers)

    def update(
        self, step: int, reports: Floats, fresh: Any, forecast: Floats, variance: Floats
    ) -> None:
        """The filter's own ``forecast`` and its ``variance`` say what is out of the question."""
        self._judge(step)
        base, offset, foresight = (reports[:, one] for one in self._columns)
        ahead = base + offset + foresight
        # A predictor is no better than the sensor behind it.
        fresh = fresh & (reports[:, FORESEES] > 0) & self._near.trust.fits
        if some(fresh):
            ages = np.minimum(step - np.rint(reports[:, TIME]), self._near.window.depth)
            self._waiting.append((step + self._horizon, ages.astype(np.int64), ahead, fresh))
        apart = ahead - forecast
        fresh = fresh & (np.sqrt(dot(apart, apart)) < self._plausible + np.sqrt(variance))

        made = np.zeros(reports.shape)
        made[:, TIME], made[:, KIND], made[:, self._columns.base] = reports[:, TIME], POINT, ahead
        shown = np.sqrt(self._errors) / self._scale
        spread = np.where(self._counts > 0, shown, reports[:, NOISE])
        made[:, NOISE] = spread / np.sqrt(self._near.trust.weight)
        if self._reports is None:
            self._reports = np.zeros(reports.shape)
        self._reports = np.where(fresh[:, None], made, self._reports)
        self.track.update(step, self._reports, fresh)

    def _judge(self, step: int) -> None:
        """The mean is geometric, so a predictor that mends is soon forgiven."""
        while self._waiting and self._waiting[0][0] <= step:
            due, ages, ahead, counts = self._waiting.popleft()
            if due < step:
                continue
            after = self._near.window.expected(step + 1 - ages)
            miss = ahead - (after[:, 0] - after[:, 1])
            error = dot(miss, miss) / len(miss[0]) + (LEAST_NOISE * self._scale) ** 2
            counts = counts & self._near.exists
            earlier = np.where(self._counts > 0, self._errors, error)
            self._counts += counts
            rate = np.maximum(self._rate, 1.0 / np.maximum(self._counts, 1.0)) * counts
            self._errors = earlier * np.exp(np.log(error / earlier) * rate)
