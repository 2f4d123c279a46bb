"""How a robot answers the broker's frames: in lockstep, or on its own timer in real time."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any, Protocol

from dome_agents.robot import Robot
from dome_bus.wire.messages import EMPTY_TICK, check_numbers, encode

_GRACE = 0.5
"""The part of a step that a tick may be late before the robot steps without it."""


class Pace(Protocol):
    def on_frame(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None: ...
    def take_inputs(self) -> bytes: ...
    def stop(self) -> None: ...


class Lockstep:
    """Every frame gets one answer. A repeated frame gets the same answer again."""

    def __init__(self, robot: Robot, send: Callable[..., None]) -> None:
        self._robot, self._send = robot, send
        self._reply: tuple[Any, ...] = ()

    def on_frame(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None:
        robot = self._robot
        if step > robot.step:
            robot.finish_with(inbox)
            if tick is not None:
                self._reply = robot.open_step(step, tick)
        if tick is not None:
            self._send(*self._reply)

    def take_inputs(self) -> bytes:
        """Nothing: the scenario and the seed are all that a replay needs."""
        return b""

    def stop(self) -> None:
        self._robot.close_step()


class RealTime:
    """Ticks align the robot's timer. When they stop coming, the timer makes it coast.

    Everything given to the robot is also noted, in order, so that the run can be replayed.
    """

    def __init__(
        self, robot: Robot, send: Callable[..., None], later: Callable[..., asyncio.TimerHandle]
    ) -> None:
        self._robot, self._send, self._later = robot, send, later
        self._dt = robot.briefing.dt
        self._timer: asyncio.TimerHandle | None = None
        self._tick: tuple[int, list[Any]] | None = None
        self._origin = math.inf
        """When step 0 began, on this machine's monotonic clock."""
        self._opened_at = 0.0
        self._inputs = bytearray(encode(("start", robot.briefing.pose)))

    def on_frame(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None:
        now = time.monotonic()
        if inbox is not None:
            self._robot.deliver(step - 1, inbox)
            self._inputs += encode(("deliver", step - 1, inbox))
            if self._robot.step == step - 1:
                self._close(on_time=self._tick is None)
        if tick is not None:
            self._origin = now - step * self._dt
            # Not at once: a robot that fell behind has more frames waiting, and wants the newest.
            self._tick = step, tick
            self._set_timer(0, self._answer_tick)

    def take_inputs(self) -> bytes:
        inputs, self._inputs = bytes(self._inputs), bytearray()
        return inputs

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._close(on_time=False)

    def _answer_tick(self) -> None:
        assert self._tick
        (step, tick), self._tick = self._tick, None
        self._await_tick(max(step, self._robot.step) + 1)
        if step > self._robot.step:
            self._opened_at = self._origin + step * self._dt
            reply = self._open(step, tick)
            if tick[-1] is not None:
                check_numbers(tick[-1:])
                time.sleep(min(max(tick[-1], 0), self._robot.briefing.timeouts.step))
            self._send(*reply)

    def _coast(self, waited: bool = False) -> None:
        due = int((time.monotonic() - self._origin) / self._dt - _GRACE / 2)
        if due > self._robot.step + 1 and not waited:
            # This robot was frozen, not the broker: the frames that it missed are on their way.
            self._set_timer(self._dt, lambda: self._coast(waited=True))
            return
        step = max(due, self._robot.step + 1)
        if step >= self._robot.briefing.steps:
            self._close(on_time=False)
            return
        self._open(step, EMPTY_TICK)
        self._close(on_time=False)
        self._await_tick(step + 1)

    def _await_tick(self, step: int) -> None:
        self._set_timer(self._origin + (step + _GRACE) * self._dt - time.monotonic(), self._coast)

    def _set_timer(self, delay: float, call: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._later(delay, call)

    def _open(self, step: int, tick: list[Any]) -> tuple[Any, ...]:
        self._close(on_time=False)
        reply = self._robot.open_step(step, tick)
        answers = getattr(getattr(self._robot.mission, "onboard", None), "answers", None)
        self._inputs += encode(("open", step, tick, answers.pop() if answers else None))
        return reply

    def _since_tick(self) -> float:
        return time.monotonic() - self._opened_at

    def _close(self, on_time: bool) -> None:
        if self._robot.is_open:
            self._robot.close_step(self._since_tick if on_time else None)
            self._inputs += encode(("close",))
