"""When a robot opens and closes its steps: as the broker's frames come, or by the clock."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any

from dome_agents.robot import Robot
from dome_agents.runtime.input_log import InputLog
from dome_bus.wire.tick import Tick

Send = Callable[..., None]
Later = Callable[[float, Callable[[], None]], asyncio.TimerHandle]


class Lockstep:
    """Every frame gets one answer. A repeated frame gets the same answer again."""

    def __init__(self, robot: Robot, send: Send) -> None:
        self._robot, self._send = robot, send
        self._reply: tuple[Any, ...] = ()

    def on_frame(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None:
        robot = self._robot
        if step > robot.step:
            robot.finish_with(inbox)
            if tick is not None:
                share = robot.open_step(robot.read_tick(step, tick))
                self._reply = "reply", step, share, robot.mission.pose.numbers
        if tick is not None:
            self._send(*self._reply)

    def take_inputs(self) -> bytes:
        """Nothing: the scenario and the seed are all that a replay needs."""
        return b""

    def stop(self) -> None:
        self._robot.close_step()


class StepTimer:
    """Real time. A step opens on its tick, or a little later without, and closes on its inbox.

    A real robot has this timer too. It overrides the methods at the end, which say where its clock
    and its inputs come from, and where its share goes.
    """

    grace = 0.5
    """The part of a step that a tick may be late before the robot steps without it."""
    closes_on_inbox = True

    def __init__(self, robot: Robot, send: Send, later: Later) -> None:
        self._robot, self._send, self._later = robot, send, later
        self._dt = robot.briefing.dt
        self._log = InputLog(robot)
        self.origin = math.inf
        """When step 0 began, on this machine's monotonic clock."""
        self._timer: asyncio.TimerHandle | None = None
        self._tick_step = -1
        self._tick: list[Any] = []
        self._is_tick_waiting = self._is_over = False
        self._began = 0.0

    def on_frame(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None:
        if inbox is not None:
            self._log.deliver(step - 1, inbox)
            if self.closes_on_inbox and self._robot.step == step - 1:
                self._close(on_time=not self._is_tick_waiting)
        if tick is None:
            return
        self._hear_tick(step, tick)
        if math.isfinite(self.origin):
            self._tick_step, self._tick, self._is_tick_waiting = step, tick, True
            # Not at once: a robot that fell behind has more frames waiting, and wants the newest.
            self._wake_at(time.monotonic(), self._answer_tick)

    def take_inputs(self) -> bytes:
        return self._log.take()

    def stop(self) -> None:
        self._is_over = True
        if self._timer:
            self._timer.cancel()
        self._close(on_time=False)

    def _time_of(self, step: float) -> float:
        return self.origin + step * self._dt

    def _steps_gone(self) -> float:
        return (time.monotonic() - self.origin) / self._dt

    def _wake_at(self, moment: float, call: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._later(max(moment - time.monotonic(), 0.0), call)

    def _answer_tick(self) -> None:
        self._is_tick_waiting = False
        step, last = self._tick_step, self._robot.step
        if last < step and self._steps_gone() < step + 1:
            self._open(step)
        else:
            self._await_step(last + 1 if last >= 0 else int(self._steps_gone()) + 1)

    def _await_step(self, step: int) -> None:
        self._wake_at(self._time_of(step + self.grace), lambda: self._go_without_tick(step))

    def _go_without_tick(self, step: int, has_waited: bool = False) -> None:
        due = int(self._steps_gone() - self.grace / 2)
        if due < step:
            self._await_step(step)  # The clock was set back meanwhile.
        elif due > step and not has_waited:
            # This robot was frozen, not the broker: the frames that it missed are on their way.
            self._wake_at(time.monotonic() + self._dt, lambda: self._go_without_tick(step, True))
        else:
            self._open(due)

    def _open(self, step: int) -> None:
        self._close(on_time=False)
        if step < self._robot.briefing.steps and not self._is_over:
            self._await_step(step + 1)
            self._began = self._time_of(step)
            self._share(*self._log.open_step(step, self._inputs_of(step)))

    def _close(self, on_time: bool) -> None:
        if self._robot.is_open:
            self._log.close_step((lambda: time.monotonic() - self._began) if on_time else None)

    def _hear_tick(self, step: int, tick: list[Any]) -> None:
        self.origin = time.monotonic() - step * self._dt

    def _inputs_of(self, step: int) -> list[Any]:
        return self._tick if self._tick_step == step else Tick(step).to_wire()

    def _share(self, tick: Tick, share: bytes | None) -> None:
        if tick.step == self._tick_step:
            if tick.stall:
                time.sleep(min(max(tick.stall, 0), self._robot.briefing.timeouts.step))
            self._send("reply", tick.step, share, self._robot.mission.pose.numbers)
