"""Sends one logger's lines to a run's folder for the length of the run."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dome_bus.runtime.process import LOG_FORMAT


class _LogFile(logging.FileHandler):
    """Drops the lines that a full disk refuses. Writing the run itself reports that."""

    def handleError(self, record: logging.LogRecord) -> None:
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)

    def close(self) -> None:
        with suppress(OSError):
            super().close()


@contextmanager
def log_to_file(log: logging.Logger, path: Path, name: str) -> Iterator[None]:
    """Only this thread's lines, as another run may be going on in the same program."""
    thread = threading.get_ident()
    with closing(_LogFile(path, encoding="utf-8", errors="backslashreplace")) as handler:
        handler.setFormatter(logging.Formatter(LOG_FORMAT.format(name=name)))
        handler.addFilter(lambda record: record.thread == thread)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)
