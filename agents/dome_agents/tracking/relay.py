"""What a robot goes by when it does not see the target: the newest news that it has heard.

News is dated by the last step in which some robot had a recent reading behind it, and passing it
on keeps that date. A robot takes up only news that is newer than its own, so news flows away from
those who see, and dies when nobody does.
"""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.lanes import NEVER, add_scaled, any_lane, maximum, minimum, negated, where
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_agents.sensing.onboard import Onboard, coasted, lifetime, recent_steps
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_TRUTHS_KEPT = 5
_LEAST_WEIGHT = 1e-12
"""A rule that gives its neighbours no weight at all still leaves them equal."""


class Relay:
    """With ``is_last_resort``, even an old prediction of the robot's own comes before news."""

    def __init__(self, briefing: Briefing, is_last_resort: bool) -> None:
        self._horizon, self._is_last_resort = briefing.horizon, is_last_resort
        self._recent = recent_steps(briefing.dt)
        """Steps for which a reading counts as recent."""
        self._longest_period = lifetime(briefing.dt) // 2
        self._stalest = lifetime(briefing.dt) - self._recent
        self.staleness: Any = 0
        """Steps since the date of the news that the robot goes by. It is 0 while it sees."""
        self.sees = False
        """Whether every lane has a recent reading. Most steps are so, and can skip the rest."""
        self._date: Any = NEVER
        nowhere = Vec([0.0] * briefing.dimensions)
        self._heard = Prediction(nowhere, nowhere)
        self._heard_in: Any = 0
        self._heard_date: Any = NEVER
        self._truths: deque[Truth] = deque(maxlen=_TRUTHS_KEPT)
        self._is_truth_new = False

    def has_expired(self, step: int) -> Any:
        """Whether the news that the robot last went by is too old for this step."""
        return step - self._date > self._stalest

    def sighted_at(self, step: int, onboard: Onboard) -> Any:
        """About when the sighting behind what the robot goes by was made."""
        return maximum(step - onboard.age, self._date - self._recent)

    def note(self, truth: Truth) -> None:
        self._truths.append(truth)
        self._is_truth_new = True

    def choose(
        self, step: int, own: Prediction | None, onboard: Onboard
    ) -> tuple[Prediction | None, Any]:
        """The robot's own prediction or, if newer, what it has heard; and the lanes with either."""
        self.sees = not any_lane(onboard.age > self._recent)
        if self.sees:
            self._date, self.staleness = step, 0
            return own, True
        if self._is_truth_new:
            self._is_truth_new, told_at = False, self._truths[-1].step
            # Dated a step back: it is second-hand, and yields to a neighbour that sees.
            self._keep(_along_line(self._truths, self._horizon), told_at, told_at - 1)
        # A sensor that is always slow is not a blind one.
        recent = maximum(self._recent, minimum(onboard.period, self._longest_period))
        own_date = where(onboard.is_valid, step - maximum(onboard.age - recent, 0), NEVER)
        goes_by_news = (self._heard_date > own_date) & negated(
            self._is_last_resort & onboard.is_valid
        )
        self._date = where(goes_by_news, self._heard_date, own_date)
        self.staleness = step - self._date
        has_basis = negated(self.has_expired(step))
        if not any_lane(has_basis):
            return None, False
        heard = coasted(
            self._heard, minimum(step - self._heard_in, self._stalest + 1), self._horizon
        )
        if own is None:
            return heard, has_basis
        if not isinstance(goes_by_news, bool):
            # News has no covariance. Beside lanes that have one, NaN must say so.
            unknown = [None if given is None else math.nan for given in own[2:]]
            heard = Prediction(heard.next, heard.ahead, *unknown)
        return where(goes_by_news, heard, own), has_basis

    def listen(
        self, step: int, neighbours: Sequence[Neighbour[Any]], trust: Sequence[Number]
    ) -> tuple[Prediction, Any]:
        """Blend the shares from nearer the target. Returns that, and the lanes where it is news."""
        next_ = ahead = self._heard.next * 0.0
        total, date = 0.0, NEVER
        for one, trusted in zip(neighbours, trust, strict=True):
            its_date = step - one.age - one.staleness
            is_nearer = one.heard & (one.staleness < self.staleness)
            counts = is_nearer & (step - its_date <= self._stalest)
            if counts is False:
                continue
            weight = maximum(trusted, _LEAST_WEIGHT) * counts
            share = coasted(Prediction(one.share.next, one.share.ahead), one.age, self._horizon)
            next_ = add_scaled(next_, share.next, weight)
            ahead = add_scaled(ahead, share.ahead, weight)
            total, date = total + weight, maximum(date, where(counts, its_date, NEVER))
        is_news = date > self._date
        total = where(is_news, total, 1.0)
        blend = Prediction(next_ / total, ahead / total)
        self._keep(blend, step, where(is_news, date, NEVER))
        return blend, is_news

    def _keep(self, heard: Prediction, step: int, date: Any) -> None:
        kept = self._heard, self._heard_in, self._heard_date
        self._heard, self._heard_in, self._heard_date = where(
            date > self._heard_date, (heard, step, date), kept
        )


def _along_line(truths: Sequence[Truth], horizon: int) -> Prediction:
    """From the newest truth's step, by Theil and Sen's line, which one wild fix does not move."""
    steps = np.array([truth.step for truth in truths]) - truths[-1].step
    fixes = np.stack(np.broadcast_arrays(*(truth.position for truth in truths)), axis=-1)
    first, second = np.triu_indices(len(truths), 1)
    slopes = (fixes[..., second] - fixes[..., first]) / (steps[second] - steps[first])
    velocity = np.median(slopes, axis=-1) if len(first) else fixes[..., 0] * 0.0
    position = np.median(fixes - velocity[..., None] * steps, axis=-1)
    next_, ahead = (position + velocity * reach for reach in (1, horizon))
    return Prediction(*(Vec(one.tolist() if one.ndim == 1 else one) for one in (next_, ahead)))
