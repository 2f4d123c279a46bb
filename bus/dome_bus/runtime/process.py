"""What every DOME process sets up: its event loop and its log."""

import asyncio
import logging
from collections import Counter
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")

LOG_FORMAT = "%(asctime)s {name} %(levelname)s %(message)s"

# In a user's own program, our lines appear only if that program sets logging up.
logging.getLogger("dome").addHandler(logging.NullHandler())


def run_loop(main: Coroutine[Any, Any, Result]) -> Result:
    """``asyncio.run``, on uvloop where it is installed."""
    try:
        from uvloop import run
    except ImportError:
        return asyncio.run(main)
    return run(main)


def log_to_stderr(name: str) -> None:
    logging.basicConfig(level=logging.INFO, format=LOG_FORMAT.format(name=name), force=True)


class Rejections(Counter[str]):
    """Counts dropped messages by reason. A flood of a million logs twenty lines."""

    def note(self, reason: str, log: logging.Logger) -> None:
        self[reason] += 1
        if self[reason].bit_count() == 1:
            log.warning("dropped a message: %s (%d so far)", reason, self[reason])
