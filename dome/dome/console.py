"""How commands talk: results on standard output, progress and notes on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dome_orchestrator.files.text import table_lines

Progress = Callable[[int, int], None]
"""Told how much is done, and how much there is."""


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(*table_lines(header, rows), sep="\n")


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """A bar with the time left, where standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
