"""A real robot's steps. The broker sets its clock, and without a broker it keeps going."""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from dome_adapters.feeds.timing import Offset
from dome_adapters.field.outputs import Outputs
from dome_adapters.field.robot import FieldRobot, Step
from dome_adapters.field.senses import Senses
from dome_agents.motion.safety import DISARMED
from dome_agents.motion.wheels import steer_wheels
from dome_bus.errors import BadMessage
from dome_bus.wire.messages import EMPTY_TICK, check_numbers, encode
from dome_bus.wire.shares import HEADER

if TYPE_CHECKING:
    from dome_adapters.field.radio import Radio

_TICK_HOLDS = 0.5
"""Seconds for which a tick's nearest robot, lie and stall stand in for a missing tick's."""
_MOST_SHARES = 1024
_PULL = 1e-3
"""Seconds by which one peer's share may set the clock forward."""


class FieldPace:
    """A step opens on its tick, or a little later without. It closes once the shares are in."""

    def __init__(
        self,
        robot: FieldRobot,
        senses: Senses,
        outputs: Outputs,
        radio: "Radio | None",
        send: Callable[..., None],
        later: Callable[..., asyncio.TimerHandle],
    ) -> None:
        self._robot, self._senses, self._outputs, self._radio = robot, senses, outputs, radio
        self._send, self._later = send, later
        self._dt, share = robot.briefing.dt, robot.briefing.timeouts.share
        # As parts of a step. A robot without a tick must still be in time for its peers.
        self._grace, self._deadline = (share / 2, share) if radio else (share, (1 + share) / 2)
        self.clock = Offset()
        """From the run's time to this machine's: ``seconds`` is when step 0 began."""
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._tick_step, self._tick = -math.inf, EMPTY_TICK
        self._truth: list[Any] | None = None
        self._waiting: list[tuple[int, int, bytes]] = []
        """Shares, each after its sender and its step."""
        self._given: Step
        self._reply: tuple[int, bytes | None, Sequence[float]] | None = None
        self._inputs = bytearray(encode(("start", senses.is_fed)))
        self._is_over = False

    def on_frame(self, step: int, inbox: list[Any] | None, tick: list[Any] | None) -> None:
        for share in inbox or ():
            if type(share) is bytes and len(share) >= HEADER.size:
                self._keep(share)
        if inbox is not None and not self._radio and self._robot.step == step - 1:
            self._close()
        if tick is None or math.isinf(self.clock.seconds):
            return
        if len(tick) != len(EMPTY_TICK):
            raise BadMessage("malformed")
        if truth := tick[0]:
            check_numbers(truth, self._robot.briefing.dimensions + 1)
            self._truth = truth
            self._senses.hear_truth(self._time_of(truth[0]), truth[1:])
        self._tick_step, self._tick = step, tick
        self._reply_if_asked()
        if self._robot.step < step and self._due() <= step:
            self._open(step)
        elif "open" not in self._timers:
            self._await_step(self._due() + 1)

    def on_share(self, share: bytes) -> None:
        step, robot = self._keep(share), self._robot
        if robot.step >= 0 and not self._has_ticks(robot.step):
            # Without the broker, all follow the fastest clock.
            ahead = self._time_of(step + self._grace) - time.monotonic()
            self.clock.seconds -= max(0.0, min(ahead, _PULL))
        self._close_if_complete()

    def take_inputs(self) -> bytes:
        inputs, self._inputs = bytes(self._inputs), bytearray()
        return inputs

    def stop(self) -> None:
        self._is_over = True
        self._outputs.halt(DISARMED)
        for timer in self._timers.values():
            timer.cancel()
        self._close()

    def _time_of(self, step: float) -> float:
        return self.clock.seconds + step * self._dt

    def _due(self) -> int:
        return int((time.monotonic() - self.clock.seconds) / self._dt)

    def _has_ticks(self, step: int) -> bool:
        return (step - self._tick_step - 1) * self._dt <= _TICK_HOLDS

    def _keep(self, share: bytes) -> int:
        sender, step = HEADER.unpack_from(share)
        self._waiting.append((sender, step, share))
        del self._waiting[:-_MOST_SHARES]
        return int(step)

    def _at(self, name: str, moment: float, call: Callable[[], None]) -> None:
        if name in self._timers:
            self._timers[name].cancel()
        self._timers[name] = self._later(max(moment - time.monotonic(), 0.0), call)

    def _await_step(self, step: int) -> None:
        self._at("open", self._time_of(step + self._grace), lambda: self._on_timer(step))

    def _on_timer(self, step: int) -> None:
        if self._due() < step:
            self._await_step(step)  # The clock was set back meanwhile.
        else:
            self._open(self._due())

    def _open(self, step: int) -> None:
        self._close()
        if step >= self._robot.briefing.steps or self._is_over:
            return
        self._await_step(step + 1)
        self._given = given = self._gather(step)
        share = self._robot.begin(given)
        closes_at = self._time_of(step + self._deadline)
        patience = (self._deadline - self._grace) * self._dt
        self._at("close", max(closes_at, time.monotonic() + patience), self._close)
        if stall := given.tick[-1]:
            check_numbers([stall])
            self._later(min(max(stall, 0), 60), lambda: self._share(given, share))
        else:
            self._share(given, share)
        self._close_if_complete()

    def _gather(self, step: int) -> Step:
        senses, origin = self._senses, self.clock.seconds
        senses.poll()
        read_at, reading = senses.readings.next_step(origin, self._dt, step) or (step, None)
        truth = self._truth if self._truth and self._truth[0] <= step else None
        self._truth = None if truth else self._truth
        tick = [truth, reading, *(self._tick if self._has_ticks(step) else EMPTY_TICK)[2:]]
        pose = senses.poses.at(self._time_of(step), senses.poses.expiry)
        return Step(step, pose, tick, read_at, senses.take_samples(origin))

    def _share(self, given: Step, share: bytes | None) -> None:
        if self._radio:
            self._radio.send(given.step, share)
        self._reply = given.step, None if self._radio else share, given.pose or []
        self._reply_if_asked()

    def _reply_if_asked(self) -> None:
        """The broker takes no reply before its own tick."""
        if self._reply and self._reply[0] <= self._tick_step:
            self._send("reply", *self._reply)
            self._reply = None

    def _close_if_complete(self) -> None:
        if self._radio and self._robot.is_open:
            heard = {sender for sender, step, _ in self._waiting if step == self._robot.step}
            if heard >= self._radio.neighbours:
                self._close()

    def _close(self) -> None:
        robot = self._robot
        if not robot.is_open:
            return
        step, began = robot.step, self._time_of(robot.step)
        # A peer may be a step ahead. Its share waits; the mailbox rejects any from further on.
        shares = [share for _, made, share in self._waiting if made != step + 1]
        self._waiting = [each for each in self._waiting if each[1] == step + 1]
        if timer := self._timers.pop("close", None):
            timer.cancel()
        robot.deliver(step, shares)
        robot.close_step(lambda: time.monotonic() - began)
        record = self._given._replace(answer=robot.onboard.answer, shares=shares)
        self._inputs += encode(("step", *record))
        if self._is_over:
            return
        if fused := robot.tracker.fused:
            self._outputs.predict(step, began, fused, robot.onboard.age)
        wish = robot.wish
        self._outputs.drive(steer_wheels(wish, robot.briefing) if robot.has_wheels else wish)
