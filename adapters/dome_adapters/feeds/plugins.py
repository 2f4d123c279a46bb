"""Users' own classes as ports. Each runs on a thread, so it may block."""

import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from dome_adapters.feeds import Receive, Send
from dome_agents.plugins import load_plugin
from dome_bus.errors import BadInput

_LAST_WORDS_WITHIN = 1.0

log = logging.getLogger("dome.feeds")


def _build(name: str, options: dict[str, Any], verb: str) -> Any:
    found = load_plugin(name)
    if not hasattr(found, verb):
        raise BadInput(f"{name} has no method {verb}")
    try:
        return found(**options)
    except Exception as error:
        raise BadInput(f"cannot start {name}: {type(error).__name__}: {error}") from error


class PluginSource:
    """The user's object is iterated, and yields messages."""

    def __init__(self, address: str, **options: Any) -> None:
        self._name, self._messages = address, _build(address, options, "__iter__")
        self._is_open = False

    @asynccontextmanager
    async def open(self, receive: Receive) -> AsyncIterator[None]:
        self._is_open = True
        threading.Thread(target=self._work, args=[receive], name=self._name, daemon=True).start()
        try:
            yield
        finally:
            self._is_open = False

    def _work(self, receive: Receive) -> None:
        try:
            for message in self._messages:
                if not self._is_open:
                    return
                receive(message.encode() if isinstance(message, str) else dict(message))
        except Exception:
            log.exception("the feed %s failed", self._name)


class PluginSink:
    """The user's ``send`` is given the newest message whenever it is free."""

    def __init__(self, address: str, **options: Any) -> None:
        self._name, self._inner = address, _build(address, options, "send")
        self._waiting: SimpleQueue[dict[str, Any] | None] = SimpleQueue()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Send]:
        worker = threading.Thread(target=self._work, name=self._name, daemon=True)
        worker.start()
        try:
            yield self._replace
        finally:
            self._waiting.put(None)
            worker.join(_LAST_WORDS_WITHIN)

    def _replace(self, message: dict[str, Any]) -> None:
        with suppress(Empty):
            self._waiting.get_nowait()
        self._waiting.put(message)

    def _work(self) -> None:
        failures = 0
        while message := self._waiting.get():
            try:
                self._inner.send(message)
            except Exception:
                # It goes on, as the next message may be the one that stops the motors.
                failures += 1
                if failures.bit_count() == 1:
                    log.exception("the output %s failed (%d so far)", self._name, failures)
