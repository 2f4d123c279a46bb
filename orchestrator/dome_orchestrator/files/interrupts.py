"""Keeps Ctrl-C out of the short stretches of work that it would leave half done."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C or SIGTERM during the block takes effect at its end."""
    received: list[int] = []
    try:
        with ExitStack() as stack:
            # Python interrupts no other thread.
            if threading.current_thread() is threading.main_thread():
                for number in filter(signal.getsignal, (signal.SIGINT, signal.SIGTERM)):
                    stack.callback(signal.signal, number, signal.getsignal(number))
                    signal.signal(number, lambda number, _: received.append(number))
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def starting_workers() -> Iterator[None]:
    """Processes that start in the block never get Ctrl-C, which a terminal sends to them all."""
    from multiprocessing import resource_tracker

    with uninterrupted():
        resource_tracker.ensure_running()  # Left for later, its start would unblock the signal.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
