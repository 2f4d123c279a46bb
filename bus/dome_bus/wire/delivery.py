"""Delivery in order and exactly once, for telemetry, over links that may lose messages.

The sender numbers its parcels and holds each until it is acknowledged. The receiver takes only
the next number. Both sides are free of I/O.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

WINDOW = 16
"""Parcels on their way at once."""


class Store(Protocol):
    """A queue that drops its oldest parcels when it is full."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> dict[str, Any]: ...
    def append(self, parcel: dict[str, Any], /) -> None: ...
    def popleft(self) -> object: ...


class Outbox:
    """Holds parcels until they are acknowledged: so many in memory, or as many as a store takes."""

    def __init__(
        self, send: Callable[[int, int, dict[str, Any]], object], capacity: int | Store
    ) -> None:
        self._send = send
        self._held: Store = deque(maxlen=capacity) if isinstance(capacity, int) else capacity
        self._posted = len(self._held)
        self._sent = 0
        self._oldest_at_last_look = -1

    def __len__(self) -> int:
        return len(self._held)

    @property
    def _oldest(self) -> int:
        return self._posted - len(self._held)

    def post(self, contents: dict[str, Any]) -> None:
        self._held.append(contents)
        self._posted += 1
        self._pump()

    def acknowledge(self, number: int) -> None:
        while self._held and self._oldest <= number:
            self._held.popleft()
        self._pump()

    def resend(self) -> None:
        self._sent = 0
        self._pump()

    def resend_if_stalled(self) -> None:
        """Call this at intervals. It resends if the oldest parcel is the same as last time."""
        waiting = self._oldest if self._held else -1
        if waiting == self._oldest_at_last_look:
            self.resend()
        self._oldest_at_last_look = waiting

    def _pump(self) -> None:
        oldest = self._oldest
        self._sent = max(self._sent, oldest)
        while self._sent < min(self._posted, oldest + WINDOW):
            self._sent += 1
            self._send(self._sent - 1, oldest, self._held[self._sent - 1 - oldest])


class Receipts:
    """Tells the next parcel of one sender from repeats, and from those that came too early."""

    def __init__(self) -> None:
        self.newest = -1

    def is_next(self, number: int, oldest: int) -> bool:
        if number != max(self.newest + 1, oldest):
            return False
        self.newest = number
        return True
