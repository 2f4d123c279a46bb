"""DOME's four phases, for two questions in turn.

*Where is the target?* ``Near`` predicts the next step, and is judged by the truth. Its answers,
corrected by the truth as far as that deserves, make up the trail.

*Where is it going?* ``Far`` predicts the horizon, and is judged by the trail. So it learns in every
step, however rare, late or noisy the truth is.

Both weigh candidates by the squared error that they expect of each. There is no reset.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.fusion.base import Fused, Rule
from dome_agents.fusion.plus.far import Far
from dome_agents.fusion.plus.near import Near
from dome_agents.fusion.plus.radius import Radius
from dome_agents.fusion.plus.roster import Offer, Roster
from dome_agents.fusion.plus.trail import Trail
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.lanes import any_lane, sqrt
from dome_agents.mission import Neighbour, Truth
from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec

_LONGEST_SKIP = 5
"""Missed steps that are coasted through. After more, the target's motion is learned afresh."""
_OWN_KEY = -1


class PlusShare(NamedTuple):
    """A doubt is the root of the squared error that the sender expects of its prediction."""

    next: Vec
    ahead: Vec
    next_doubt: Number
    ahead_doubt: Number


class DomePlus(Rule[PlusShare]):
    Share = PlusShare
    stackable = True
    max_age = 10
    tuning = Tuning()

    def __init__(self, briefing: Briefing) -> None:
        self._horizon = briefing.horizon
        self._trail = Trail(self._horizon)
        self._near = Near(self.tuning, self._trail, briefing.dimensions)
        self._far = Far(self.tuning, self._trail, self._horizon)
        self._radius = Radius(self._horizon)
        self._roster = Roster(self.tuning, briefing.dimensions)
        self._finished: int | None = None

    def learn(self, truth: Truth) -> None:
        self._near.learn(truth)
        self._radius.learn(truth)

    def fuse_locally(self, step: int, onboard: Prediction) -> PlusShare:
        self._catch_up(step, onboard)
        self._far.learn(step)
        near = self._near.fuse_locally(step, onboard.next)
        far = self._far.fuse_locally(step, onboard, near, self._near.onboard_noise)
        share = PlusShare(near.position, far.position, sqrt(near.variance), sqrt(far.variance))
        self._own = step, share
        return share

    def fuse_socially(self, neighbours: Sequence[Neighbour[PlusShare]]) -> Fused:
        step, share = self._own
        everyone = [Neighbour(_OWN_KEY, share, 0), *neighbours]
        offers = [self._offer(one, step) for one in everyone]
        next_, dissents = self._near.fuse_socially(step, offers)
        far, weights = self._far.fuse_socially(step, offers, dissents)
        self._finished = step
        return Fused(
            far.position if self._horizon == 1 else next_,
            far.position,
            weights,
            self._far.onboard_weight,
            self._radius.around(step, far),
        )

    def boast(self, share: PlusShare) -> PlusShare:
        return share._replace(next_doubt=0.0, ahead_doubt=0.0)

    def _offer(self, neighbour: Neighbour[PlusShare], step: int) -> Offer:
        _, (next_, ahead, next_doubt, ahead_doubt), age, heard = neighbour
        if any_lane(age):
            # By its own velocity. This robot's would feed back on itself, and swing ever wider.
            moved = (ahead - next_) * (age / max(self._horizon - 1, 1))
            next_, ahead = next_ + moved, ahead + moved
        sender = self._roster.meet(neighbour, step)
        return Offer(sender, next_, ahead, next_doubt, ahead_doubt, age, heard)

    def _catch_up(self, step: int, onboard: Prediction) -> None:
        if self._finished is None or step - self._finished - 1 > _LONGEST_SKIP:
            velocity = (onboard.ahead - onboard.next) / max(self._horizon - 1, 1)
            self._near.start(step, onboard.next, velocity)
            self._far.start(step, onboard.ahead, velocity)
        else:
            for _ in range(step - self._finished - 1):
                self._near.skip()
                self._far.skip()
        self._finished = step - 1
