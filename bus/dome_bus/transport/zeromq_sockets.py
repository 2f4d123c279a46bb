"""ZeroMQ sockets on the event loop.

They are read from ``loop.add_reader``, which is twice as fast as ``zmq.asyncio``. Their descriptor
is edge-triggered, and a send can swallow the edge, so every send is followed by a read.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

import zmq
from zmq.utils import z85

from dome_bus.runtime.process import Rejections
from dome_bus.transport.base import Peer, Trouble

_READS_IN_A_ROW = 128
"""After this many, timers get their turn, so a flood cannot stop the clock."""

# Plain ints: pyzmq's enums cost a microsecond each time they are combined or compared.
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
_NOW, _NOW_WITH_MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
_send = zmq.backend.Socket.send

NO_ANSWER = Trouble("nothing answers at that address; check it, and that the broker runs")

log = logging.getLogger("dome.zeromq")


class Reader:
    def __init__(self, socket: "zmq.Socket[bytes]") -> None:
        self._socket = socket
        self._loop = asyncio.get_running_loop()
        self._will_read = False

    @contextmanager
    def reading(self) -> Iterator[Self]:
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


class Router(Reader):
    def __init__(self, socket: "zmq.Socket[bytes]", receive: Callable[[Peer, bytes], None]) -> None:
        super().__init__(socket)
        self._receive = receive

    def _read_one(self) -> None:
        route = self._socket.recv()
        frame = self._socket.recv(copy=False)
        data = frame.bytes
        while frame.more:
            # Our messages have one frame. The empty message is counted as malformed.
            frame, data = self._socket.recv(copy=False), b""
        self._receive(self._peer(route, frame), data)

    def _peer(self, route: bytes, frame: zmq.Frame) -> Peer:
        return route

    def send(self, peer: Peer, data: bytes) -> None:
        # A ROUTER drops what a gone or full peer cannot take; the protocol counts that as lost.
        _send(self._socket, peer, _NOW_WITH_MORE)
        _send(self._socket, data, _NOW)
        if not self._will_read:
            self._read_soon()

    def name_of(self, peer: Peer) -> str | None:
        return None

    def is_gone(self, peer: Peer) -> bool:
        return False


class NamingRouter(Router):
    """A client picks its own route, so the name that its key proves is part of each peer."""

    def _peer(self, route: bytes, frame: zmq.Frame) -> Peer:
        return f"{frame.get('User-Id')!s}/".encode() + route

    def send(self, peer: Peer, data: bytes) -> None:
        super().send(peer.partition(b"/")[2], data)

    def name_of(self, peer: Peer) -> str:
        return peer.partition(b"/")[0].decode()


class Doorkeeper(Reader):
    """Answers ZeroMQ's authentication requests (ZAP, RFC 27)."""

    def __init__(self, socket: "zmq.Socket[bytes]", allowed: dict[str, str]) -> None:
        super().__init__(socket)
        self._names = {z85.decode(key): name.encode() for key, name in allowed.items()}
        self._rejections = Rejections()

    def _read_one(self) -> None:
        version, request, _, _, _, mechanism, *credentials = self._socket.recv_multipart()
        name = self._names.get(credentials[0], b"") if mechanism == b"CURVE" else b""
        if not name:
            self._rejections.note("its key is not on the list", log)
        self._socket.send_multipart([version, request, b"200" if name else b"400", b"", name, b""])


class Dealer(Reader):
    def __init__(self, socket: "zmq.Socket[bytes]", receive: Callable[[bytes], None]) -> None:
        super().__init__(socket)
        self._receive = receive
        self.trouble: Trouble | None = NO_ANSWER

    def _read_one(self) -> None:
        data = self._socket.recv()
        # The monitor's word of this connection may still be on its way.
        self.trouble = None
        self._receive(data)

    def send(self, data: bytes) -> None:
        if self.trouble:
            return  # Queued, a minute's hellos would reach the next broker as a flood.
        try:
            _send(self._socket, data, _NOW)
        except zmq.Again:
            return
        finally:
            if not self._will_read:
                self._read_soon()
