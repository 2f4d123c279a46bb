"""What a real robot tells other software: its predictions, and its motors' commands."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Self

from dome_adapters.feeds import Send, sink_at
from dome_adapters.feeds.timing import Poses
from dome_adapters.field.settings import RobotSettings
from dome_agents.fusion.base import Fused
from dome_agents.motion.bodies import Body, Status
from dome_agents.motion.command import Command
from dome_agents.motion.safety import DISARMED, Arming
from dome_bus.errors import BadInput
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import Limits
from dome_bus.vectors import Pose
from dome_bus.wire.tick import Sighted

log = logging.getLogger("dome.safety")


class Outputs(Body):
    is_real = True

    def __init__(self, settings: RobotSettings) -> None:
        self._ports, self._robot, self._limits = settings.outputs, settings.robot, settings.safety
        self.has_motors = settings.outputs.velocity is not None
        self.arming = Arming(self._limits.disarm_after if self._limits else Limits.disarm_after)
        self.state = DISARMED
        """Why the last velocity was what it was."""
        self._sinks: dict[str, Send] = {}
        self._poses = Poses(1.0)
        self.step_time = -math.inf
        """When the newest step to close began, on the monotonic clock."""
        self._others: Sequence[Sighted] = ()
        self._others_at = -math.inf
        self._is_shut_off = False
        self._expiry: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        """The first command and the last are zero."""
        async with AsyncExitStack() as stack:
            for name, port in vars(self._ports).items():
                if port:
                    self._sinks[name] = await stack.enter_async_context(sink_at(port).open())
            stack.callback(self._close)
            self.halt(DISARMED)
            yield self

    def brief(self, briefing: Briefing, poses: Poses) -> None:
        self._robot, self._briefing, self._poses = briefing.robot, briefing, poses
        self.has_wheels = briefing.control.body == "unicycle"
        if self._limits and self.has_motors:
            self.limits = self._limits
            for name in ("command_expiry", "pose_expiry", "prediction_expiry", "operator_expiry"):
                if getattr(self._limits, name) < 1.5 * briefing.dt - 1e-9:
                    raise BadInput(
                        f"safety.{name} must be at least 1.5 steps, and this run's dt is "
                        f"{briefing.dt:g} s"
                    )

    def predict(self, step: int, fused: Fused, age: int) -> None:
        """``age`` is the steps since the reading behind the robot's own prediction."""
        dt, unix = self._briefing.dt, self._unix_step_time()
        message = {
            "step": step,
            "t": unix,
            "next": list(map(float, fused.next)),
            "next_t": unix + dt,
            "ahead": list(map(float, fused.ahead)),
            "ahead_t": unix + self._briefing.horizon * dt,
            "age": min(age, step) * dt,
        }
        self._send("prediction", message)

    def list_tracks(self, step: int, tracks: Sequence[Sequence[float]]) -> None:
        """Each has the numbers that telemetry gives it."""
        unix, briefing = self._unix_step_time(), self._briefing
        listed = [
            {
                "id": int(identity),
                "existence": existence,
                "position": numbers[:2],
                "velocity": numbers[2:4],
                "ahead": numbers[4:],
                "radius": radius,
            }
            for identity, existence, *numbers, radius in tracks
        ]
        ahead_t = unix + briefing.horizon * briefing.dt
        self._send("tracks", {"step": step, "t": unix, "ahead_t": ahead_t, "tracks": listed})

    def _unix_step_time(self) -> float:
        return self.step_time + time.time() - time.monotonic()

    def hear_others(self, others: Sequence[Sighted], when: float) -> None:
        """Their ages count from ``when``, on the monotonic clock."""
        self._others, self._others_at = others, when

    def status(self, pose: Pose) -> Status:
        """With the newest pose, which may be newer than the step's."""
        now, poses = time.monotonic(), self._poses
        return Status(
            poses.pose_at(poses.newest),
            armed=self.arming.is_armed(now),
            pose_age=now - poses.newest,
            operator_age=now - self.arming.contact,
            step_age=now - self.step_time,
            others=self._sighted(now - self._others_at),
        )

    def _sighted(self, waited: float) -> Sequence[Sighted] | None:
        if self._briefing.robots == 1:
            return ()
        if not self._limits or waited > self._limits.operator_expiry:
            return None
        return [Sighted(position, age + max(waited, 0.0)) for position, age in self._others]

    def move(self, pose: Pose, command: Command) -> Pose:
        """No command reaches a motor but by ``obey``, once it has passed the safety limits."""
        return pose

    def obey(self, pose: Pose, command: Command, state: str) -> Pose:
        if not self._is_shut_off:
            self._command(command, state)
        return pose

    def shut_off(self) -> None:
        self._is_shut_off = True
        self.halt(DISARMED)

    def halt(self, why: str) -> None:
        if self.has_motors:
            self._command(Command.still(2), why)

    def _command(self, command: Command, state: str) -> None:
        assert self._limits
        if state != self.state:
            log.info("%s", state)
        self.state, now, lasts = state, time.time(), self._limits.command_expiry
        speeds = dict(zip(("vx", "vy", "vz"), (*map(float, command.velocity), 0.0), strict=False))
        timing = {"t": now, "expires": now + lasts, "valid_for": lasts}
        self._send("velocity", timing | speeds | {"yaw_rate": command.yaw_rate, "state": state})
        # Some motor drivers know no expiry, so it is spelled out for them.
        self._set_expiry(lasts, lambda: self.halt(DISARMED if state == DISARMED else "expired"))

    def _set_expiry(self, delay: float, call: Callable[[], None]) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._expiry = asyncio.get_running_loop().call_later(delay, call)

    def _send(self, kind: str, message: dict[str, Any]) -> None:
        if kind in self._sinks:
            self._sinks[kind]({"kind": kind, "robot": self._robot} | message)

    def _close(self) -> None:
        self.halt(DISARMED)
        self._sinks.clear()
        if self._expiry:
            self._expiry.cancel()
