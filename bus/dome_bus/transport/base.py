"""What a transport provides: a hub for the broker, and a link to it for everyone else.

A transport moves whole messages, in order, and may lose them while a connection is down. Sending
never blocks, and queues are bounded. Messages arrive by callback on the running event loop,
which saves a task switch on each one.
"""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol, TypeAlias

from dome_bus.transport.address import Address
from dome_bus.transport.keys import Key

Peer: TypeAlias = bytes
"""Names one client to the hub. It stays the same when the client reconnects."""

QUEUE = 256
"""Messages queued for each peer, in each direction."""
DEAD_AFTER_MS = 3000
"""A connection that takes no data for this long is made anew. TCP alone would wait for minutes."""


class Trouble(NamedTuple):
    """Why a connection is down."""

    reason: str
    final: bool = False
    """Whether trying again is of no use, as with a key that was refused."""


class Hub(Protocol):
    def send(self, peer: Peer, data: bytes) -> None: ...

    def name_of(self, peer: Peer) -> str | None:
        """The name that the peer has proved with its key. None on a bus without keys."""

    def is_gone(self, peer: Peer) -> bool:
        """Whether the transport knows that the peer's connection has ended."""


class Link(Protocol):
    @property
    def trouble(self) -> Trouble | None: ...

    def send(self, data: bytes) -> None: ...


class Transport(Protocol):
    """A picklable description of where the broker is, and of who is asking."""

    @property
    def where(self) -> Address: ...

    @property
    def key(self) -> Key | None: ...

    @property
    def address(self) -> str:
        """What ``transport_at`` takes. It holds no secret."""

    def serve(self, receive: Callable[[Peer, bytes], None]) -> AbstractAsyncContextManager[Hub]: ...

    def connect(
        self, receive: Callable[[bytes], None], connected: Callable[[], None]
    ) -> AbstractAsyncContextManager[Link]:
        """``connected`` is called, from the event loop, each time that the link comes up."""
