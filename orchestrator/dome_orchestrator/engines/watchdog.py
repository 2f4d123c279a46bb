"""Raises inside a plug-in that hangs. Only the main thread can be interrupted so."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dome_orchestrator.scenario.job import Job

_LONGEST_TIMER = 1e9


class Pulse:
    """An engine calls ``beat`` between its calls of plug-ins."""

    def __init__(self) -> None:
        self._is_stuck = False

    def beat(self) -> None:
        self._is_stuck = False

    @contextmanager
    def watched(self, job: Job) -> Iterator[None]:
        if not job.plugins or threading.current_thread() is not threading.main_thread():
            yield
            return
        patience = min(job.scenario.timeouts.step, _LONGEST_TIMER)

        def look(*_: object) -> None:
            if self._is_stuck:
                raise TimeoutError(f"no answer for {patience:g} s; raise timeouts.step if need be")
            self._is_stuck = True

        handler = signal.signal(signal.SIGALRM, look)
        timer = signal.setitimer(signal.ITIMER_REAL, patience, patience)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)
