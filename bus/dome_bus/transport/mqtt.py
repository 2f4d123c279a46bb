"""MQTT: the broker and its clients meet on a server, under ``dome/SWARM``.

A client publishes to ``up/NAME/ID`` and reads ``down/NAME/ID``. With keys, the server's access
rules hold each client to its own NAME, so the topic proves who spoke. An empty message is a will.
"""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from dome_bus.errors import BadInput
from dome_bus.transport.address import Address
from dome_bus.transport.base import QUEUE, Hub, Link, Peer, Trouble
from dome_bus.transport.keys import SWARM_NAME, Key
from dome_bus.transport.mqtt_session import Login, Session

_HUB_QUEUE = 32 * QUEUE
"""The broker has one connection for all its peers."""
_WILLS_KEPT = 4096
_CLAIM_EVERY = 0.2
_NAGLE_GAP = 0.03
"""Seconds. A delayed acknowledgement takes at least 0.04."""
_MOST_PROBES, _ENOUGH_HELD, _ENOUGH_PROMPT = 40, 4, 12


def _new_id() -> str:
    return os.urandom(4).hex()


class Mqtt:
    def __init__(self, where: Address, key: Key | None = None) -> None:
        swarm = where.path or (key.swarm if key else "default")
        if not SWARM_NAME.fullmatch(swarm):
            raise BadInput(f"{where}: a swarm's name may have letters, digits, - and _")
        if key and swarm != key.swarm:
            raise BadInput(f"{where}: this key is for the swarm {key.swarm}; leave out /{swarm}")
        self.where, self.key = replace(where, path=swarm), key
        self.login = Login.of(where, key)
        self.root, self.name = f"dome/{swarm}", key.name if key else "anyone"

    @property
    def address(self) -> str:
        return self.where.url

    @asynccontextmanager
    async def serve(self, receive: Callable[[Peer, bytes], None]) -> AsyncIterator[Hub]:
        hub = _Hub(self, receive)
        async with hub.session.open():
            await hub.take_over()
            claiming = asyncio.create_task(hub.keep_claim(), name="claim")
            try:
                yield hub
            finally:
                claiming.cancel()

    @asynccontextmanager
    async def connect(
        self, receive: Callable[[bytes], None], connected: Callable[[], None]
    ) -> AsyncIterator[Link]:
        link = _Link(self, receive, connected)
        async with link.session.open():
            yield link

    async def examine(self) -> list[str]:
        """Try the server. Returns what its user should know; raises if it cannot be used."""
        topic, arrivals = f"{self.root}/echo/{self.name}/{_new_id()}", asyncio.Queue[float]()

        def note_arrival(*_: object) -> None:
            arrivals.put_nowait(time.monotonic())

        session = Session(self.login, [topic], note_arrival, lambda: None, QUEUE)
        held: list[float] = []
        prompt = 0
        async with session.open():
            await session.tried.wait()
            if session.trouble:
                raise BadInput(f"cannot use {self.where}: {session.trouble.reason}")
            # The server answers twice, and under Nagle's rule the second waits for TCP's
            # acknowledgement of the first.
            for _ in range(_MOST_PROBES):
                sent = time.monotonic()
                session.publish_with_receipt(topic, note_arrival)
                try:
                    async with asyncio.timeout(5):
                        first, second = await arrivals.get(), await arrivals.get()
                except TimeoutError:
                    raise BadInput(
                        f"{self.where} passes no messages; let this user read and write "
                        f"{self.root}/#"
                    ) from None
                # Two late answers say nothing: the machine is busy, or the server far away.
                held += [second - first] * (second - first > _NAGLE_GAP)
                prompt += second - sent < _NAGLE_GAP
                if len(held) == _ENOUGH_HELD or prompt == _ENOUGH_PROMPT:
                    break
        notes = []
        if len(held) == _ENOUGH_HELD:
            notes.append(
                f"the MQTT server holds messages back for {1000 * min(held):.0f} ms "
                "(Nagle's delay), which slows the run; put `set_tcp_nodelay true` in "
                "mosquitto.conf"
            )
        if self.where.scheme == "mqtt" and not self.where.is_local:
            notes.append("mqtt:// shows the password to anyone on the network; prefer mqtts://")
        return notes


class _Link:
    def __init__(
        self, bus: Mqtt, receive: Callable[[bytes], None], connected: Callable[[], None]
    ) -> None:
        peer = f"{bus.name}/{_new_id()}"
        self._up, self._receive = f"{bus.root}/up/{peer}", receive
        down = f"{bus.root}/down/{peer}"
        self.session = Session(bus.login, [down], self._on_message, connected, QUEUE, self._up)

    @property
    def trouble(self) -> Trouble | None:
        return self.session.trouble

    def send(self, data: bytes) -> None:
        self.session.publish(self._up, data)

    def _on_message(self, topic: str, data: bytes, retained: bool) -> None:
        if not retained:
            self._receive(data)


class _Hub:
    """The retained topic ``broker`` says who serves a swarm, so that two cannot at once."""

    def __init__(self, bus: Mqtt, receive: Callable[[Peer, bytes], None]) -> None:
        self._bus, self._receive = bus, receive
        self._up, self._down = f"{bus.root}/up/", f"{bus.root}/down/"
        self._claim_topic, self._id = f"{bus.root}/broker", _new_id().encode()
        self._claimant = b""
        self._saw_rival = self._serving = False
        self._claim_seen = asyncio.Event()
        self._gone: dict[Peer, None] = {}
        topics = [self._claim_topic, f"{self._up}+/+"]
        self.session = Session(
            bus.login, topics, self._on_message, self._claim, _HUB_QUEUE, self._claim_topic, True
        )

    def send(self, peer: Peer, data: bytes) -> None:
        self.session.publish(self._down + peer.decode(), data)

    def name_of(self, peer: Peer) -> str | None:
        return peer.partition(b"/")[0].decode() if self._bus.key else None

    def is_gone(self, peer: Peer) -> bool:
        return peer in self._gone

    async def take_over(self, patience: float = 10.0) -> None:
        """A claim may be a dead broker's. A live one puts its own back."""
        where, deadline = self._bus.where, time.monotonic() + patience
        while not self._claim_seen.is_set():
            trouble = self.session.trouble
            if (trouble and trouble.final) or time.monotonic() > deadline:
                reason = trouble.reason if trouble else f"it does not pass {self._claim_topic}"
                raise BadInput(f"cannot use {where}: {reason}")
            await asyncio.sleep(0.005)
        if self._saw_rival:
            await asyncio.sleep(5 * _CLAIM_EVERY)
            if self._claimant not in (self._id, b""):
                raise BadInput(
                    f"another broker serves {where}; give this swarm other keys, or a name of its "
                    "own at the end of the address"
                )
        self._serving = True

    async def keep_claim(self) -> None:
        while True:
            await asyncio.sleep(_CLAIM_EVERY)
            if self._claimant != self._id:
                self._claim()

    def _claim(self) -> None:
        self.session.publish(self._claim_topic, self._id, retain=True)

    def _on_message(self, topic: str, data: bytes, retained: bool) -> None:
        if topic == self._claim_topic:
            self._claimant = data
            if data == self._id:
                self._claim_seen.set()
            elif data:
                self._saw_rival = True
        elif self._serving and not retained:
            peer = topic.removeprefix(self._up).encode()
            if data:
                self._gone.pop(peer, None)
                self._receive(peer, data)
                return
            self._gone[peer] = None
            if len(self._gone) > _WILLS_KEPT:
                del self._gone[next(iter(self._gone))]
