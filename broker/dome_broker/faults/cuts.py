"""Link faults that drop shares."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import ActiveFault, Fault, LinkFault
from dome_broker.links.traffic import Traffic
from dome_bus.settings.keys import key, probability, scaled


@dataclass(frozen=True, kw_only=True)
class Loss(LinkFault):
    """Each share is lost on its own, in each direction."""

    probability: float = probability(0.5, "The chance that a share is lost.")

    stackable = True

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        traffic.drop(self.happens(active, traffic, self.probability), self.kind)


@dataclass(frozen=True, kw_only=True)
class Burst(LinkFault):
    """Gilbert and Elliott's model: a link is good or bad, both ways, and starts good."""

    good_for: float = key(4.0, "How long a good spell lasts, on average.", "s", gt=0)
    bad_for: float = key(1.0, "How long a bad spell lasts, on average.", "s", gt=0)
    good_loss: float = probability(0.0, "The chance of loss in a good spell.")
    bad_loss: float = probability(1.0, "The chance of loss in a bad spell.")

    stackable = True

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        links = traffic.links
        bad = active.recall(links, False)
        change = active.scenario.dt / np.where(bad, self.bad_for, self.good_for)
        bad = bad ^ (active.draws(links.pair_ids, "spell").uniform(traffic.step) < change)
        active.remember(links, bad)
        chance = np.where(bad, self.bad_loss, self.good_loss)
        traffic.drop(self.happens(active, traffic, chance), self.kind)


@dataclass(frozen=True, kw_only=True)
class DistanceLoss(LinkFault):
    """Loss that rises with a link's length d: the odds are (d / range) ** steepness."""

    range: float = scaled(2, "The length at which half the shares are lost.", gt=0)
    steepness: float = key(4.0, "How sharply loss rises around that length.", gt=0, le=20)

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        odds = np.minimum(traffic.lengths / self.range, 1e9) ** self.steepness
        traffic.drop(self.happens(active, traffic, odds / (1 + odds)), self.kind)


@dataclass(frozen=True, kw_only=True)
class Bandwidth(LinkFault):
    """A token bucket on each direction. A share that it cannot pay for is dropped."""

    bytes_per_second: float = key(250.0, "The rate that a link can carry.", "1/s", ge=0, le=1e15)

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        links, income = traffic.links, self.bytes_per_second * active.scenario.dt
        sizes = [traffic.share_sizes.get(sender, 0) for sender in links.senders[:, 0].tolist()]
        cost = np.reshape(sizes, (-1, 1)) * (traffic.cause == 0)
        # An idle link saves up no more than its largest share.
        savings = np.minimum(
            active.recall(links, 0.0), max(traffic.share_sizes.values(), default=0)
        )
        budget = savings + income
        too_big = cost > budget + 1e-9
        active.remember(links, np.where(too_big, budget, budget - cost))
        traffic.drop(self.links_hit(active, links) & too_big, self.kind)


@dataclass(frozen=True, kw_only=True)
class Partition(Fault):
    """``robots`` hear only each other, and nobody else hears them."""

    needs_robots = True
    stackable = True

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        inside, links = active.hit[:, 0], traffic.links
        traffic.drop(inside[links.senders] != inside[links.receivers], self.kind)


@dataclass(frozen=True, kw_only=True)
class OneWay(Fault):
    """``robots`` hear everyone, but nobody else hears them."""

    needs_robots = True
    stackable = True

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        inside, links = active.hit[:, 0], traffic.links
        traffic.drop(inside[links.senders] & ~inside[links.receivers], self.kind)
