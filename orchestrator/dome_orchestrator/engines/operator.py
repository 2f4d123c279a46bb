"""Gives one command to the broker of a running swarm."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from dome_bus.client import Client
from dome_bus.errors import BadInput, RunFailed
from dome_bus.process import run_loop
from dome_bus.transport import Transport

_PATIENCE = 5.0


class _Operator(Client):
    role = "operator"

    def __init__(self, transport: Transport, verb: str, arguments: dict[str, Any]) -> None:
        super().__init__(transport, _PATIENCE)
        self.answer: dict[str, Any] = {}
        self._command: tuple[Any, ...] | None = ("command", verb, arguments)
        self.handlers |= {"welcome": self._on_welcome, "answer": self._on_answer}

    def give_up(self) -> None:
        raise RunFailed(f"no swarm answers at {self.transport.address}; has the run ended?")

    def _on_welcome(self, *_: object) -> None:
        if self._command:
            self.send(*self._command)
            self._command = None

    def _on_answer(self, accepted: bool, details: dict[str, Any]) -> None:
        self.answer = details
        self.finish(None if accepted else BadInput(details["error"]))


def command(transport: Transport, verb: str, arguments: dict[str, Any]) -> dict[str, Any]:
    operator = _Operator(transport, verb, arguments)
    # On a thread of its own, as the caller's may have a running event loop.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run_loop, operator.run()).result()
    return operator.answer
