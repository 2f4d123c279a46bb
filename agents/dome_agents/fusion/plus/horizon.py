"""Where is the target going? Three forecasts, weighed by how each has done against the track.

They are the filter's own; that one corrected by a regression on the track's past; and what the
team's predictors foresee. The track judges them, so they learn with or without a truth.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, dot, total
from dome_agents.fusion.plus.foresight import Foreseen
from dome_agents.fusion.plus.radius import Radius
from dome_agents.fusion.plus.regression import Regression
from dome_agents.fusion.plus.track import Track
from dome_agents.fusion.plus.tuning import Tuning
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing

LAGS = (2, 5, 10, 18)
"""How far back the regression looks, in tenths of the horizon."""
FILTER, REGRESSION, PREDICTORS = range(3)
_SOLVE_EVERY = 4


class Forecast(NamedTuple):
    ahead: Floats
    radius: Floats
    weights: Floats


class _Made(NamedTuple):
    step: int
    candidates: Floats
    present: Any
    units: Floats
    features: Floats
    forecast: Forecast


class Horizon:
    def __init__(self, tuning: Tuning, briefing: Briefing, track: Track) -> None:
        self._tuning, self._horizon, self._track = tuning, briefing.horizon, track
        stride, lanes = max(round(briefing.horizon / 10), 1), len(track.exists)
        self._rate = tuning.slow_rate / stride
        self._lags = [lag * stride for lag in LAGS]
        self._trail: deque[Floats] = deque(maxlen=self._lags[-1] + 1)
        self._regression = Regression(len(LAGS) + 3, lanes, self._rate, tuning.ridge)
        self._radius = Radius(tuning.radius_rate, briefing.horizon, lanes)
        self._errors, self._counts = np.zeros((2, 3, lanes))
        self._waiting: deque[_Made] = deque()
        self._step = self._trail_from = -1

    def forecast(
        self,
        step: int,
        own: tuple[Floats, Floats],
        foreseen: Foreseen | None,
    ) -> Forecast:
        """The filter's ``own`` and what is ``foreseen`` each come with their variance."""
        track, (filtered, variance) = self._track, own
        if step != self._step + 1:
            self._trail_from = step
        self._step = step
        self._trail.appendleft(track.state[0])
        self._learn(step)
        if step % _SOLVE_EVERY == 0:
            self._regression.solve()

        has_past = step - np.maximum(track.started_at, self._trail_from) >= self._lags[-1]
        features = self._features(filtered) * (has_past & track.exists)
        far, far_variance, is_foreseen = foreseen or (filtered, variance, has_past & False)
        candidates = np.array([filtered, filtered + self._regression.predict(features), far])
        present = np.array([track.exists, has_past & track.exists, is_foreseen])

        # The predictors' worth changes as they come and go, so theirs is kept as a part of that.
        units = np.ones(self._errors.shape)
        units[PREDICTORS] = np.sqrt(far_variance) + TINY
        errors = np.where(self._counts > 0, self._errors, np.sqrt(variance))
        errors[PREDICTORS] = np.where(self._counts[PREDICTORS] > 0, errors[PREDICTORS], 1.0)
        errors *= units
        # Where they part by more than the predictors ever err, those have seen a manoeuvre coming.
        apart = candidates - far
        warning = np.sqrt(dot(apart, apart)) - errors[PREDICTORS]
        errors = np.maximum(errors, warning * is_foreseen)
        errors = np.where(present, errors + TINY, np.inf)
        errors[FILTER] = np.minimum(errors[FILTER], 1e100)
        weights = np.minimum.reduce(errors) / errors
        for _ in range(self._tuning.sharpness.bit_length() - 1):
            weights = weights * weights
        weights /= total(weights)
        ahead = filtered + total((candidates - filtered) * weights[:, None])
        forecast = Forecast(ahead, self._radius.around(variance), weights)
        self._waiting.append(_Made(step, candidates, present, units, features, forecast))
        return forecast

    def _features(self, filtered: Floats) -> Floats:
        """The filter's motion, and how the velocity differed over ever older spans."""
        (position, velocity, acceleration), steps = self._track.state, self._horizon
        straight = velocity * steps
        features = [straight, acceleration * (steps * steps / 2), filtered - position - straight]
        newer, newer_lag, later = position, 0, straight
        for lag in self._lags:
            older = self._trail[min(lag, len(self._trail) - 1)]
            earlier = (newer - older) * (steps / (lag - newer_lag))
            features.append(later - earlier)
            newer, newer_lag, later = older, lag, earlier
        return np.array(features)

    def _learn(self, step: int) -> None:
        track, waiting = self._track, self._waiting
        while waiting and waiting[0].step < step - self._horizon:
            waiting.popleft()
        if not waiting or waiting[0].step > step - self._horizon:
            return
        made, position = waiting.popleft(), track.state[0]
        # A track that has only coasted since would agree with its own forecast.
        is_judged = track.exists & (track.seen_at >= step - (self._horizon + 1) // 2)
        was_tracked = is_judged & made.present[FILTER]

        # The track's own error adds to the miss. Once would be right on average, but it varies.
        miss = position - made.forecast.ahead
        squared = dot(miss, miss) + track.position_variance() * 2.0
        self._radius.learn(squared > np.square(made.forecast.radius), was_tracked)

        counts = made.present & (
            is_judged & made.present[REGRESSION] & (track.started_at <= made.step)
        )
        misses = position - made.candidates
        self._counts += counts
        rate = np.maximum(self._rate, 1.0 / np.maximum(self._counts, 1.0)) * counts
        self._errors += (np.sqrt(dot(misses, misses)) / made.units - self._errors) * rate
        self._regression.learn(
            made.features, misses[FILTER], self._errors[FILTER], counts[REGRESSION]
        )
