"""A role as a service under Docker or systemd: it stops cleanly, and shows that it is well."""

import asyncio
import os
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

_PULSE_EVERY = 0.5


@asynccontextmanager
async def as_service(
    stop: Callable[[], object], is_well: Callable[[], bool] = lambda: True
) -> AsyncIterator[None]:
    """SIGTERM and Ctrl-C call ``stop``. The file DOME_HEALTH_FILE is touched while all is well."""
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                before = signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
                stack.callback(signal.signal, number, before)
        if path := os.environ.get("DOME_HEALTH_FILE"):
            pulse = asyncio.create_task(_pulse(Path(path).touch, is_well), name="pulse")
            stack.callback(pulse.cancel)
        yield


async def _pulse(touch: Callable[[], None], is_well: Callable[[], bool]) -> None:
    while True:
        if is_well():
            touch()
        await asyncio.sleep(_PULSE_EVERY)
