"""Links for a stack of runs. Slot k holds every robot's k-th neighbour, in robot order."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.lanes import where
from dome_agents.mission import Neighbour
from dome_broker.faults.schedule import Schedule
from dome_broker.network import random_drops_in_blocks
from dome_broker.topology import Ints, fixed_pairs
from dome_broker.traffic import Links, Traffic
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.swarm import Swarm

_NEVER_HEARD = 1 << 40


def neighbour_table(swarm: Swarm, seeds: Sequence[int]) -> Ints:
    """Senders, with the axes (slot, robot, run). An empty slot holds the robot itself."""
    graphs = [
        Links.both_ways(fixed_pairs(swarm, seed))
        for seed in (seeds if swarm.topology == "random" else seeds[:1])
    ]
    slots = max(np.bincount(links.senders[:, 0], minlength=1).max() for links in graphs)
    table = np.tile(np.arange(swarm.robots)[:, None], (slots, 1, len(graphs)))
    for run, links in enumerate(graphs):
        robots = links.senders[:, 0]
        slot = np.arange(len(robots)) - np.searchsorted(robots, robots)
        table[slot, robots, run] = links.receivers[:, 0]
    return table


class StackedLinks:
    def __init__(self, scenario: Scenario, schedule: Schedule) -> None:
        self._schedule = schedule
        self.senders = neighbour_table(scenario.swarm, schedule.seeds.tolist())
        slots, robots, graphs = self.senders.shape
        self.shape = robots, len(schedule.seeds)
        receivers = np.tile(np.arange(robots), slots)[:, None]
        self._links = Links(self.senders.reshape(-1, graphs), receivers)
        self.real = self._links.senders != receivers
        self._drops = random_drops_in_blocks(self._links, schedule.seeds, scenario.network.drop)
        self._lanes = self.senders * graphs + np.arange(graphs)

    def open_step(self, step: int) -> None:
        self.traffic = Traffic(step, self._links, self._drops.at(step))
        for strike in self._schedule.active(step):
            strike.fault.strike_links(strike, self.traffic)
        self.up = ((self.traffic.cause == 0) & self.real).reshape(-1, *self.shape)

    def fetch(self, value: Any, slot: int) -> Any:
        """For each robot, the value, or tuple of values, of its neighbour in a slot."""
        if isinstance(value, tuple):
            return tuple.__new__(type(value), [self.fetch(part, slot) for part in value])
        if np.ndim(value) == 0 or len(value) == 1:
            return value
        if self._lanes.shape[2] == 1:
            return value.take(self._lanes[slot, :, 0], axis=0)
        return np.broadcast_to(value, self.shape).take(self._lanes[slot])


class StackedMailbox:
    """What ``dome_agents.mailbox`` gives a rule, for all lanes at once."""

    def __init__(self, links: StackedLinks, max_age: int) -> None:
        self._links, self._max_age = links, max_age
        self._held: dict[int, Neighbour[Any]] = {}

    def neighbours(self, share: Any) -> list[Neighbour[Any]]:
        found = []
        for slot, up in enumerate(self._links.up):
            neighbour = Neighbour(slot, self._links.fetch(share, slot), 0, up)
            if self._max_age:
                held = self._held.get(slot) or neighbour._replace(age=_NEVER_HEARD)
                age = np.where(up, 0, held.age + 1)
                newest = where(up, neighbour.share, held.share)
                neighbour = self._held[slot] = Neighbour(slot, newest, age, age <= self._max_age)
            found.append(neighbour)
        return found
