"""Sends one logger's lines to a run's folder for the length of the run."""

import logging
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from dome_bus.process import LOG_FORMAT


@contextmanager
def log_to_file(log: logging.Logger, path: Path, name: str) -> Iterator[None]:
    """Only this thread's lines, as another run may be going on in the same program."""
    thread = threading.get_ident()
    with closing(logging.FileHandler(path, encoding="utf-8")) as handler:
        handler.setFormatter(logging.Formatter(LOG_FORMAT.format(name=name)))
        handler.addFilter(lambda record: record.thread == thread)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            yield
        finally:
            log.removeHandler(handler)
