"""ZeroMQ: the broker binds a ROUTER, and everyone else connects a DEALER.

Sockets are read from ``loop.add_reader``, which is twice as fast as ``zmq.asyncio``. Their
descriptor is edge-triggered, and a send can swallow the edge, so every send is followed by a read.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import zmq

from dome_bus.errors import BadInput
from dome_bus.messages import MAX_MESSAGE_BYTES
from dome_bus.transport.base import Hub, Link, Peer

_QUEUE = 256
"""Messages queued for each peer, in each direction."""
_READS_IN_A_ROW = 128
"""After this many, timers get their turn, so a flood cannot stop the clock."""
_LINGER_MS = 200

# Plain ints: pyzmq's enums cost a microsecond each time they are combined or compared.
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
_NOW, _NOW_WITH_MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
_send = zmq.backend.Socket.send


@dataclass(frozen=True)
class ZeroMQ:
    address: str

    @asynccontextmanager
    async def serve(self, receive: Callable[[Peer, bytes], None]) -> AsyncIterator[Hub]:
        if not self.address.startswith(("ipc://", "tcp://127.")):
            raise BadInput(f"{self.address} is beyond this machine; use tcp://127.0.0.1:PORT")
        with _socket(zmq.ROUTER) as socket:
            socket.maxmsgsize = MAX_MESSAGE_BYTES
            socket.backlog = 1024
            self._attach(socket.bind)
            with _Router(socket, receive).reading() as hub:
                yield hub

    @asynccontextmanager
    async def connect(self, receive: Callable[[bytes], None]) -> AsyncIterator[Link]:
        with _socket(zmq.DEALER) as socket:
            socket.reconnect_ivl = 10
            socket.reconnect_ivl_max = 250
            self._attach(socket.connect)
            with _Dealer(socket, receive).reading() as link:
                yield link

    def _attach(self, attach: Callable[[str], object]) -> None:
        try:
            attach(self.address)
        except zmq.ZMQError as error:
            raise BadInput(f"cannot use {self.address}: {error.strerror}") from None


@contextmanager
def _socket(kind: int) -> Iterator["zmq.Socket[bytes]"]:
    with zmq.Context() as context, context.socket(kind) as socket:
        socket.linger = _LINGER_MS
        socket.sndhwm = socket.rcvhwm = _QUEUE
        yield socket


class _Reader:
    def __init__(self, socket: "zmq.Socket[bytes]", receive: Callable[..., None]) -> None:
        self._socket = socket
        self._receive = receive
        self._loop = asyncio.get_running_loop()
        self._will_read = False

    @contextmanager
    def reading(self) -> Iterator[Any]:
        descriptor = self._socket.fileno()
        self._loop.add_reader(descriptor, self._read_all)
        self._read_soon()
        try:
            yield self
        finally:
            self._loop.remove_reader(descriptor)

    def _read_soon(self) -> None:
        self._will_read = True
        self._loop.call_soon(self._read_if_open)

    def _read_if_open(self) -> None:
        if not self._socket.closed:
            self._read_all()

    def _read_all(self) -> None:
        self._will_read = True
        for _ in range(_READS_IN_A_ROW):
            if not self._socket.get(_EVENTS) & _READABLE:  # type: ignore[operator]
                self._will_read = False
                return
            self._read_one()
        self._read_soon()

    def _read_one(self) -> None:
        raise NotImplementedError


class _Router(_Reader):
    def _read_one(self) -> None:
        peer = self._socket.recv()
        frame = self._socket.recv(copy=False)
        data = frame.bytes
        while frame.more:
            # Our messages have one frame. The empty message is counted as malformed.
            frame, data = self._socket.recv(copy=False), b""
        self._receive(peer, data)

    def send(self, peer: Peer, data: bytes) -> None:
        # A ROUTER drops what a gone or full peer cannot take; the protocol counts that as lost.
        _send(self._socket, peer, _NOW_WITH_MORE)
        _send(self._socket, data, _NOW)
        if not self._will_read:
            self._read_soon()


class _Dealer(_Reader):
    def _read_one(self) -> None:
        self._receive(self._socket.recv())

    def send(self, data: bytes) -> None:
        try:
            _send(self._socket, data, _NOW)
        except zmq.Again:
            return
        finally:
            if not self._will_read:
                self._read_soon()
