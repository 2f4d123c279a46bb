"""The field broker's connections: it passes the operator's orders on, and hears robots' states."""

import asyncio
import math
import time
import zlib
from collections import deque
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dome_adapters.field.broker import FieldBroker
from dome_adapters.field.readiness import State, checked_state, readiness
from dome_adapters.field.truth import LiveTruth
from dome_broker.plan import Plan
from dome_broker.runtime.clocks import serve
from dome_broker.runtime.roster import Member
from dome_broker.runtime.server import Server
from dome_bus.runtime.client import BEAT, new_token
from dome_bus.transport import Transport

_ASK_EVERY = 0.5


async def serve_field(plan: Plan, transport: Transport, folder: Path) -> None:
    """``folder`` holds the scenario's file."""
    server = FieldServer(plan, folder)
    async with server.truth.feed.open() if server.truth.feed else nullcontext():
        await serve(plan, transport, server)


class FieldServer(Server):
    broker: FieldBroker

    def __init__(self, plan: Plan, folder: Path) -> None:
        super().__init__(plan)
        assert plan.scenario.field
        self.truth = LiveTruth(plan.scenario.field, plan.scenario.swarm.robots, folder)
        self.patience = math.inf
        self._arm: int | None = None
        self._ordered_at = self._asked_at = -math.inf
        self._states: dict[int, State] = {}
        self._round_trips: dict[int, deque[float]] = {}
        self._handlers["robot", "state"] = self._on_state

    def new_broker(self, checkpoint: dict[str, Any] | None) -> FieldBroker:
        return FieldBroker(self.plan, checkpoint, self.truth, self._send_orders)

    def welcome_for(self, robot: int) -> dict[str, Any]:
        scenario, orchestrator = self.plan.scenario, self.roster.orchestrator
        assert orchestrator
        self._states.pop(robot, None)
        links = {"swarm": asdict(scenario.swarm), "network": asdict(scenario.network)}
        return super().welcome_for(robot) | {"field": links | {"run": orchestrator.token}}

    async def keep_house(self) -> None:
        await asyncio.gather(super().keep_house(), self._keep_ready())

    async def _keep_ready(self) -> None:
        while True:
            await asyncio.sleep(BEAT)
            self.truth.poll()
            if self.roster.orchestrator and not self._has_begun:
                self._send_orders()

    @property
    def _has_begun(self) -> bool:
        return math.isfinite(self.broker.world.origin)

    def _send_orders(self) -> None:
        now, broker, orchestrator = time.monotonic(), self.broker, self.roster.orchestrator
        assert orchestrator
        origin, quiet = broker.world.origin, max(orchestrator.silent_beats - 1, 0) * BEAT
        common: dict[str, Any] = {}
        if now - self._asked_at >= _ASK_EVERY or self._asked_at < self._ordered_at:
            common["ask"] = self._asked_at = now
        tables = [fault.as_table() for fault in broker.faults]
        version = zlib.crc32(repr(tables).encode())
        by_distance = any(table["kind"] == "distance-loss" for table in tables)
        if by_distance or self.plan.scenario.swarm.topology == "radio":
            common["poses"] = broker.poses
        for robot, member in self.roster.robots.items():
            if not member.ready:
                continue
            more = dict(common)
            if robot not in self._states or self._states[robot].faults != version:
                more["faults"] = version, tables
            if self._has_begun and (seen := self.truth.newest_pose(robot, now)):
                more["pose"] = seen[0] - origin, *seen[1]
            run_time = now - origin if self._has_begun else None
            self.roster.send(member, "orders", run_time, self._arm, quiet, more)

    def _on_state(self, member: Member, echo: float | None, plain: dict[str, Any]) -> None:
        assert member.robot is not None
        now = time.monotonic()
        self._states[member.robot] = checked_state(plain, now if echo is None else min(echo, now))
        if echo is not None:
            self._round_trips.setdefault(member.robot, deque(maxlen=9)).append(now - echo)

    def _on_parcel(self, member: Member, *parcel: Any) -> None:
        """Until it is ready, a robot may still belong to an earlier run."""
        if member.ready:
            super()._on_parcel(member, *parcel)

    def _on_failed(self, member: Member, reason: str) -> None:
        """One that was started wrongly, and never took part, does not spoil the run."""
        if member.ready:
            super()._on_failed(member, reason)

    def _on_ack(self, member: Member, robot: int | None, token: int, number: int) -> None:
        super()._on_ack(member, robot, token, number)
        # A robot that empties its spool is no flood.
        if robot in self.roster.robots:
            self.roster.robots[robot].credit += 1

    def _on_command(self, member: Member, verb: str, arguments: dict[str, Any]) -> None:
        if verb in ("disarm", "stop"):
            self._order(None)
        if verb not in ("arm", "disarm", "check"):
            super()._on_command(member, verb, arguments)
            return
        report = self._readiness()
        if verb == "arm":
            report["refused"] = not self._has_begun or not (
                report["ready"] or arguments.get("force")
            )
            if not report["refused"]:
                self._order(new_token())
        self.roster.send(member, "answer", True, report)

    def _order(self, arm: int | None) -> None:
        self._arm, self._ordered_at = arm, time.monotonic()
        self._send_orders()

    def _readiness(self) -> dict[str, Any]:
        self.truth.poll()
        states = {r: s for r, s in self._states.items() if self.roster.is_ready(r)}
        report = readiness(self.plan, self.truth, states, self._round_trips, self._has_begun)
        for robot, state in states.items():
            report["robots"][robot]["confirmed"] = state.at >= self._ordered_at
        return report | {"step": self.broker.step, "armed": self._arm is not None}
