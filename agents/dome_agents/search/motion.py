"""Where robots start and how they move. They are holonomic points that stay in their square."""

import math

import numpy as np

from dome_bus.draws import Draws, Floats
from dome_bus.kernels import Ints, clamped, kernel
from dome_bus.settings.search import Search


def start_positions(search: Search, seed: int, robots: Ints) -> Floats:
    """Uniform in the start box, which is cut to fit the square."""
    draws = Draws(seed, "search.start", robots)
    x = search.side / 2 + (draws.uniform(0) - 0.5) * min(search.start_width, search.side)
    return np.column_stack([x, draws.uniform(1) * min(search.start_depth, search.side)])


@kernel
def advance(
    positions: Floats, goals: Floats, cell: float, side: float, stride: float, moved: Floats
) -> None:
    """Go up to ``stride`` metres straight towards ``goals``, which are in cells."""
    for k in range(len(goals)):
        dx = clamped((goals[k, 0] + 0.5) * cell, 0.0, side) - positions[k, 0]
        dy = clamped((goals[k, 1] + 0.5) * cell, 0.0, side) - positions[k, 1]
        distance = math.sqrt(dx * dx + dy * dy)
        part = stride / distance if distance > stride else 1.0
        moved[k, 0], moved[k, 1] = positions[k, 0] + part * dx, positions[k, 1] + part * dy
