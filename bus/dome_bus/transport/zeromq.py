"""ZeroMQ: the broker binds a ROUTER, and everyone else connects a DEALER.

With keys, connections use CURVE, and the broker admits only the keys on its list.
"""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from dataclasses import dataclass

import zmq

from dome_bus.errors import BadInput
from dome_bus.transport.address import Address
from dome_bus.transport.base import DEAD_AFTER_MS, QUEUE, Hub, Link, Peer, Trouble
from dome_bus.transport.keys import Key
from dome_bus.transport.zeromq_sockets import (
    NO_ANSWER,
    Dealer,
    Doorkeeper,
    NamingRouter,
    Reader,
    Router,
)
from dome_bus.wire.messages import MAX_MESSAGE_BYTES

_LINGER_MS = 200
_CURVE_OVERHEAD = 64
_HANG_UPS_TOLERATED = 5
_ZMTP_SIGNATURE = b"\xff"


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
            router = Router(socket, receive)
            if self.key:
                # Without a handler at this address, CURVE would admit any key.
                zap = self._socket(stack, context, zmq.REP)
                zap.bind("inproc://zeromq.zap.01")
                stack.enter_context(Doorkeeper(zap, self.key.allowed).reading())
                socket.curve_secretkey, socket.curve_server = self.key.secret.encode(), True
                router = NamingRouter(socket, receive)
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
            dealer = Dealer(socket, receive)
            events = stack.enter_context(socket.get_monitor_socket())
            stack.callback(socket.disable_monitor)
            monitor = stack.enter_context(_Monitor(events, dealer, self, connected).reading())
            stack.callback(monitor.close)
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


class _Monitor(Reader):
    """Follows a DEALER's connection, and knows why it is down."""

    def __init__(
        self,
        socket: "zmq.Socket[bytes]",
        dealer: Dealer,
        bus: ZeroMQ,
        connected: Callable[[], None],
    ) -> None:
        super().__init__(socket)
        self._dealer, self._connected, self._where = dealer, connected, bus.where
        self._hang_ups, self._by_a_broker = 0, False
        self._inquiry: asyncio.Task[None] | None = None
        self._refused = Trouble("it does not know this key; use one from the broker's set", True)
        self._mismatch = Trouble(
            "it runs without keys, and this process has one; give the broker --keys too"
            if bus.key
            else "it wants a key; give this process its own with --keys",
            final=True,
        )
        self._hung_up = Trouble(
            "it hangs up on this key: the key is from another set than the broker's, or the "
            "address is not a DOME broker's"
            if bus.key
            else "it hangs up: it wants a key (--keys), or the address is not a DOME broker's"
        )
        self._on_close = NO_ANSWER

    def _read_one(self) -> None:
        header, _ = self._socket.recv_multipart()
        event, value = (int.from_bytes(part, sys.byteorder) for part in (header[:2], header[2:]))
        dealer = self._dealer
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            dealer.trouble, self._on_close = None, NO_ANSWER
            self._hang_ups, self._by_a_broker = 0, False
            self._connected()
        elif event == zmq.EVENT_CONNECTED:
            self._on_close = self._hung_up._replace(final=self._by_a_broker)
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            dealer.trouble = self._on_close = self._refused
        elif event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL:
            if value == zmq.PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH:
                dealer.trouble = self._on_close = self._mismatch
        elif event in (zmq.EVENT_DISCONNECTED, zmq.EVENT_CLOSED):
            dealer.trouble, self._on_close = self._on_close, NO_ANSWER
            self._hang_ups += dealer.trouble == self._hung_up
            if self._hang_ups > _HANG_UPS_TOLERATED and self._where.port and not self._inquiry:
                self._inquiry = asyncio.create_task(self._ask_who_hangs_up(), name="inquiry")

    def close(self) -> None:
        if self._inquiry:
            self._inquiry.cancel()

    async def _ask_who_hangs_up(self) -> None:
        """A broker hangs up on another swarm's key, but so does a tunnel with nobody behind it."""
        with suppress(OSError):
            reader, writer = await asyncio.open_connection(self._where.host, self._where.port)
            with closing(writer):
                self._by_a_broker = await reader.read(1) == _ZMTP_SIGNATURE and self._hang_ups > 0
