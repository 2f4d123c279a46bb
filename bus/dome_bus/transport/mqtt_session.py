"""One connection to an MQTT server, made anew whenever it is lost. aiomqtt leaves that to us."""

import asyncio
import logging
import os
import socket
import ssl
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from dome_bus.errors import BadInput
from dome_bus.transport.address import SYSTEM_AUTHORITIES, Address
from dome_bus.transport.base import DEAD_AFTER_MS, Trouble
from dome_bus.transport.keys import Key

try:
    import aiomqtt
except ImportError:
    raise BadInput('MQTT needs aiomqtt; in a clone, run: pip install ".[mqtt]"') from None

_KEEPALIVE = 4
"""Seconds. The server publishes a silent client's will after one and a half times this."""
_RETRY_AFTER = 0.2
_BAD_PASSWORD, _NOT_AUTHORISED = 134, 135
_IGNORE_DATES = 0x200000
"""OpenSSL's X509_V_FLAG_NO_CHECK_TIME."""

_SOCKET_OPTIONS = [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)]
if hasattr(socket, "TCP_USER_TIMEOUT"):
    _SOCKET_OPTIONS.append((socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, DEAD_AFTER_MS))

log = logging.getLogger("dome.mqtt")


class _TidySocket(ssl.SSLSocket):
    """paho leaves the socket open when its handshake fails."""

    def do_handshake(self, block: bool = False) -> None:
        try:
            super().do_handshake(block)
        except OSError:
            self.close()
            raise


@dataclass(frozen=True)
class Login:
    """How to reach a server, and whom to trust there."""

    where: Address
    user: str | None
    password: str | None = field(repr=False)
    certificate: str = field(repr=False)

    @classmethod
    def of(cls, where: Address, key: Key | None) -> Self:
        if "ca" in where.options and where.scheme != "mqtts":
            raise BadInput(f"{where}: ?ca= is for TLS; start the address with mqtts://")
        if key and (where.user or "password_file" in where.options):
            raise BadInput(f"{where}: a key has its own user and password; give one or the other")
        if key:
            return cls(where, key.user, key.password, key.certificate)
        password = os.environ.get("DOME_MQTT_PASSWORD")
        if path := where.options.get("password_file"):
            try:
                password = Path(path).read_text("utf-8-sig").rstrip("\r\n")
            except (OSError, UnicodeError) as error:
                raise BadInput(f"{path}: {getattr(error, 'strerror', 'not UTF-8 text')}") from None
            if not where.user:
                raise BadInput(f"{where}: a password needs a user, as in mqtts://USER@HOST")
        if not where.is_local and not (where.user and password):
            raise BadInput(
                f"{where} is beyond loopback, and that takes keys (`dome keys`, then --keys), or "
                "a user in the address and a password in DOME_MQTT_PASSWORD or ?password_file=FILE"
            )
        return cls(where, where.user or None, password, "")

    def tls(self) -> ssl.SSLContext | None:
        if self.where.scheme != "mqtts":
            return None
        authorities = self.where.options.get("ca")
        pinned = None if authorities else self.certificate or None
        try:
            file = None if authorities == SYSTEM_AUTHORITIES else authorities
            context = ssl.create_default_context(cafile=file, cadata=pinned)
        except OSError as error:
            name = authorities or "the key's certificate"
            raise BadInput(f"{name}: not a readable PEM certificate: {error.strerror}") from None
        context.sslsocket_class = _TidySocket
        if pinned:
            # This one certificate is trusted, under any host name, and whatever a board's date.
            context.check_hostname = False
            context.verify_flags |= _IGNORE_DATES
        return context


class Session:
    """``receive`` gets each message's topic, payload, and whether the server had retained it."""

    def __init__(
        self,
        login: Login,
        topics: Sequence[str],
        receive: Callable[[str, bytes, bool], None],
        connected: Callable[[], None],
        capacity: int,
        will_topic: str | None = None,
        retain_will: bool = False,
    ) -> None:
        self.trouble: Trouble | None = Trouble("the MQTT server has not answered yet")
        self.tried = asyncio.Event()
        """Set once the first attempt to connect has ended, well or not."""
        self.capacity = capacity
        """Messages that may wait for the socket. Past that, new ones are dropped."""
        self._login, self._tls = login, login.tls()
        self._topics, self._receive, self._connected = topics, receive, connected
        self._will = aiomqtt.Will(will_topic, b"", retain=retain_will) if will_topic else None
        self._paho: Any = None
        self._unsent: deque[Any] = deque()
        self._closing = asyncio.Event()

    def publish(self, topic: str, data: bytes, retain: bool = False) -> None:
        if self.trouble:
            return
        # paho's own limit leaves out messages of QoS 0.
        unsent = self._unsent
        while unsent and (unsent[0].rc or unsent[0].is_published()):
            unsent.popleft()
        if len(unsent) < self.capacity:
            unsent.append(self._paho.publish(topic, data, 0, retain))

    def publish_with_receipt(self, topic: str, received: Callable[..., None]) -> None:
        self._paho.on_publish = received
        self._paho.publish(topic, b"?", 1)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Self]:
        keeper = asyncio.create_task(self._stay_connected(), name="mqtt")
        try:
            yield self
        finally:
            # Not cancelled: a connection that is being made in aiomqtt's thread would be left open.
            self._closing.set()
            await keeper

    async def _stay_connected(self) -> None:
        closing = asyncio.create_task(self._closing.wait())
        while not closing.done():
            client = self._new_client()
            try:
                async with client:
                    await self._use(client, closing)
            except (aiomqtt.MqttError, ValueError) as error:
                if not self.trouble:
                    log.warning("lost the MQTT server at %s; trying again", self._login.where)
                self.trouble = self._explain(error)
            finally:
                # aiomqtt leaves the socket open after a refusal or a time-out.
                self._paho._sock_close()
                self._unsent.clear()
                self.tried.set()
            await asyncio.wait([closing], timeout=_RETRY_AFTER)

    async def _use(self, client: aiomqtt.Client, closing: "asyncio.Task[Any]") -> None:
        wanted = [(topic, 0) for topic in self._topics]
        granted: Any = await client.subscribe(wanted) if wanted else ()
        if any(code.is_failure for code in granted):
            raise aiomqtt.MqttCodeError(next(code for code in granted if code.is_failure))
        _write_without_waiting(self._paho)
        self.trouble = None
        self._connected()
        self.tried.set()
        # Messages bypass the queue, so this wait only ever ends with the connection's error.
        lost = asyncio.ensure_future(anext(client.messages))
        await asyncio.wait([lost, closing], return_when=asyncio.FIRST_COMPLETED)
        if self._will:
            # The server keeps a will to itself after a clean goodbye.
            self.publish(self._will.topic, b"", self._will.retain)
        lost.cancel()
        with suppress(asyncio.CancelledError):
            await lost
        self.trouble = Trouble("this process has left")

    def _new_client(self) -> aiomqtt.Client:
        receive, where = self._receive, self._login.where

        class Handover(asyncio.Queue[aiomqtt.Message]):
            """Holds nothing. Unread messages wait in the server's queue, which is bounded."""

            def put_nowait(self, item: aiomqtt.Message) -> None:
                receive(item.topic.value, item.payload, item.retain)

        client = aiomqtt.Client(
            where.host,
            where.port or (8883 if self._tls else 1883),
            username=self._login.user,
            password=self._login.password,
            # A client evicts another with the same id, so none can be guessed.
            identifier=f"dome{os.urandom(9).hex()}",
            queue_type=Handover,
            will=self._will,
            timeout=_KEEPALIVE,
            keepalive=_KEEPALIVE,
            tls_context=self._tls,
            socket_options=_SOCKET_OPTIONS,
        )
        # aiomqtt's publish is a coroutine that waits for the socket; sending here must not wait.
        self._paho = client._client
        self._paho.disable_logger()
        _fail_at_a_hang_up(client)
        return client

    def _explain(self, error: Exception) -> Trouble:
        code = getattr(getattr(error, "rc", None), "value", None)
        if code in (_BAD_PASSWORD, _NOT_AUTHORISED):
            if self._login.user is None:
                return Trouble("the MQTT server wants a key, or a user and a password", True)
            return Trouble(
                f"the MQTT server refused the key or password of {self._login.user}", True
            )
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Trouble(
                "the MQTT server's certificate is not trusted for that address; use a key from "
                "its set, or name its authority with ?ca=FILE or ?ca=system",
                final=True,
            )
        return Trouble(
            f"no MQTT server answers at that address ({error}); check it, and whether it is "
            "mqtt:// or, with TLS, mqtts://"
        )


def _fail_at_a_hang_up(client: aiomqtt.Client) -> None:
    """aiomqtt sits out its whole time-out for an answer from a server that has hung up."""
    on_disconnect: Any = client._client.on_disconnect

    def fail_the_waiting(*arguments: Any) -> None:
        on_disconnect(*arguments)
        waiting: list[Any] = [client._connected, *client._pending_subscribes.values()]
        for answer in waiting:
            if not answer.done():
                answer.set_exception(aiomqtt.MqttError("it hung up"))
        for answer in (*waiting, client._disconnected):
            if answer.done() and not answer.cancelled():
                answer.exception()  # Nobody may be waiting any more, and asyncio would log that.

    client._client.on_disconnect = fail_the_waiting


def _write_without_waiting(paho: Any) -> None:
    """aiomqtt asks the event loop about the socket before each write, at four system calls."""
    loop, wait_until_writable = asyncio.get_running_loop(), paho.on_socket_register_write

    def write(*arguments: Any) -> None:
        paho.loop_write()
        if paho.want_write() and paho.socket():
            wait_until_writable(*arguments)

    paho.on_socket_register_write = lambda *arguments: loop.call_soon(write, *arguments)
