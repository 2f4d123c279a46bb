"""Checks the shares that reach a robot, counts them, and keeps each neighbour's newest."""

import logging
from functools import lru_cache
from typing import Any

from dome_agents.mission import Neighbour
from dome_bus.errors import BadMessage
from dome_bus.runtime.process import Rejections
from dome_bus.wire.shares import Layout

OLDEST = 1024
"""Steps. An older share cannot be told from a repeat, and is rejected."""
_WINDOW = (1 << OLDEST) - 1

log = logging.getLogger("dome.mailbox")


@lru_cache(maxsize=32)
def _unpacked(layout: Layout, data: bytes) -> tuple[int, int, Any, int]:
    """Cached, as the robots of a batch run get the very same shares."""
    return layout.unpack(data)


class Mailbox:
    def __init__(self, layout: Layout, robot: int, robots: int) -> None:
        self._layout = layout
        self._robot, self._robots = robot, robots
        self._newest: dict[int, tuple[int, Any, int]] = {}
        self._seen: dict[int, tuple[int, int]] = {}
        """By sender: its newest step, and one bit for each step before that has come."""
        self._rejections = Rejections()
        self._received = self._late = self._duplicated = self._rejected = 0

    def deliver(self, inbox: list[Any], now: int) -> None:
        for data in inbox:
            try:
                if type(data) is not bytes:
                    raise BadMessage("malformed")
                self._take(*_unpacked(self._layout, data), now)
            except BadMessage as error:
                self._rejected += 1
                self._rejections.note(str(error), log)

    def _take(self, sender: int, step: int, share: Any, staleness: int, now: int) -> None:
        if sender >= self._robots or sender == self._robot:
            raise BadMessage("wrongly attributed")
        if not now - OLDEST < step <= now:
            raise BadMessage("from the future" if step > now else "too old")
        newest, seen = self._seen.get(sender, (-1, 0))
        if step > newest:
            self._seen[sender] = step, (seen << min(step - newest, OLDEST) | 1) & _WINDOW
            self._newest[sender] = step, share, staleness
            if newest < 0:
                self._newest = dict(sorted(self._newest.items()))
        elif seen >> (newest - step) & 1:
            self._duplicated += 1
            return
        else:
            self._seen[sender] = newest, seen | 1 << (newest - step)
        self._received += 1
        self._late += step < now

    def neighbours(self, now: int, max_age: int) -> list[Neighbour[Any]]:
        """Those with a share young enough, in robot order."""
        return [
            Neighbour(sender, share, now - step, True, staleness)
            for sender, (step, share, staleness) in self._newest.items()
            if now - max_age <= step <= now
        ]

    def take_counts(self) -> tuple[int, int, int, int]:
        """Those of ``telemetry.COUNTS``."""
        counts = self._received, self._late, self._duplicated, self._rejected
        self._received = self._late = self._duplicated = self._rejected = 0
        return counts
