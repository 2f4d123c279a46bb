"""Where is the target going? Three forecasts, weighed by how each has done against the track.

They are the filter's own; that one corrected by a regression on the track's past; and what the
team's predictors foresee. The track judges them, so they learn with or without a truth.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from dome_agents.filtering.arrays import TINY, dot, total
from dome_agents.filtering.imm import Outlook
from dome_agents.filtering.unrolling import unrolled
from dome_agents.fusion.plus import regression
from dome_agents.fusion.plus.foresight import Foreseen
from dome_agents.fusion.plus.radius import Radius
from dome_agents.fusion.plus.track import Track
from dome_agents.fusion.plus.tuning import Setting
from dome_bus.draws import Floats

LAGS = (2, 5, 10, 18)
"""How far back the regression looks, in tenths of the horizon."""
FILTER, REGRESSION, PREDICTORS = range(3)
_SOLVE_EVERY = 4


class Forecast(NamedTuple):
    ahead: Floats
    radius: Floats
    weights: Floats
    candidates: Floats
    present: Any
    units: Floats
    """Those in which each candidate's error is kept."""
    features: Floats


class _Learned(NamedTuple):
    errors: Floats
    counts: Floats
    sums: Floats
    radius: Radius


class Horizon:
    def __init__(self, track: Track) -> None:
        self._setting, self._track = track.setting, track
        self._lags = [lag * self._setting.stride for lag in LAGS]
        self._trail: deque[Floats] = deque(maxlen=self._lags[-1] + 1)
        size, zero = len(LAGS) + 3, np.zeros(len(track.exists))
        by_candidate, sums = np.zeros((3, len(zero))), np.zeros((size, size + 1, len(zero)))
        self._learned = _Learned(by_candidate, by_candidate, sums, Radius(zero, zero))
        self._coefficients = np.zeros((size, len(zero)))
        self._waiting: deque[tuple[int, Forecast]] = deque()
        self._step = self._trail_from = -1

    def forecast(self, step: int, foreseen: Foreseen | None) -> Forecast:
        track, trail, outlook = self._track, self._trail, self._track.outlook
        if step != self._step + 1:
            self._trail_from = step
        self._step = step
        trail.appendleft(outlook.state[0])
        self._learn(step)
        if step % _SOLVE_EVERY == 0:
            (self._coefficients,) = regression.solve(self._setting.tuning.ridge, self._learned.sums)

        has_past = np.maximum(track.started_at, self._trail_from) <= step - self._lags[-1]
        past = tuple(trail[min(lag, len(trail) - 1)] for lag in self._lags)
        foreseen = foreseen or Foreseen(outlook.ahead, outlook.ahead_variance, has_past & False)
        errors, counts, _, radius = self._learned
        known = track.exists, has_past, errors, counts, self._coefficients, radius
        made = _forecast(self._setting, outlook, past, foreseen, *known)
        self._waiting.append((step, made))
        return made

    def _learn(self, step: int) -> None:
        track, waiting, horizon = self._track, self._waiting, self._setting.horizon
        while waiting and waiting[0][0] < step - horizon:
            waiting.popleft()
        if waiting and waiting[0][0] == step - horizon:
            # A track that has only coasted since would agree with its own forecast.
            is_judged = track.exists & (track.seen_at >= step - (horizon + 1) // 2)
            is_unbroken = track.started_at <= step - horizon
            outcome = track.outlook.state[0], track.outlook.variance, is_judged, is_unbroken
            self._learned = _learn(self._setting, waiting.popleft()[1], self._learned, *outcome)


@unrolled
def _forecast(
    setting: Setting,
    outlook: Outlook,
    past: tuple[Floats, ...],
    foreseen: Foreseen,
    exists: Any,
    has_past: Any,
    errors: Floats,
    counts: Floats,
    coefficients: Floats,
    radius: Radius,
) -> Forecast:
    filtered, spread = outlook.ahead, np.sqrt(outlook.ahead_variance)
    features = _features(setting, outlook, past) * (has_past & exists)
    corrected = filtered + regression.predict(features, coefficients)
    candidates = np.stack([filtered, corrected, foreseen.position])
    present = np.stack([exists, has_past & exists, foreseen.counts])

    # The predictors' worth changes as they come and go, so their error is kept in their own spread.
    one = spread * 0.0 + 1.0
    units = np.stack([one, one, np.sqrt(foreseen.variance) + TINY])
    errors = np.where(counts > 0, errors, np.stack([spread, spread, one])) * units
    # Where they part by more than the predictors usually err, those have seen a manoeuvre coming.
    apart, usual = candidates - foreseen.position, errors[PREDICTORS] * setting.tuning.warning
    is_credible = foreseen.counts & (errors[PREDICTORS] < errors[FILTER] * setting.tuning.warning)
    errors = np.maximum(errors, (np.sqrt(dot(apart, apart)) - usual) * is_credible)

    errors = np.where(present, errors + TINY, 1.0 / TINY)
    weights = np.minimum.reduce(errors) / errors
    for _ in range(setting.tuning.squarings):
        weights = weights * weights
    weights = weights / total(weights)
    ahead = filtered + total((candidates - filtered) * weights[:, None])
    return Forecast(ahead, radius.around(spread), weights, candidates, present, units, features)


def _features(setting: Setting, outlook: Outlook, past: tuple[Floats, ...]) -> Floats:
    """The filter's motion, and how the velocity differed over ever older spans."""
    (position, velocity, acceleration), steps = outlook.state, setting.horizon
    straight = velocity * steps
    features = [straight, acceleration * (steps * steps / 2), outlook.ahead - position - straight]
    newer, newer_lag, later = position, 0, straight
    for lag, older in zip(LAGS, past, strict=True):
        earlier = (newer - older) * (steps / ((lag - newer_lag) * setting.stride))
        features.append(later - earlier)
        newer, newer_lag, later = older, lag, earlier
    return np.stack(features)


@unrolled
def _learn(
    setting: Setting,
    made: Forecast,
    learned: _Learned,
    position: Floats,
    variance: Floats,
    is_judged: Any,
    is_unbroken: Any,
) -> _Learned:
    tuning, slow_rate = setting.tuning, setting.tuning.slow_rate / setting.stride
    # The track's own error adds to the miss. Once would be right on average, but it varies.
    miss = position - made.ahead
    missed = dot(miss, miss) + variance * 2.0 > np.square(made.radius)
    counted = is_judged & made.present[FILTER]
    radius = learned.radius.after(missed, counted, tuning.steady_rate, setting.horizon)

    # The first two are judged on the same steps, or a new track's errors would count against one.
    both = made.present[REGRESSION]
    judged = np.stack([both, both, made.present[PREDICTORS]]) & (is_judged & is_unbroken)
    misses, counts = position - made.candidates, learned.counts + judged
    sizes = np.sqrt(dot(misses, misses))
    rate = np.maximum(slow_rate, 1.0 / np.maximum(counts, 1.0)) * judged
    errors = learned.errors + (sizes / made.units - learned.errors) * rate
    sample = made.features, misses[FILTER], sizes[REGRESSION], errors[FILTER]
    sums = regression.learn(learned.sums, *sample, judged[REGRESSION], slow_rate)
    return _Learned(errors, counts, sums, radius)
