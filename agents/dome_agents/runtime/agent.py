"""The asyncio process around one robot: it joins, steps, and reports telemetry."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from dome_agents.fusion import warm_up
from dome_agents.plugins import Plugins
from dome_agents.robot import Robot
from dome_agents.runtime.timer import Lockstep, StepTimer
from dome_bus.errors import BadMessage, DomeError, RunFailed
from dome_bus.runtime.client import Client
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.swarm import Timeouts
from dome_bus.transport import Transport
from dome_bus.wire.delivery import Outbox

BUFFERED_PARCELS = 1500
"""Telemetry held while the broker is away: five minutes of it in real time."""

log = logging.getLogger("dome.agent")


class Agent(Client):
    """With ``index`` None, the broker picks a free place."""

    role = "robot"

    def __init__(self, transport: Transport, index: int | None, plugins: Plugins) -> None:
        super().__init__(transport, Timeouts.join)
        self._index = index
        self._plugins = plugins
        self._robot: Robot | None = None
        self._timer: Lockstep | StepTimer
        self._outbox = Outbox(lambda *parcel: self.send("parcel", *parcel), BUFFERED_PARCELS)
        self._leaving = False
        self._failure: DomeError | None = None
        self._closing: int | None = None
        self._beats = 0
        self.handlers |= {
            "welcome": self._on_welcome,
            "step": self._on_step,
            "ack": self._on_ack,
            "bye": self._leave,
        }

    def introduction(self) -> tuple[int | None, None]:
        return self._index, None

    def on_beat(self) -> None:
        self._flush()
        self._beats += 1
        if self._beats % 5 == 0:
            self._outbox.resend_if_stalled()

    def on_error(self, error: Exception) -> None:
        """A plug-in failed. Say so, and hand in the telemetry from before."""
        if not isinstance(error, DomeError) or self._leaving:
            self.finish(error)
            return
        log.error("%s", error, exc_info=error.__cause__)
        self._failure = error
        if self._robot:
            self._robot.is_open = False
        self.send("failed", str(error)[:1000].encode(errors="backslashreplace").decode())
        self._leave()

    def _on_welcome(self, version: int, plain: dict[str, Any] | None) -> None:
        if self._robot is None:
            if plain and "field" in plain:
                raise RunFailed("that broker's run has real robots; start this one with --settings")
            briefing = Briefing.from_wire(plain or {})
            self._index = briefing.robot
            self.patience = briefing.timeouts.join
            self._robot = Robot.simulated(briefing, self._plugins)
            self._timer = Lockstep(self._robot, self.send)
            if briefing.clock == "realtime":
                warm_up(briefing)
                self._timer = StepTimer(self._robot, self.send, self._later)
                self.patience += briefing.steps * briefing.dt
        log.info("joined %s as robot %s", self.transport.address, self._index)
        self.send("ready")
        self._outbox.resend()

    def _later(self, delay: float, call: Callable[[], None]) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(delay, self.guarded, call)

    def _on_step(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None:
        if self._leaving:
            return
        if self._robot is None:
            raise BadMessage("out of place")
        self._timer.on_frame(step, inbox, tick)
        if tick is None and isinstance(self._timer, Lockstep):
            # The robot may be killed next, so its telemetry goes first.
            self._flush()
            self._closing = step
            self._answer_when_drained()
        elif self._robot.telemetry.is_full:
            self._flush()

    def _flush(self) -> None:
        if self._robot and self._robot.telemetry:
            self._outbox.post(self._parcel())

    def _parcel(self) -> dict[str, Any]:
        assert self._robot
        return self._robot.telemetry.take() | {"inputs": self._timer.take_inputs()}

    def _on_ack(self, robot: int | None, token: int, number: int) -> None:
        if token == self.token:
            self._outbox.acknowledge(number)
            self._answer_when_drained()

    def _leave(self) -> None:
        if self._robot and not self._leaving:
            self._timer.stop()
        self._leaving = True
        self._flush()
        self._answer_when_drained()

    def _answer_when_drained(self) -> None:
        if self._outbox:
            return
        if self._leaving:
            log.info("leaving")
            self.send("left")
            self.finish(self._failure)
        elif self._closing is not None:
            self.send("closed", self._closing)
            self._closing = None
