"""Faults of whole processes. The orchestrator sends the real signals."""

import math
from dataclasses import dataclass, replace
from typing import Self

from dome_broker.faults.base import ActiveFault, Fault, Misbehaviour, first_step_from
from dome_broker.links.traffic import Traffic
from dome_bus.errors import BadInput
from dome_bus.settings.keys import key
from dome_bus.settings.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class Crash(Fault):
    """SIGKILL, and at ``until`` a new process. It keeps the pose, and nothing that was learned."""

    needs_robots = True
    absence = "dead"


@dataclass(frozen=True, kw_only=True)
class Pause(Fault):
    """SIGSTOP, and at ``until`` SIGCONT."""

    needs_robots = True
    absence = "stopped"


@dataclass(frozen=True, kw_only=True)
class JoinLate(Crash):
    """The process starts only at ``at``."""

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if self.until is not None:
            raise BadInput("until has no meaning here: `at` is when the robots join")

    def span(self, dt: float) -> range:
        return range(first_step_from(self.at, dt))

    def lifted(self, seconds: float) -> Self:
        return replace(self, at=seconds)


@dataclass(frozen=True, kw_only=True)
class Slow(Fault):
    """The robot stalls before it shares: really in real time, and by late shares in lockstep."""

    delay: float = key(0.15, "How long it stalls in each step.", "s", ge=0, le=1e6)

    needs_robots = True

    def affect_robots(self, active: ActiveFault, step: int, misbehaviour: Misbehaviour) -> None:
        if active.scenario.clock == "realtime":
            misbehaviour.stall = misbehaviour.stall + self.delay * active.hit

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        scenario = active.scenario
        if scenario.clock == "lockstep":
            steps = math.ceil(self.delay / scenario.dt - scenario.timeouts.share)
            traffic.hold(steps * active.hit[traffic.links.senders, 0])


@dataclass(frozen=True, kw_only=True)
class BrokerCrash(Fault):
    """SIGKILL for the broker. Until a new one takes over, robots coast and hear nobody."""

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if self.robots:
            raise BadInput("robots has no meaning here: all robots lose the broker")
        if not self.span(scenario.dt).start:
            raise BadInput("at must be after the first step: the run needs a broker to begin")

    def affect_links(self, active: ActiveFault, traffic: Traffic) -> None:
        traffic.drop(active.hit[traffic.links.senders, 0], self.kind)
