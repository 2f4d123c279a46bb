"""DOME's four phases, for two questions in turn.

*Where is the target?* ``Near`` predicts the next step, and is judged by the truth. Its answers,
corrected by the truth as far as that deserves, make up the trail.

*Where is it going?* ``Far`` predicts the horizon, and is judged by the trail. So it learns in every
step, however rare, late or noisy the truth is.

Both weigh candidates by the squared error that they expect of each. What ``Far`` learned from a
bad trail is forgotten once the trail is good again.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from dome_agents.fusion.base import Fused, Rule
from dome_agents.fusion.plus.acquaintances import Acquaintances, Offer
from dome_agents.fusion.plus.far import Far
from dome_agents.fusion.plus.near import Near
from dome_agents.fusion.plus.radius import Radius
from dome_agents.fusion.plus.recovery import Recovery
from dome_agents.fusion.plus.trail import Trail
from dome_agents.fusion.plus.truth_gate import TruthGate
from dome_agents.fusion.plus.tuning import Tuning
from dome_agents.lanes import any_lane, sqrt
from dome_agents.mission import Neighbour
from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec
from dome_bus.wire.tick import Truth

_LONGEST_SKIP = 5
"""Missed steps that are coasted through. After more, the target's motion is learned afresh."""
_OWN_KEY = -1


class PlusShare(NamedTuple):
    """A doubt is the root of the squared error that the sender expects of its prediction."""

    next: Vec
    ahead: Vec
    next_doubt: Number
    ahead_doubt: Number


Predicted = TypeVar("Predicted", PlusShare, Fused)


class DomePlus(Rule[PlusShare]):
    Share = PlusShare
    stackable = True
    max_age = 10
    survives_gaps = True
    follows_truth = True
    tuning = Tuning()

    def __init__(self, briefing: Briefing) -> None:
        self._horizon = briefing.horizon
        self._trail = Trail(self._horizon)
        self._gate = TruthGate(briefing)
        self._near = Near(self.tuning, self._trail, self._gate, briefing)
        self._far = Far(self.tuning, self._trail, self._horizon)
        self._recovery = Recovery(self.tuning, self._trail.stride, briefing.scale)
        self._radius = Radius(self._horizon)
        self._acquaintances = Acquaintances(self.tuning, briefing.dimensions)
        self._finished: int | None = None
        self._silence = 0
        """Steps since a truth came."""

    def learn(self, truth: Truth) -> None:
        self._silence = 0
        self._radius.learn(*(self._near.learn(truth) or (truth, False)))

    def fuse_locally(self, step: int, onboard: Prediction) -> PlusShare:
        self._gate.note_silence(self._silence)
        self._silence += 1
        self._catch_up(step, onboard)
        self._far.learn(step)
        recovered = self._recovery.has_come(self._near.trail_variance)
        if any_lane(recovered):
            self._far.forget(recovered)
            self._acquaintances.forget_far(recovered)
        near = self._near.fuse_locally(step, onboard.next)
        far = self._far.fuse_locally(step, onboard, near, self._near.onboard_noise)
        share = PlusShare(near.position, far.position, sqrt(near.variance), sqrt(far.variance))
        self._own = step, share
        return self._shifted(share, 1.0)

    def fuse_socially(self, neighbours: Sequence[Neighbour[PlusShare]]) -> Fused:
        step, share = self._own
        if self._gate.has_shifted:
            neighbours = [one._replace(share=self._shifted(one.share, -1.0)) for one in neighbours]
        everyone = [Neighbour(_OWN_KEY, share, 0), *neighbours]
        offers = [self._offer(one, step) for one in everyone]
        next_, dissents = self._near.fuse_socially(step, offers)
        far, weights = self._far.fuse_socially(step, offers, dissents)
        self._finished = step
        fused = Fused(
            far.position if self._horizon == 1 else next_,
            far.position,
            weights,
            self._far.onboard_weight,
            self._radius.around(step, far),
        )
        return self._shifted(fused, 1.0)

    def boast(self, share: PlusShare) -> PlusShare:
        return share._replace(next_doubt=0.0, ahead_doubt=0.0)

    def _shifted(self, made: Predicted, sign: float) -> Predicted:
        """Into the frame of a truth that has moved, or with a negative sign, out of it."""
        if not self._gate.has_shifted:
            return made
        shift = self._gate.shift * sign
        return made._replace(next=made.next + shift, ahead=made.ahead + shift)

    def _offer(self, neighbour: Neighbour[PlusShare], step: int) -> Offer:
        _, (next_, ahead, next_doubt, ahead_doubt), age, heard, _ = neighbour
        if any_lane(age):
            # By its own velocity. This robot's would feed back on itself, and swing ever wider.
            moved = (ahead - next_) * (age / max(self._horizon - 1, 1))
            next_, ahead = next_ + moved, ahead + moved
        sender = self._acquaintances.meet(neighbour, step)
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
