"""Gives one command to the broker of a running swarm."""

import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from dome_bus.errors import BadInput, RunFailed
from dome_bus.runtime.client import Client
from dome_bus.runtime.process import run_loop
from dome_bus.settings.keys import without_numpy
from dome_bus.transport import Transport

_PATIENCE = 5.0


class _Operator(Client):
    role = "operator"

    def __init__(self, transport: Transport, verb: str, arguments: dict[str, Any]) -> None:
        super().__init__(transport, _PATIENCE)
        self.answer: dict[str, Any] = {}
        self._command = "command", verb, without_numpy(arguments)
        self._sent = False
        self._deadline = time.monotonic() + 2 * _PATIENCE
        self.handlers |= {"welcome": self._on_welcome, "answer": self._on_answer}

    def on_beat(self) -> None:
        if time.monotonic() > self._deadline and not self.answer:
            self.give_up()

    def give_up(self) -> None:
        swarm = f"the swarm at {self.transport.where}"
        if self._sent:
            # Not sent again, as a fault must not start twice.
            raise RunFailed(f"{swarm} did not answer; `dome fault list` shows what took effect")
        if self.is_in_touch:
            raise RunFailed(f"{swarm} has no orchestrator yet")
        raise RunFailed(f"no word from {swarm}: {self.why_silent}. Has the run ended?")

    def _on_welcome(self, *_: object) -> None:
        if not self._sent:
            self.send(*self._command)
            self._sent = True

    def _on_answer(self, accepted: bool, details: dict[str, Any]) -> None:
        self.answer = details
        self.finish(None if accepted else BadInput(details["error"]))


def run_on_own_thread[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """The caller's thread may have a running event loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run_loop, coroutine).result()


def command(transport: Transport, verb: str, arguments: dict[str, Any]) -> dict[str, Any]:
    operator = _Operator(transport, verb, arguments)
    run_on_own_thread(operator.run())
    return operator.answer


class FaultControls:
    """Starts and lifts faults in a running swarm, which is looked for at each command."""

    def __init__(self, find_swarm: Callable[[], Transport]) -> None:
        self._find_swarm = find_swarm

    def inject(self, kind: str, **keys: Any) -> int:
        """Start a fault now, for ``duration`` seconds or until it is lifted. Returns its number."""
        return int(command(self._find_swarm(), "inject", keys | {"kind": kind})["fault"])

    def lift(self, fault: int | None = None) -> None:
        """End one fault, or all."""
        command(self._find_swarm(), "lift", {"fault": fault})
