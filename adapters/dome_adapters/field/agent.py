"""The process on a real robot: its feeds, its motors, its peers and its spool around one agent."""

import logging
import math
import sys
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dome_adapters.field.outputs import Outputs
from dome_adapters.field.peers import Peers
from dome_adapters.field.senses import Senses, open_feeds
from dome_adapters.field.settings import RobotSettings, check_for_mission, read_settings
from dome_adapters.field.spool import Spool, check_folder
from dome_adapters.field.timer import FieldTimer
from dome_agents.fusion import warm_up
from dome_agents.motion.safety import DISARMED
from dome_agents.plugins import Plugins
from dome_agents.robot import Robot
from dome_agents.runtime.agent import Agent
from dome_agents.runtime.standalone import run_agent
from dome_agents.tracking.tracker import build_tracker
from dome_bus.errors import BadMessage, RunFailed
from dome_bus.settings.briefing import Briefing
from dome_bus.transport import DEFAULT_ADDRESS, Transport
from dome_bus.wire.delivery import Outbox
from dome_bus.wire.messages import check_numbers

if TYPE_CHECKING:
    from dome_adapters.field.radio import Radio

log = logging.getLogger("dome.agent")


def run_field_agent(
    file: str | PathLike[str],
    broker: str,
    robot: int | None,
    keys: str | PathLike[str] | None,
    plugins: Iterable[str],
    wait: float,
    log: bool = False,
) -> None:
    """As ``run_agent``. The other arguments, where given, come before the file's."""
    settings = read_settings(file)
    settings = replace(settings, robot=settings.robot if robot is None else robot)
    sys.path.append(str(Path(file).absolute().parent))
    run_agent(
        settings.broker if settings.broker and broker == DEFAULT_ADDRESS else broker,
        settings.robot,
        keys or settings.keys,
        [*plugins, *settings.plugins],
        wait,
        log,
        lambda transport, _, loaded: FieldAgent(transport, settings, loaded),
    )


class FieldAgent(Agent):
    def __init__(self, transport: Transport, settings: RobotSettings, plugins: Plugins) -> None:
        super().__init__(transport, settings.robot, plugins)
        self._settings = settings
        self._feeds, self._outputs = open_feeds(settings.inputs), Outputs(settings)
        self._peers = Peers(settings, transport.key) if settings.peers else None
        self._radio: Radio | None = None
        self._spool: Spool | None = None
        self._timer: FieldTimer
        self._run = self._faults = None
        self._is_new_broker = True
        self.handlers["orders"] = self._on_orders
        check_folder(Path(settings.spool))

    async def run(self) -> None:
        async with AsyncExitStack() as stack:
            for part in (*self._feeds.values(), self._peers, self._outputs):
                if part:
                    await stack.enter_async_context(part.open())
            try:
                await super().run()
            finally:
                if self._robot:
                    self._timer.stop()
                if self._spool:
                    self._spool.store()

    def on_beat(self) -> None:
        super().on_beat()
        if self._robot and self._robot.step < 0 and not self._leaving:
            self._senses.poll()
            self._report_state(None)

    def _on_welcome(self, version: int, plain: dict[str, Any] | None) -> None:
        about = (plain or {}).pop("field", None)
        if not plain or not about:
            raise RunFailed("that broker's run is simulated, and this robot is real (--settings)")
        if self._robot is None:
            self._join(Briefing.from_wire(plain), about)
        elif about["run"] != self._run:
            # At once: leaving in good order would hand the old run's telemetry to the new one.
            self.finish(RunFailed("the broker has begun another run; start again to join it"))
            return
        self._is_new_broker = True
        log.info("joined %s as robot %s", self.transport.where, self._index)
        self.send("ready")
        self._outbox.resend()

    def _join(self, briefing: Briefing, about: dict[str, Any]) -> None:
        self._index, self._run, self.patience = briefing.robot, about["run"], math.inf
        check_for_mission(self._settings, briefing.mission)
        self._senses = Senses(self._feeds, briefing, self._settings.landmarks)
        self._outputs.brief(briefing, self._senses.poses)
        if self._senses.is_fed:
            robot = Robot(briefing, build_tracker(briefing, self._plugins, self._outputs, False))
        else:
            robot = Robot.simulated(briefing, self._plugins, self._outputs)
        warm_up(briefing)
        if self._peers:
            from dome_adapters.field.radio import Radio

            self._radio = Radio(self._peers, briefing, about)
            self._peers.on_share = lambda share: self.guarded(self._timer.on_share, share)
        self._timer = FieldTimer(
            robot, self._senses, self._outputs, self._radio, self.send, self._later
        )
        owner, settings = f"robot-{briefing.robot}.{about['run']:x}", self._settings
        self._spool = Spool(Path(settings.spool), owner, settings.spool_megabytes * 1e6)
        self._outbox = Outbox(lambda *parcel: self.send("parcel", *parcel), self._spool)
        self._robot = robot

    def _on_orders(
        self, run_time: float | None, arm: int | None, quiet: float, more: dict[str, Any]
    ) -> None:
        """``quiet`` is how long the operator had been silent when the broker sent this."""
        if self._robot is None or self._leaving:
            raise BadMessage("out of place")
        now, timer, arming = time.monotonic(), self._timer, self._outputs.arming
        if run_time is not None:
            check_numbers([run_time, quiet])
            timer.set_clock(run_time, now, afresh=self._is_new_broker)
            self._is_new_broker = False
            # By when it was sent: orders that an outage held up say nothing about the present.
            arming.hear(arm, timer.origin + run_time - quiet, now)
            if not arming.is_armed(now) and self._outputs.state != DISARMED:
                self._outputs.halt(DISARMED)
        if pose := more.get("pose"):
            check_numbers(pose[:-1], self._robot.briefing.dimensions + 1)
            self._senses.hear_pose(timer.origin + pose[0], pose[1:])
        if "faults" in more:
            self._faults, tables = more["faults"]
            if self._radio:
                self._radio.hear_faults(tables)
        if self._radio and "poses" in more:
            self._radio.poses = more["poses"]
        if "ask" in more:
            self._report_state(more["ask"])

    def _report_state(self, echo: float | None) -> None:
        now, outputs = time.monotonic(), self._outputs
        drive = self._robot and self._robot.mission.drive
        state = {
            "armed": outputs.arming.is_armed(now),
            "motion": outputs.state if outputs.has_motors else None,
            "hindrance": drive and drive.hindrance(),
            "inputs": self._senses.health(now),
            "unreached": self._radio.unreached() if self._radio else [],
            "faults": self._faults,
            "radius": outputs.limits and outputs.limits.radius,
        }
        self.send("state", echo, state)

    def _parcel(self) -> dict[str, Any]:
        counts = {"messages": self._radio.take_counts()} if self._radio else {}
        return super()._parcel() | counts
