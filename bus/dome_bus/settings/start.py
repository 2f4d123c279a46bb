"""The grid on which a search's robots start. They spread out in the same order, so none cross."""

import math
from typing import NamedTuple

from dome_bus.errors import BadInput
from dome_bus.settings.search import Search

_LEAST_ROOM = 1.05
"""Separations."""


class StartGrid(NamedTuple):
    """Robots fill it row by row, from the lower left."""

    width: float
    depth: float
    columns: int
    rows: int
    gap: float
    """The least that is to lie between two robots."""


def start_grid(search: Search, robots: int, separation: float, dt: float) -> StartGrid:
    """The start box, cut to fit the ground. It grows until all can set off at full speed."""
    most_width, most_depth = search.size
    width, depth = min(search.start_width, most_width), min(search.start_depth, most_depth)
    least = _LEAST_ROOM * separation
    gap = least + 2 * search.speed * dt if separation else 0.0
    spacing = max(math.sqrt(width * depth / robots), gap)
    while spacing >= least:
        wanted = min(max(width, math.sqrt(2 * robots) * spacing), most_width)
        columns = min(max(int(wanted / spacing), 1), robots)
        rows = math.ceil(robots / columns)
        if rows == 1 or rows * spacing <= most_depth:
            width = min(max(width, columns * spacing), most_width)
            depth = min(max(depth, rows * min(gap, spacing)), most_depth)
            return StartGrid(width, depth, columns, rows, min(gap, spacing))
        spacing *= 0.98
    raise BadInput(
        f"{robots} robots do not fit on the ground at control.min_separation = {separation:g} m"
    )
