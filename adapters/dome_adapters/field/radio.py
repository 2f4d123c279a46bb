"""The run's topology and link faults, applied by a robot to the shares that it sends itself.

It runs the broker's own ``Network``, so the same shares are lost with or without a broker.
"""

from typing import Any

import numpy as np

from dome_adapters.field.peers import Peers
from dome_broker.faults import KINDS
from dome_broker.faults.schedule import Schedule
from dome_broker.links.network import Network
from dome_broker.links.topology import fixed_pairs
from dome_bus.settings import swarm
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.scenario import Scenario


class Radio:
    def __init__(self, peers: Peers, briefing: Briefing, links: dict[str, Any]) -> None:
        scenario = Scenario(
            seed=briefing.seed,
            dt=briefing.dt,
            clock=briefing.clock,  # type: ignore[arg-type]
            swarm=swarm.SwarmSettings(**_frozen(links["swarm"])),
            network=swarm.NetworkSettings(**links["network"]),
        )
        self._peers, self._robot, self._dt = peers, briefing.robot, briefing.dt
        self._schedule = Schedule((), scenario, briefing.dimensions, np.array([briefing.seed]))
        self._network = Network(scenario, self._schedule)
        self.poses: list[Any] = [briefing.pose] * briefing.robots
        """Everyone's, as the broker last told them. Some links depend on distance."""
        self.neighbours = set(range(briefing.robots)) - {self._robot}
        """All that the topology may link this robot to."""
        if scenario.swarm.topology != "radio":
            pairs = fixed_pairs(scenario.swarm, scenario.seed).tolist()
            self.neighbours = {sum(pair) - self._robot for pair in pairs if self._robot in pair}

    def hear_faults(self, tables: list[dict[str, Any]]) -> None:
        """The run's whole list. It only grows, and a fault in it may be lifted."""
        scheduled = self._schedule.faults
        for index, table in enumerate(tables):
            fault = KINDS[table["kind"]](**_frozen(table))
            if index < len(scheduled):
                scheduled[index].fault, scheduled[index].span = fault, fault.span(self._dt)
            else:
                self._schedule.add(fault)

    def send(self, step: int, share: bytes | None) -> None:
        """Called in every step, as shares that a fault held back may be due."""
        shares = [(self._robot, share)] if share else []
        for robot, inbox in enumerate(self._network.carry(step, shares, self.poses, {})):
            for each in inbox:
                self._peers.send(robot, each)

    def unreached(self) -> list[int]:
        return sorted(robot for robot in self.neighbours if not self._peers.reaches(robot))

    def take_counts(self) -> dict[str, Any]:
        return self._network.take_counts()


def _frozen(value: Any) -> Any:
    """With the tuples that the wire turned into lists."""
    if isinstance(value, dict):
        return {name: _frozen(item) for name, item in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
