"""Progress for work that takes minutes, and whose standard error may well be a log file."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from dome import console

_LINE_EVERY = 5.0


@contextmanager
def long_progress(label: str) -> Iterator[console.Progress]:
    """A bar on a terminal. Elsewhere a line at the first result, and then every few seconds."""
    if sys.stderr.isatty():
        with console.progress(label) as bar:
            yield bar
        return
    started, due = time.monotonic(), 0.0
    done_before: int | None = None

    def tell(done: int, total: int) -> None:
        nonlocal done_before, due
        elapsed = time.monotonic() - started
        if done_before is None:
            done_before = done
            if done:
                console.note(f"{label}: resuming with {done:,} of {total:,} runs done")
        elif done > done_before and elapsed >= due:
            due = elapsed + _LINE_EVERY
            left = timedelta(seconds=round(elapsed * (total - done) / (done - done_before)))
            console.note(f"{label}: {done:,} of {total:,} runs, {left} left")

    yield tell
