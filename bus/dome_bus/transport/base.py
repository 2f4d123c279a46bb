"""What a transport provides: a hub for the broker, and a link to it for everyone else.

A transport moves whole messages, in order, and may lose them while a connection is down. Sending
never blocks, and queues are bounded. Messages arrive by callback on the running event loop,
which saves a task switch on each one.
"""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeAlias

Peer: TypeAlias = bytes
"""Names one connection to the hub. It may change when a client reconnects."""


class Hub(Protocol):
    def send(self, peer: Peer, data: bytes) -> None: ...


class Link(Protocol):
    def send(self, data: bytes) -> None: ...


class Transport(Protocol):
    """A picklable description of where the broker is."""

    @property
    def address(self) -> str: ...

    def serve(self, receive: Callable[[Peer, bytes], None]) -> AbstractAsyncContextManager[Hub]: ...

    def connect(self, receive: Callable[[bytes], None]) -> AbstractAsyncContextManager[Link]: ...
