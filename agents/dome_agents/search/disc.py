"""The cells that a round field of view covers. Lengths are in cells, so cell i's centre is i."""

import math

from dome_bus.draws.compiled import clamped, inlined


@inlined
def within(centre: float, reach: float, cells: int) -> tuple[int, int]:
    """The start and stop of the cells along one axis that are within ``reach`` of ``centre``."""
    start = math.ceil(clamped(centre - reach, 0.0, float(cells)))
    return start, math.floor(clamped(centre + reach, -1.0, cells - 1.0)) + 1


@inlined
def chord(x: float, y: float, radius: float, row: int, cells: int) -> tuple[int, int]:
    """The start and stop of the columns that the disc covers in one of its rows."""
    return within(x, math.sqrt(max(radius * radius - (row - y) * (row - y), 0.0)), cells)
