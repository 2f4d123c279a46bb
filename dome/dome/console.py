"""How commands talk: results on standard output, progress and notes on standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

Progress = Callable[[int, int], None]
"""Told how much is done, and how much there is."""


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def note(text: str) -> None:
    print(text, file=sys.stderr)


def number(value: float | None, unit: str = "") -> str:
    if value is None:
        return "-"
    digits = f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
    return f"{digits} {unit}".rstrip()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column is set left and the others right. Floats are rounded for reading."""
    lines = [
        [number(cell) if cell is None or isinstance(cell, float) else str(cell) for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for first, *rest in lines:
        cells = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        print("  ".join([first.ljust(widths[0]), *cells]).rstrip())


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
