"""Numbers and tables for reading, alike in the terminal and on pages."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral


def number(value: float | None, unit: str = "") -> str:
    """Three significant digits, or all of the whole part."""
    if value is None or math.isnan(value):
        return "-"
    is_whole = isinstance(value, Integral) or 100 <= abs(value) < 1e12
    digits = f"{value:,.0f}" if is_whole else f"{value:.3g}"
    return f"{digits} {unit}".rstrip()


def robot_count(robots: int) -> str:
    return "1 robot" if robots == 1 else f"{robots:,} robots"


def metres(value: float | None) -> str | None:
    return None if value is None else number(value, "m")


def percent(share: float | None, digits: int = 3) -> str | None:
    """Near 100% there are four digits, so that a small lack still shows."""
    return None if share is None else f"{100 * share:.{digits if share < 0.99 else 4}g}%"


def table_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """The first column is set left and the others right. Floats are rounded for reading."""
    texts = [
        [number(cell) if cell is None or isinstance(cell, float) else str(cell) for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    lines = []
    for first, *rest in texts:
        cells = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        lines.append("  ".join([first.ljust(widths[0]), *cells]).rstrip())
    return lines
