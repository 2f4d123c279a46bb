"""Link faults that let a share through, but late, twice or damaged."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import ActiveFault, LinkFault
from dome_broker.links.traffic import Traffic
from dome_bus.settings.keys import key, probability


@dataclass(frozen=True, kw_only=True)
class Delay(LinkFault):
    """Shares come late, by the nearest whole number of steps."""

    delay: float = key(0.2, "The mean delay.", "s", ge=0, le=1e6)
    jitter: float = key(0.0, "Each delay is up to this much longer or shorter.", "s", ge=0, le=1e6)

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        spread = 2 * active.draws(traffic.links.ids).uniform(traffic.step) - 1
        steps = np.rint(np.maximum(self.delay + self.jitter * spread, 0) / active.scenario.dt)
        traffic.hold(steps.astype(np.int64) * self.links_hit(active, traffic.links))


@dataclass(frozen=True, kw_only=True)
class Reorder(LinkFault):
    """Some shares are held back until newer ones have overtaken them."""

    probability: float = probability(0.25, "The chance that a share is held back.")
    overtaken_by: int = key(1, "How many newer shares pass it.", "count", ge=1, le=100)

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        traffic.hold((self.overtaken_by + 1) * self.happens(active, traffic, self.probability))


@dataclass(frozen=True, kw_only=True)
class Duplicate(LinkFault):
    """Some shares arrive twice."""

    probability: float = probability(0.25, "The chance that a share is doubled.")

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        traffic.copies = traffic.copies + self.happens(active, traffic, self.probability)


@dataclass(frozen=True, kw_only=True)
class Corrupt(LinkFault):
    """One bit of some shares is flipped. The receiver's checksum has to catch it."""

    probability: float = probability(0.25, "The chance that a share is damaged.")

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        place = active.draws(traffic.links.ids, "place").uniform(traffic.step)
        damaged = self.happens(active, traffic, self.probability)
        traffic.damage = np.where(damaged, place, traffic.damage)
