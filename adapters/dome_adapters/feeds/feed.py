"""One live input: it takes messages as they come, and hands them on with their true times."""

import json
import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from dome_adapters.feeds import MAX_MESSAGE_BYTES, source_at
from dome_adapters.feeds.frames import Message, numbers
from dome_adapters.feeds.nmea import parse_sentence
from dome_adapters.feeds.timing import Offset
from dome_bus.errors import BadInput, BadMessage
from dome_bus.runtime.process import Rejections
from dome_bus.settings.field import FeedSettings

MOST_WAITING = 1024
"""Messages between two steps. Past that, the oldest are dropped."""
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_STAMPS = ("t", "time", "stamp", "timestamp")
_SLACK = 0.05
"""Seconds that a timestamp on our own clock may lie ahead."""
_RATE_OVER = 2.0
_STEPS_BACK_TO_RESET = 3

log = logging.getLogger("dome.feeds")

Take = Callable[[float, Message], None]
"""Given a message and its time on the monotonic clock. It may raise ``BadMessage``."""


class LiveFeed:
    def __init__(self, name: str, settings: FeedSettings) -> None:
        check_timing(settings, name)
        self.name, self.settings = name, settings
        self.rejections = Rejections()
        self._waiting: deque[tuple[float, Any]] = deque(maxlen=MOST_WAITING)
        self._recent: deque[tuple[float, float]] = deque()
        """Good messages' arrivals, and their own times. A backlog does not inflate the rate."""
        self._problem = -math.inf, ""
        self._delay = 0.0
        self._offset = Offset()
        self._newest_stamp, self._steps_back = -math.inf, 0

    def open(self) -> AbstractAsyncContextManager[object]:
        return source_at(self.settings).open(self.receive)

    def receive(self, message: bytes | Mapping[str, Any], arrival: float | None = None) -> None:
        self._waiting.append((time.monotonic() if arrival is None else arrival, message))

    def poll(self, take: Take) -> None:
        to_monotonic = time.monotonic() - time.time()
        for _ in range(len(self._waiting)):
            arrival, given = self._waiting.popleft()
            try:
                if message := _parsed(given):
                    stamp = self._stamp(message)
                    when = self._time_of(stamp, arrival, to_monotonic)
                    take(when, message)
                    self._delay = round(max(arrival - when, 0.0), 6)
                    self._recent.append((arrival, arrival if stamp is None else stamp))
            except BadMessage as error:
                self._problem = arrival, str(error)
                self.rejections.note(f"{self.name}: {error}", log)
        while self._recent and self._recent[0][0] < self._recent[-1][0] - _RATE_OVER:
            self._recent.popleft()

    def health(self, now: float) -> dict[str, Any]:
        """Samples a second, the newest one's delay, and why any were dropped of late."""
        recent = {moment for arrival, moment in self._recent if arrival > now - _RATE_OVER}
        span = max(recent) - min(recent) if recent else 0.0
        when, problem = self._problem
        return {
            "rate": (len(recent) - 1) / span if span else len(recent) / _RATE_OVER,
            "delay": self._delay if recent else None,
            "dropped": self.rejections.total(),
            "problem": problem if when > now - _RATE_OVER else None,
        }

    def _time_of(self, stamp: float | None, arrival: float, to_monotonic: float) -> float:
        latency, expiry = self.settings.latency, self.settings.expiry
        if stamp is None:
            if latency is None:
                raise BadMessage("no time: give each message a t, or state the feed's latency")
            return arrival - latency
        if latency is None:
            if not -_SLACK <= arrival - stamp - to_monotonic <= expiry:
                raise BadMessage(
                    "t is expired, or not on this machine's clock; for a feed with a clock of its "
                    "own, state its latency"
                )
            return min(stamp + to_monotonic, arrival)
        self._mind_clock_steps(stamp)
        self._offset.note(stamp, arrival)
        when = stamp + self._offset.seconds - latency
        if arrival - when > expiry:
            raise BadMessage("expired; check time_unit, or raise expiry")
        return when

    def _stamp(self, message: Message) -> float | None:
        for name in _STAMPS:
            if name in message:
                try:
                    seconds = message[name] * _SECONDS[self.settings.time_unit]
                except (TypeError, OverflowError):
                    seconds = None
                return numbers([seconds], f"{name}, in time_unit,", 1)[0]
        return None

    def _mind_clock_steps(self, stamp: float) -> None:
        """A clock that was set back is learned anew. Stamps that are merely late never are."""
        is_back = stamp < self._newest_stamp - self.settings.expiry
        self._steps_back = self._steps_back + 1 if is_back else 0
        if self._steps_back >= _STEPS_BACK_TO_RESET:
            self._offset, self._newest_stamp = Offset(), stamp
        self._newest_stamp = max(self._newest_stamp, stamp)


def check_timing(settings: FeedSettings, where: str) -> None:
    if (settings.latency or 0.0) >= settings.expiry:
        raise BadInput(f"{where}.latency is not below its expiry of {settings.expiry:g} s")


def _parsed(given: bytes | Mapping[str, Any]) -> Message | None:
    if not isinstance(given, bytes):
        return lowered(given)
    if len(given) > MAX_MESSAGE_BYTES:
        raise BadMessage(f"longer than {MAX_MESSAGE_BYTES:,} bytes")
    line = given.removeprefix(b"\xef\xbb\xbf").strip()
    if not line or line.startswith(b"$"):
        return parse_sentence(line)
    try:
        return lowered(json.loads(line))
    except (ValueError, RecursionError):
        raise BadMessage("neither JSON nor NMEA") from None


def lowered(message: Any) -> Message:
    try:
        return {name.lower(): value for name, value in message.items()}
    except AttributeError:
        raise BadMessage('not an object, such as {"x": 1, "y": 2}') from None
