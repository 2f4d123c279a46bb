"""The broker's connections: it admits peers, checks what they send, and passes telemetry on.

A clock (see ``clocks``) decides when to step, and waits here for what it needs.
"""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from dome_broker.broker import FAILED, Broker
from dome_broker.plan import Plan
from dome_broker.runtime.roster import Member, Roster
from dome_bus.errors import BadInput, BadMessage, RunFailed
from dome_bus.runtime.client import BEAT, new_token
from dome_bus.runtime.process import Rejections
from dome_bus.transport import Hub, Peer
from dome_bus.wire.delivery import Outbox
from dome_bus.wire.messages import PROTOCOL_VERSION, decode

log = logging.getLogger("dome.broker")


class Server:
    broker: Broker
    """Made when the orchestrator joins, as it may bring a checkpoint."""
    roster: Roster

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.patience = plan.scenario.timeouts.join
        """Seconds for which the orchestrator may be silent."""
        self.awaited: set[int] = set()
        """The robots whose answer the clock is waiting for."""
        self.frames: dict[int, tuple[Any, ...]] = {}
        """In lockstep, the frames to send again to a robot that missed its own."""
        self.answered_at: dict[int, tuple[int, float]] = {}
        self.refused_replies: dict[int, tuple[int, str]] = {}
        """By robot: the step of its last reply that was rejected, and why."""
        self.left: set[int] = set()
        self.ending = False
        self.clock_reading: tuple[float, float] | None = None
        """After a restart in real time: the orchestrator's count of steps, and when it came."""
        self.outbox = Outbox(self._send_report, capacity=10_000)
        self.rejections = Rejections()
        self._rejections_reported = Rejections()
        self._token = new_token()
        self._resent: Counter[int] = Counter()
        self._beats = 0
        self._wait: tuple[Callable[[], object], asyncio.Future[None], float] | None = None
        self._error: Exception | None = None
        self._handlers: dict[tuple[str, str], Callable[..., None]] = {
            ("robot", "reply"): self._on_reply,
            ("robot", "closed"): self._on_closed,
            ("robot", "ready"): self._on_ready,
            ("robot", "parcel"): self._on_parcel,
            ("robot", "failed"): self._on_failed,
            ("robot", "left"): self._on_left,
            ("orchestrator", "ack"): self._on_ack,
            ("orchestrator", "command"): self._on_command,
            ("operator", "command"): self._on_command,
        }

    def attach(self, hub: Hub) -> None:
        self.roster = Roster(hub, self.plan.scenario.swarm.robots)

    def new_broker(self, checkpoint: dict[str, Any] | None) -> Broker:
        return Broker(self.plan, checkpoint)

    def welcome_for(self, robot: int) -> dict[str, Any]:
        return asdict(self.plan.briefing(robot, self.broker.poses[robot]))

    async def until(self, done: Callable[[], object], seconds: float) -> bool:
        """Wait for a condition, or give up after about so many seconds."""
        if not self._error and not done():
            woken = asyncio.get_running_loop().create_future()
            # In beats: a timer for each step would cost more than the step.
            self._wait = done, woken, self._beats + seconds / BEAT
            await woken
        if self._error:
            raise self._error
        return bool(done())

    async def until_moment(self, done: Callable[[], object], moment: float) -> None:
        """Wait for a condition, but no longer than to a moment of the monotonic clock."""
        rung = asyncio.Event()

        def ring() -> None:
            rung.set()
            self.wake()

        timer = asyncio.get_running_loop().call_later(moment - time.monotonic(), ring)
        await self.until(lambda: rung.is_set() or done(), math.inf)
        timer.cancel()

    def all_answered(self) -> bool:
        return not self.awaited

    def wake(self) -> None:
        if self._wait:
            done, woken, last_beat = self._wait
            if self._error or done() or self._beats > last_beat:
                self._wait = None
                if not woken.done():
                    woken.set_result(None)

    async def keep_house(self) -> None:
        patience = self.patience
        while True:
            await asyncio.sleep(BEAT)
            self._beats += 1
            self.roster.on_beat()
            if orchestrator := self.roster.orchestrator:
                if not self.outbox:
                    self.report()
                elif self._beats % 5 == 0:
                    self.outbox.resend_if_stalled()
                if orchestrator.silent_beats * BEAT > patience:
                    self._error = RunFailed(f"no word from the orchestrator for {patience:g} s")
            self.wake()

    def report(self, **more: Any) -> None:
        rejected = self.rejections - self._rejections_reported
        self._rejections_reported.update(rejected)
        joined = self.roster.joined()
        self.outbox.post(
            self.broker.take_report() | {"rejected": dict(rejected), "joined": joined} | more
        )

    def drop(self, robot: int, reason: str) -> None:
        log.error("robot %d: %r", robot, reason)
        self.broker.fail(robot, reason)
        self.awaited.discard(robot)

    def seat_waiting_robots(self) -> None:
        for member in list(self.roster.members.values()):
            if member.role == "robot" and not member.seated:
                self._guarded(self._greet_robot, member)

    def receive(self, peer: Peer, data: bytes) -> None:
        self._guarded(self._dispatch, peer, data)
        self.wake()

    def _guarded(self, call: Callable[..., None], *arguments: Any) -> None:
        try:
            call(*arguments)
        except BadMessage as error:
            self.rejections.note(str(error), log)
        except Exception as error:
            self._error = error

    def _dispatch(self, peer: Peer, data: bytes) -> None:
        member = self.roster.members.get(peer)
        if member and member.role != "orchestrator":
            member.credit -= 1
            if member.credit < 0:
                raise BadMessage("flood")
        kind, *fields = decode(data)
        if kind == "hello":
            self._on_hello(peer, *fields)
            return
        handler = self._handlers.get((member.role, kind)) if member and member.seated else None
        if member is None or handler is None:
            raise BadMessage("out of place")
        member.silent_beats = 0
        handler(member, *fields)

    def _on_hello(
        self, peer: Peer, version: int, role: str, token: int, robot: int | None, about: Any
    ) -> None:
        member = self.roster.meet(peer, version, role, token, robot)
        member.silent_beats = 0
        if member.role == "orchestrator" and not member.seated:
            first = self.roster.orchestrator is None
            resume = self.roster.admit_orchestrator(member, about, self.plan)
            if first:
                self.broker = self.new_broker(resume)
                self.clock_reading = (resume["now"], time.monotonic()) if resume else None
            self.roster.send(member, "welcome", PROTOCOL_VERSION, None)
            self.outbox.resend()
            self.seat_waiting_robots()
        elif member.role == "robot" and self.roster.orchestrator:
            self._greet_robot(member)
        elif member.role == "operator" and self.roster.orchestrator:
            member.seated = True
            self.roster.send(member, "welcome", PROTOCOL_VERSION, None)
        else:
            self.roster.send(member, "alive")

    def _greet_robot(self, member: Member) -> None:
        barred = {robot for robot, (state, _) in self.broker.away.items() if state != "stopped"}
        if not member.seated and not self.roster.seat_robot(member, barred):
            self.roster.send(member, "alive")
        elif member.ready:
            self.roster.send(member, "alive")
            self._on_ready(member)
        else:
            assert member.robot is not None
            self.roster.send(member, "welcome", PROTOCOL_VERSION, self.welcome_for(member.robot))

    def _on_ready(self, member: Member) -> None:
        if not member.ready:
            self.left.discard(member.robot)
            log.info("robot %d joined", member.robot)
        member.ready = True
        if self.ending:
            self.roster.send(member, "bye")
        elif member.robot in self.awaited and member.robot in self.frames:
            self._resent[member.robot] += 1
            self.roster.send(member, *self.frames[member.robot])

    def _on_reply(self, member: Member, step: int, share: bytes | None, pose: list[Any]) -> None:
        robot = member.robot
        assert robot is not None
        if self.frames and (robot not in self.awaited or step != self.frames[robot][1]):
            self._resent[robot] -= 1
            if self._resent[robot] >= 0:
                return  # A frame that was sent twice is answered twice.
            self._resent[robot] = 0
            raise BadMessage("repeated or too old")
        try:
            self.broker.accept(robot, step, share, pose)
        except BadMessage as error:
            self.refused_replies[robot] = step, str(error)
            raise
        member.credit += 1
        self.answered_at[robot] = step, time.monotonic()
        if step == self.broker.step - 1:
            self.awaited.discard(robot)

    def _on_closed(self, member: Member, step: int) -> None:
        if member.robot in self.frames and self.frames[member.robot][1::2] == (step, None):
            member.credit += 1
            self.awaited.discard(member.robot)

    def _on_parcel(self, member: Member, *parcel: Any) -> None:
        forwarded = "forwarded", member.robot, member.token, *parcel
        try:
            self.roster.send(self.roster.orchestrator, *forwarded)
        except ValueError:  # Some versions of msgpack unpack deeper nesting than they pack.
            raise BadMessage("malformed") from None

    def _send_report(self, *parcel: Any) -> None:
        self.roster.send(self.roster.orchestrator, "forwarded", None, self._token, *parcel)

    def _on_ack(self, _: Member, robot: int | None, token: int, number: int) -> None:
        if robot is not None:
            self.roster.send(self.roster.robots.get(robot), "ack", robot, token, number)
        elif token == self._token:
            self.outbox.acknowledge(number)

    def _on_failed(self, member: Member, reason: str) -> None:
        assert member.robot is not None
        self.drop(member.robot, "".join(filter(str.isprintable, reason[:1000])))

    def _on_left(self, member: Member) -> None:
        assert member.robot is not None
        self.left.add(member.robot)
        if not self.ending and self.broker.away.get(member.robot, ("",))[0] != FAILED:
            self.roster.vacate(member.robot)

    def _on_command(self, member: Member, verb: str, arguments: dict[str, Any]) -> None:
        broker = self.broker
        try:
            details: dict[str, Any] = {}
            if verb == "inject":
                self.roster.check_fault(arguments.get("kind"))
                details["fault"] = broker.inject(arguments)
            elif verb == "lift":
                details["lifted"] = broker.lift(arguments.get("fault"))
            elif verb == "stop":
                broker.last_step = broker.step
            elif verb in ("arm", "disarm"):
                details["has_motors"] = broker.set_armed(verb == "arm")
            elif verb == "check":
                raise BadInput("this swarm is simulated, so it has no live inputs to check")
            elif verb == "gone" and member.role == "orchestrator":
                self.left.add(arguments["robot"])
                self.drop(arguments["robot"], arguments["reason"])
            elif verb != "status":
                raise BadInput("the broker knows inject, lift, arm, disarm, check, stop and status")
        except BadInput as error:
            self.roster.send(member, "answer", False, {"error": str(error)})
            return
        scheduled = broker.schedule.faults
        faults = [s.fault.as_table() | {"active": broker.step + 1 in s.span} for s in scheduled]
        self.roster.send(member, "answer", True, details | {"step": broker.step, "faults": faults})
