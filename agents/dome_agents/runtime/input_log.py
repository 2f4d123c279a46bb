"""Gives a robot its inputs in real time and notes each one, in order, for a replay.

The log is a stream of msgpack arrays. docs/runs.md lists them.
"""

from collections.abc import Callable, Sequence
from typing import Any

from dome_agents.robot import Robot
from dome_bus.wire.messages import encode
from dome_bus.wire.tick import Tick

START, OPEN, DELIVER, CLOSE, SAMPLES = "start", "open", "deliver", "close", "samples"


class InputLog:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._events = bytearray(encode((START, robot.briefing.pose)))

    def open_step(self, step: int, items: list[Any]) -> tuple[Tick, bytes | None]:
        """Returns the tick, and the robot's share."""
        tick = self._robot.read_tick(step, items)
        share = self._robot.open_step(tick)
        answer = self._robot.mission.timed_answer
        self._events += encode((OPEN, step, items, answer and answer[:2]))
        return tick, share

    def deliver(self, step: int, shares: list[Any]) -> None:
        if shares:
            self._robot.deliver(step, shares)
            self._events += encode((DELIVER, step, shares))

    def close_step(self, latency: Callable[[], float] | None) -> None:
        self._robot.close_step(latency)
        self._events += encode((CLOSE,))

    def note_samples(self, samples: Sequence[Sequence[float]]) -> None:
        """A real sensor's own numbers. A replay does not need them, but an engineer may."""
        if samples:
            self._events += encode((SAMPLES, samples))

    def take(self) -> bytes:
        events, self._events = bytes(self._events), bytearray()
        return events
