"""A real robot's side of the step timer: its clock, its live inputs, and its shares and outputs."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from dome_adapters.feeds.timing import Offset
from dome_adapters.field.outputs import Outputs
from dome_adapters.field.senses import Senses
from dome_agents.robot import Robot
from dome_agents.runtime.timer import Later, Send, StepTimer
from dome_agents.tracking.tracker import Tracker
from dome_bus.wire.shares import HEADER
from dome_bus.wire.tick import Tick, Truth

if TYPE_CHECKING:
    from dome_adapters.field.radio import Radio

_TICK_HOLDS = 0.5
"""Seconds for which a tick's nearest robot, lie and stall stand in for a missing tick's."""
_MOST_SHARES = 1024
_PULL = 1e-3
"""Seconds by which one peer's share may set the clock forward."""


class FieldTimer(StepTimer):
    """The broker's orders set the clock. With a radio, a step closes once the peers have shared."""

    def __init__(
        self,
        robot: Robot,
        senses: Senses,
        outputs: Outputs,
        radio: "Radio | None",
        send: Send,
        later: Later,
    ) -> None:
        super().__init__(robot, send, later)
        self._senses, self._outputs, self._radio = senses, outputs, radio
        share = robot.briefing.timeouts.share
        # As parts of a step. A robot without a tick must still be in time for its peers.
        self.grace, self._deadline = (share / 2, share) if radio else (share, (1 + share) / 2)
        self.closes_on_inbox = radio is None
        self._clock = Offset()
        self._told = Tick(-1)
        self._truth: Truth | None = None
        self._waiting: list[tuple[int, int, bytes]] = []
        """Peers' shares, each after its sender and its step."""
        self._reply: tuple[int, bytes | None, Sequence[float]] | None = None

    def set_clock(self, run_time: float, now: float, afresh: bool) -> None:
        self._clock.seconds = math.inf if afresh else self.origin
        self._clock.note(run_time, now)
        self.origin = self._clock.seconds

    def on_share(self, share: bytes) -> None:
        sender, step = HEADER.unpack_from(share)
        self._waiting.append((sender, step, share))
        del self._waiting[:-_MOST_SHARES]
        if self._robot.step >= 0 and not self._has_ticks(self._robot.step):
            # Without the broker, all follow the fastest clock.
            ahead = self._time_of(step + self.grace) - time.monotonic()
            self.origin -= max(0.0, min(ahead, _PULL))
        self._close_if_complete()

    def stop(self) -> None:
        self._outputs.shut_off()
        super().stop()

    def _has_ticks(self, step: int) -> bool:
        return (step - self._told.step - 1) * self._dt <= _TICK_HOLDS

    def _hear_tick(self, step: int, tick: list[Any]) -> None:
        if math.isinf(self.origin):
            return
        self._told = self._robot.read_tick(step, tick)
        if self._told.others is not None:
            self._outputs.hear_others(self._told.others, self._time_of(step))
        if truth := self._told.truth:
            self._truth = truth
            self._senses.hear_truth(self._time_of(truth.step), truth.position)
        self._reply_if_asked()

    def _inputs_of(self, step: int) -> list[Any]:
        senses, truth = self._senses, None
        senses.poll()
        self._log.note_samples(senses.take_samples(self.origin))
        if self._truth and self._truth.step <= step:
            truth, self._truth = self._truth, None
        told = self._told if self._has_ticks(step) else Tick(step)
        sightings, pose = senses.sightings(self.origin, step), senses.poses.pose_at(self._began)
        tick = told._replace(step=step, truth=truth, sightings=sightings, pose=pose, others=None)
        return tick._replace(landmarks=senses.landmarks.take(self.origin, step)).to_wire(
            in_full=True
        )

    def _share(self, tick: Tick, share: bytes | None) -> None:
        patience = (self._deadline - self.grace) * self._dt
        wait = max(self._time_of(tick.step + self._deadline) - time.monotonic(), patience)
        self._later(wait, lambda: self._close_at_deadline(tick.step))
        if tick.stall:
            # Not asleep, as the motors' commands must go on expiring.
            self._later(min(max(tick.stall, 0), 60), lambda: self._send_share(tick, share))
        else:
            self._send_share(tick, share)
        self._close_if_complete()

    def _send_share(self, tick: Tick, share: bytes | None) -> None:
        if self._radio:
            self._radio.send(tick.step, share)
        # The others keep clear of this place, so it must not be a guess from an old pose.
        is_located = self._began - self._senses.poses.newest <= _TICK_HOLDS
        pose = tick.pose.numbers if tick.pose and is_located else []
        self._reply = tick.step, None if self._radio else share, pose
        self._reply_if_asked()

    def _reply_if_asked(self) -> None:
        """The broker takes no reply before its own tick."""
        if self._reply and self._reply[0] <= self._told.step:
            self._send("reply", *self._reply)
            self._reply = None

    def _close_at_deadline(self, step: int) -> None:
        if self._robot.step == step:
            self._close(on_time=True)

    def _close_if_complete(self) -> None:
        if self._radio and self._robot.is_open:
            heard = {sender for sender, step, _ in self._waiting if step == self._robot.step}
            if heard >= self._radio.neighbours:
                self._close(on_time=True)

    def _close(self, on_time: bool) -> None:
        if not self._robot.is_open:
            return
        step = self._robot.step
        # A peer may be a step ahead. Its share waits; the mailbox rejects any from further on.
        self._log.deliver(step, [share for _, made, share in self._waiting if made != step + 1])
        self._waiting = [each for each in self._waiting if each[1] == step + 1]
        self._outputs.step_time = self._began
        super()._close(on_time)
        if not self._is_over:
            self._publish(step, self._robot.mission)

    def _publish(self, step: int, mission: Any) -> None:
        if not isinstance(mission, Tracker):
            self._outputs.list_tracks(step, mission.tracks.tolist())
        elif mission.fused:
            self._outputs.predict(step, mission.fused, mission.fusion.sight_age)
