"""ZeroMQ: the broker binds a ROUTER, and everyone else connects a DEALER.

Sockets are read from ``loop.add_reader``, which is twice as fast as ``zmq.asyncio``. Their
descriptor is edge-triggered, and a send can swallow the edge, so every send is followed by a read.
With keys, connections use CURVE, and the broker admits only the keys on its list.
"""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Self

import zmq
from zmq.utils import z85

from dome_bus.errors import BadInput
from dome_bus.keys import Key
from dome_bus.messages import MAX_MESSAGE_BYTES
from dome_bus.process import Rejections
from dome_bus.transport.address import Address
from dome_bus.transport.base import DEAD_AFTER_MS, QUEUE, Hub, Link, Peer, Trouble

_READS_IN_A_ROW = 128
"""After this many, timers get their turn, so a flood cannot stop the clock."""
_LINGER_MS = 200
_CURVE_OVERHEAD = 64

# Plain ints: pyzmq's enums cost a microsecond each time they are combined or compared.
_EVENTS, _READABLE = int(zmq.EVENTS), int(zmq.POLLIN)
_NOW, _NOW_WITH_MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
_send = zmq.backend.Socket.send

_NO_ANSWER = Trouble("nothing answers at that address; check it, and that the broker runs")

log = logging.getLogger("dome.zeromq")


@dataclass(frozen=True)
class ZeroMQ:
    where: Address
    key: Key | None = None

    def __post_init__(self) -> None:
        where = self.where
        if where.scheme == "tcp" and (not where.port or where.path or where.user):
            raise BadInput(f"write the address {where} as tcp://HOST:PORT")
        if not where.is_local and self.key is None:
            raise BadInput(
                f"{where} is beyond loopback, and that takes keys: make them with `dome keys`, "
                "and give them with --keys"
            )

    @property
    def address(self) -> str:
        return self.where.url

    @asynccontextmanager
    async def serve(self, receive: Callable[[Peer, bytes], None]) -> AsyncIterator[Hub]:
        with zmq.Context() as context, ExitStack() as stack:
            socket = self._socket(stack, context, zmq.ROUTER)
            socket.maxmsgsize = MAX_MESSAGE_BYTES + _CURVE_OVERHEAD
            socket.backlog = 1024
            # A client that lost its network comes back before its old connection has timed out.
            socket.router_handover = 1
            router = _Router(socket, receive)
            if self.key:
                # Without a handler at this address, CURVE would admit any key.
                zap = self._socket(stack, context, zmq.REP)
                zap.bind("inproc://zeromq.zap.01")
                stack.enter_context(_Doorkeeper(zap, self.key.allowed).reading())
                socket.curve_secretkey, socket.curve_server = self.key.secret.encode(), True
                router = _NamingRouter(socket, receive)
            self._attach(socket.bind)
            yield stack.enter_context(router.reading())

    @asynccontextmanager
    async def connect(
        self, receive: Callable[[bytes], None], connected: Callable[[], None]
    ) -> AsyncIterator[Link]:
        with zmq.Context() as context, ExitStack() as stack:
            socket = self._socket(stack, context, zmq.DEALER)
            socket.reconnect_ivl = 10
            socket.reconnect_ivl_max = 250
            socket.connect_timeout = socket.handshake_ivl = DEAD_AFTER_MS
            # ZeroMQ's own ids count up, so another client could ask for this one's.
            socket.routing_id = os.urandom(12).hex().encode()
            if self.key:
                socket.curve_secretkey = self.key.secret.encode()
                socket.curve_publickey = self.key.public.encode()
                socket.curve_serverkey = self.key.broker.encode()
            dealer = _Dealer(socket, receive)
            events = stack.enter_context(socket.get_monitor_socket())
            stack.callback(socket.disable_monitor)
            stack.enter_context(_Monitor(events, dealer, self.key, connected).reading())
            self._attach(socket.connect)
            yield stack.enter_context(dealer.reading())

    def _socket(
        self, stack: ExitStack, context: "zmq.Context[zmq.Socket[bytes]]", kind: int
    ) -> "zmq.Socket[bytes]":
        socket = stack.enter_context(context.socket(kind))
        socket.linger = _LINGER_MS
        socket.sndhwm = socket.rcvhwm = QUEUE
        socket.ipv6 = ":" in self.where.host
        socket.tcp_maxrt = DEAD_AFTER_MS
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 10, 2
        return socket

    def _attach(self, attach: Callable[[str], object]) -> None:
        try:
            attach(str(self.where).replace("tcp://localhost:", "tcp://127.0.0.1:"))
        except zmq.ZMQError as error:
            raise BadInput(f"cannot use {self.where}: {zmq.strerror(error.errno or 0)}") from None


class _Reader:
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


class _Router(_Reader):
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


class _NamingRouter(_Router):
    """A client picks its own route, so the name that its key proves is part of each peer."""

    def _peer(self, route: bytes, frame: zmq.Frame) -> Peer:
        return f"{frame.get('User-Id')!s}/".encode() + route

    def send(self, peer: Peer, data: bytes) -> None:
        super().send(peer.partition(b"/")[2], data)

    def name_of(self, peer: Peer) -> str:
        return peer.partition(b"/")[0].decode()


class _Doorkeeper(_Reader):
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


class _Dealer(_Reader):
    def __init__(self, socket: "zmq.Socket[bytes]", receive: Callable[[bytes], None]) -> None:
        super().__init__(socket)
        self._receive = receive
        self.trouble: Trouble | None = _NO_ANSWER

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


class _Monitor(_Reader):
    """Follows a DEALER's connection, and knows why it is down."""

    def __init__(
        self,
        socket: "zmq.Socket[bytes]",
        dealer: _Dealer,
        key: Key | None,
        connected: Callable[[], None],
    ) -> None:
        super().__init__(socket)
        self._dealer, self._connected = dealer, connected
        self._refused = Trouble("it does not know this key; use one from the broker's set", True)
        self._mismatch = Trouble(
            "it runs without keys, and this process has one; give the broker --keys too"
            if key
            else "it wants a key; give this process its own with --keys",
            final=True,
        )
        self._hung_up = Trouble(
            "it hangs up on this key: the key is from another set than the broker's, or the "
            "address is not a DOME broker's"
            if key
            else "it hangs up: it wants a key (--keys), or the address is not a DOME broker's"
        )
        self._on_close = _NO_ANSWER

    def _read_one(self) -> None:
        header, _ = self._socket.recv_multipart()
        event, value = (int.from_bytes(part, sys.byteorder) for part in (header[:2], header[2:]))
        dealer = self._dealer
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            dealer.trouble, self._on_close = None, _NO_ANSWER
            self._connected()
        elif event == zmq.EVENT_CONNECTED:
            self._on_close = self._hung_up
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            dealer.trouble = self._on_close = self._refused
        elif event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL:
            if value == zmq.PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH:
                dealer.trouble = self._on_close = self._mismatch
        elif event in (zmq.EVENT_DISCONNECTED, zmq.EVENT_CLOSED):
            dealer.trouble, self._on_close = self._on_close, _NO_ANSWER
