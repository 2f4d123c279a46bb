"""The client's side of a connection to the broker: say hello, and keep in touch.

A client repeats its hello whenever the broker is silent. That makes any start order work, finds a
restarted broker, and serves as the heartbeat.
"""

import asyncio
import logging
import os
from collections.abc import Callable
from typing import Any

from dome_bus import VERSION
from dome_bus.errors import BadMessage, RunFailed
from dome_bus.runtime.process import Rejections
from dome_bus.transport import Link, Transport
from dome_bus.wire.messages import PROTOCOL_VERSION, decode, encode

BEAT = 0.2
"""Seconds between rounds of housekeeping."""
_WORRY_AFTER = 1.5
_LEAVE_WITHIN = 2.0

log = logging.getLogger("dome.client")


def new_token() -> int:
    """Tells a process from an earlier one in the same place."""
    return int.from_bytes(os.urandom(6))


class Client:
    """Subclasses fill ``handlers``, by kind of message, and call ``finish`` when they are done."""

    role: str

    def __init__(self, transport: Transport, patience: float) -> None:
        self.transport = transport
        self.patience = patience
        """Seconds of silence after which the client gives up."""
        self.token = new_token()
        self.rejections = Rejections()
        self.handlers: dict[str, Callable[..., None]] = {
            "refused": self._on_refused,
            "alive": lambda: None,
        }
        self._link: Link
        self._done: asyncio.Future[None]
        self._silent_beats = 1
        self._heard = False
        self._worry: str | None = None

    @property
    def is_in_touch(self) -> bool:
        return self._heard and self._silent_beats * BEAT <= _WORRY_AFTER

    @property
    def why_silent(self) -> str:
        trouble = self._link.trouble
        return trouble.reason if trouble else "no broker of this swarm answers there"

    def introduction(self) -> tuple[int | None, dict[str, Any] | None]:
        """The robot and the checkpoint that the hello carries."""
        return None, None

    def on_beat(self) -> None:
        """Called every ``BEAT`` seconds."""

    def on_error(self, error: Exception) -> None:
        self.finish(error)

    def give_up(self) -> None:
        raise RunFailed(
            f"no word from the broker at {self.transport.where} for {self.patience:g} s: "
            f"{self.why_silent}. To wait longer, raise timeouts.join, or an agent's --wait"
        )

    def stop(self) -> None:
        """Leave as at the broker's bye, without waiting long for a broker that may be gone."""
        self.guarded(self.handlers.get("bye", self.finish))
        asyncio.get_running_loop().call_later(_LEAVE_WITHIN if self.is_in_touch else 0, self.finish)

    def send(self, *message: Any) -> None:
        self._link.send(encode(message))

    def finish(self, error: BaseException | None = None) -> None:
        if self._done.done():
            return
        if error:
            self._done.set_exception(error)
        else:
            self._done.set_result(None)

    async def run(self) -> None:
        self._done = asyncio.get_running_loop().create_future()
        async with self.transport.connect(self._receive, self.say_hello) as self._link:
            while not self._done.done():
                self._mind_trouble()
                # Counting beats, not seconds, forgives the time spent under SIGSTOP.
                if self._silent_beats * BEAT > self.patience:
                    self.give_up()
                if self._silent_beats:
                    self.say_hello()
                self._silent_beats += 1
                await asyncio.wait([self._done], timeout=BEAT)
                self.on_beat()
            self._done.result()

    def _mind_trouble(self) -> None:
        trouble, where = self._link.trouble, self.transport.where
        if trouble and trouble.final:
            raise RunFailed(f"cannot join at {where}: {trouble.reason}")
        worry = self.why_silent if self._silent_beats * BEAT > _WORRY_AFTER else None
        if worry and worry != self._worry:
            log.warning("waiting for the broker at %s: %s", where, worry)
        self._worry = worry

    def say_hello(self) -> None:
        self.send("hello", PROTOCOL_VERSION, self.role, self.token, *self.introduction())

    def _receive(self, data: bytes) -> None:
        self._silent_beats, self._heard = 0, True
        self.guarded(self._dispatch, data)

    def guarded(self, call: Callable[..., None], *arguments: Any) -> None:
        """Run a callback. The event loop would only log its errors, and the run would hang."""
        try:
            call(*arguments)
        except BadMessage as error:
            self.rejections.note(str(error), log)
        except Exception as error:
            self.on_error(error)

    def _dispatch(self, data: bytes) -> None:
        message = decode(data)
        handler = self.handlers.get(message[0])
        if handler is None:
            raise BadMessage("out of place")
        try:
            handler(*message[1:])
        except BadMessage:
            if message[0] != "welcome":
                raise
            raise RunFailed(
                f"the broker at {self.transport.where} speaks another version of the protocol; "
                f"run the same version of DOME on both (this is {VERSION})"
            ) from None

    def _on_refused(self, reason: str) -> None:
        printable = "".join(filter(str.isprintable, reason[:300]))
        self.finish(RunFailed(f"the broker at {self.transport.where} refused: {printable}"))
