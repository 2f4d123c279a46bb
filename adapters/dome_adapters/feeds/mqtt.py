"""An MQTT topic as a port: ``mqtt://HOST/TOPIC``, with the options of the bus's addresses."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from dome_adapters.feeds import Receive, Send
from dome_bus.errors import BadInput
from dome_bus.transport.address import Address
from dome_bus.transport.mqtt_session import Login, Session

_UNSENT = 4


class _Topic:
    def __init__(self, address: str) -> None:
        # In a URL, the wildcard # would begin a fragment.
        where = Address.parse(address.replace("#", "%23"))
        self.topic = where.path.replace("%23", "#")
        if not self.topic or "keys" in where.options:
            raise BadInput(
                f"write the feed {where} as mqtt://HOST/TOPIC or mqtts://USER@HOST/TOPIC"
            )
        self._login = Login.of(where, None)

    @asynccontextmanager
    async def _session(
        self, topics: Sequence[str], receive: Callable[[str, bytes, bool], None]
    ) -> AsyncIterator[Session]:
        async with Session(self._login, topics, receive, lambda: None, _UNSENT).open() as session:
            await session.tried.wait()
            if session.trouble:
                raise BadInput(f"{self._login.where}: {session.trouble.reason}")
            yield session


class MqttSource(_Topic):
    @asynccontextmanager
    async def open(self, receive: Receive) -> AsyncIterator[None]:
        def take(topic: str, payload: bytes, retained: bool) -> None:
            # A retained message may be days old, and would pass for new.
            if not retained:
                receive(payload)

        async with self._session([self.topic], take):
            yield


class MqttSink(_Topic):
    @asynccontextmanager
    async def open(self) -> AsyncIterator[Send]:
        if {"+", "#"} & set(self.topic):
            raise BadInput(f"the topic {self.topic} has a wildcard, so it cannot be published to")

        def send(message: dict[str, Any]) -> None:
            session.publish(self.topic, json.dumps(message).encode())

        async with self._session([], lambda *_: None) as session:
            yield send
