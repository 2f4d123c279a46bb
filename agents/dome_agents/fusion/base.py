"""What a fusion rule is. A ``Rule`` fuses predictions, and a ``SightingRule`` raw sightings."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from dome_agents.lanes import distance, minimum
from dome_agents.mission import Neighbour, ShareT
from dome_agents.predictors.base import Prediction
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.tracking import MAX_TRUTH_DELAY
from dome_bus.vectors import Number, Vec
from dome_bus.wire.sighting import Sighting
from dome_bus.wire.tick import Lie, Truth

Entry = TypeVar("Entry")


class Fused(NamedTuple):
    """The social prediction. The rest is optional, and goes to telemetry."""

    next: Vec
    ahead: Vec
    weights: Sequence[Number] | None = None
    """The robot's own weight, then one for each neighbour that the rule was given."""
    onboard_weight: Number = math.nan
    radius: Number = math.nan
    """The truth should be this close to ``ahead`` nine times in ten."""


class Rule(Generic[ShareT]):
    """Built as ``Rule(briefing, **options)``, once for each robot. Subclassing is optional.

    A class that sets ``stackable = True`` itself promises to follow ``dome_agents.lanes``, and the
    batch engine then runs thousands of robots through one instance.
    """

    Share: ClassVar[type[Any]]
    """A NamedTuple. Its ``next`` and ``ahead`` are the local prediction."""
    max_age = 0
    """The age, in steps, of the oldest share to be given. With 0, only fresh ones are."""
    survives_gaps = False
    """Unless it is true, the rule is built anew when the robot's prediction has expired."""
    follows_truth = False
    """Whether the truth is a source to it, so that a blind robot can go by the truth alone."""
    cooperates = True
    """False for a reference, whose robot goes by others only when it has no prediction at all."""
    dates_sightings = False
    """Whether it wants ``note_sighting``."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def learn(self, truth: Truth) -> None:
        """Called first, in a step that brings a truth newer than any before."""

    def note_sighting(self, step: Any) -> None:
        """The step of the sighting behind the prediction that ``fuse_locally`` is about to get."""

    def fuse_locally(self, step: int, onboard: Prediction) -> ShareT:
        """Return the share. After a pause, ``step`` jumps."""
        raise NotImplementedError

    def fuse_socially(self, neighbours: Sequence[Neighbour[ShareT]]) -> Fused:
        raise NotImplementedError

    def boast(self, share: ShareT) -> ShareT:
        """The share as a liar would send it to win the most trust."""
        return share


class Observation(NamedTuple):
    """What a step brings a robot, before it hears from the others."""

    step: int
    sightings: Sequence[Sighting]
    truth: Truth | None
    """If there is one that is newer than any before."""
    onboard: Prediction | None
    is_onboard_recent: Any
    """Whether that rests on a sighting of the last second."""


class SightingRule(Generic[ShareT]):
    """Built as ``Rule(briefing, **options)``, and called in every step, whatever the robot sees."""

    Share: ClassVar[type[Any]]
    max_age = 0
    """The age, in steps, of the oldest share to be given. With 0, only fresh ones are."""
    news_age: Any = 0
    """Steps since the newest sighting behind the last prediction, if the rule can tell."""
    is_sharing: Any = True
    is_predicting: Any = True
    """When stacked: the lanes in which the last share, and the last prediction, have a meaning."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def observe(self, observation: Observation) -> ShareT | None:
        """Return the share, if there is anything to say."""
        raise NotImplementedError

    def fuse(self, neighbours: Sequence[Neighbour[ShareT]]) -> Fused | None:
        """Return the prediction, if there is one."""
        raise NotImplementedError

    def falsify(self, share: ShareT, lie: Lie) -> ShareT:
        """The share as a liar would send it. Unless overridden, every ``Vec`` in it is shifted."""
        fields: Any = share
        shifted: ShareT = fields._make(
            one + lie.next if type(one) is Vec else one for one in fields
        )
        return shifted


def loss(prediction: Vec, truth: Vec, scale: float) -> Number:
    """The paper's l(x, y): the error as a share of the loss scale, and at most 1."""
    return minimum(distance(prediction, truth) * (1.0 / scale), 1.0)


class History(Generic[Entry]):
    """Keeps predictions under the step that they describe, until the truth for it comes."""

    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}

    def keep(self, step: int, entry: Entry) -> None:
        """Steps must rise from call to call."""
        self._entries[step] = entry
        if len(self._entries) > 2 * MAX_TRUTH_DELAY + 2:
            del self._entries[next(iter(self._entries))]

    def take(self, step: int) -> Entry | None:
        """Truth never goes back in time, so older entries are forgotten too."""
        entries = self._entries
        while entries and (oldest := next(iter(entries))) < step:
            del entries[oldest]
        return entries.pop(step, None)
