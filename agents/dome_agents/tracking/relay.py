"""What a robot goes by when it does not see the target: the newest news that it has heard.

News is dated by the last step in which some robot had a recent reading behind it, and passing it
on keeps that date. A robot takes up only news that is newer than its own, so news flows away from
those who see, and dies when nobody does.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

from dome_agents.fusion.truth_gate import TruthGate
from dome_agents.lanes import add_scaled, any_lane, every_lane, maximum, where
from dome_agents.mission import Neighbour, Truth
from dome_agents.predictors.base import Prediction
from dome_agents.predictors.polynomial import ConstantVelocity
from dome_agents.sensing.onboard import coasted, lifetime
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec

_NEVER = -(1 << 40)
_TRUTHS_KEPT = 20
_LEAST_WEIGHT = 1e-12
"""A rule that gives its neighbours no weight at all still leaves them equal."""


class Relay:
    """With ``is_last_resort``, even an old prediction of the robot's own comes before news."""

    def __init__(self, briefing: Briefing, is_last_resort: bool) -> None:
        self._horizon, self._is_last_resort = briefing.horizon, is_last_resort
        self._recent = lifetime(briefing.dt) // 5
        """Steps for which a reading counts as recent, so that a slow sensor is not a blind one."""
        self._stalest = lifetime(briefing.dt) - self._recent
        self.staleness: Any = 0
        """Steps since the date of the news that the robot goes by. It is 0 while it sees."""
        self._known_at: Any = _NEVER
        nowhere = Vec([0.0] * briefing.dimensions)
        self._heard = Prediction(nowhere, nowhere)
        self._heard_in: Any = 0
        self._heard_date: Any = _NEVER
        self._truth = _TruthFollower(briefing)

    def has_expired(self, step: int) -> bool:
        """Whether the news that the robot last went by is too old for this step."""
        return every_lane(step - self._known_at > self._stalest)

    def note(self, truth: Truth) -> None:
        self._truth.waiting.append(truth)

    def choose(self, step: int, own: Prediction | None, own_age: Any) -> Prediction | None:
        """The robot's own prediction or, where that is newer, what it has heard."""
        if own is not None and not any_lane(own_age > self._recent):
            self._known_at, self.staleness = step, 0
            return own
        if told := self._truth.follow():
            # Dated a step back: it is second-hand, and yields to a neighbour that sees.
            told_at, prediction = told
            self._keep(prediction, told_at, told_at - 1)
        own_date = _NEVER if own is None else step - maximum(own_age - self._recent, 0)
        prefers_own = self._is_last_resort and own is not None
        self._known_at = own_date if prefers_own else maximum(own_date, self._heard_date)
        self.staleness = step - self._known_at
        if self.has_expired(step):
            return None
        heard = coasted(self._heard, step - self._heard_in, self._horizon)
        if own is None:
            return heard
        next_, ahead = where(self._known_at > own_date, heard[:2], own[:2])
        return own._replace(next=next_, ahead=ahead)

    def wanted(self, neighbour: Neighbour[Any]) -> Any:
        """A share from further off the target than this robot is could only bring older news."""
        return neighbour.heard & (neighbour.staleness <= self.staleness)

    def listen(
        self, step: int, neighbours: Sequence[Neighbour[Any]], trust: Sequence[Number] | None
    ) -> Prediction | None:
        """Keep the blend of the shares from nearer the target, if they bring news.

        It is returned to a robot that has nothing else to go by in this step.
        """
        if not any_lane(self.staleness):
            return None
        next_ = ahead = self._heard.next * 0.0
        total, date = 0.0, _NEVER
        for place, one in enumerate(neighbours):
            its_date = step - one.age - one.staleness
            nearer = one.heard & (one.staleness < self.staleness)
            counts = nearer & (step - its_date <= self._stalest)
            weight = (maximum(trust[place], _LEAST_WEIGHT) if trust else 1.0) * counts
            share = coasted(Prediction(one.share.next, one.share.ahead), one.age, self._horizon)
            next_ = add_scaled(next_, share.next, weight)
            ahead = add_scaled(ahead, share.ahead, weight)
            total, date = total + weight, maximum(date, where(counts, its_date, _NEVER))
        is_news = date > self._known_at
        if not any_lane(is_news):
            return None
        total = where(is_news, total, 1.0)
        blend = Prediction(next_ / total, ahead / total)
        self._keep(blend, step, where(is_news, date, _NEVER))
        return blend if self.has_expired(step) and every_lane(is_news) else None

    def _keep(self, heard: Prediction, step: int, date: Any) -> None:
        kept = *self._heard[:2], self._heard_in, self._heard_date
        next_, ahead, self._heard_in, self._heard_date = where(
            date > self._heard_date, (*heard[:2], step, date), kept
        )
        self._heard = Prediction(next_, ahead)


class _TruthFollower:
    """Predicts from the truth alone. It waits to be asked, so a robot that sees pays little."""

    def __init__(self, briefing: Briefing) -> None:
        self.waiting: deque[Truth] = deque(maxlen=_TRUTHS_KEPT)
        self._horizon = briefing.horizon
        self._filter, self._gate = ConstantVelocity(briefing), TruthGate(briefing)
        self._newest: tuple[int, Prediction] | None = None

    def follow(self) -> tuple[int, Prediction] | None:
        """If a truth is waiting: the newest one's step, and the prediction as of that step."""
        if not self.waiting:
            return None
        while self.waiting:
            truth = self.waiting.popleft()
            expected = truth.position
            if self._newest:
                step, prediction = self._newest
                expected = coasted(prediction, truth.step - step - 1, self._horizon).next
            fix, _ = self._gate.admit(truth, expected, expected)
            prediction = self._filter.predict(truth.step, fix)
            self._newest = truth.step, prediction
        shift = self._gate.shift
        return truth.step, Prediction(prediction.next + shift, prediction.ahead + shift)
