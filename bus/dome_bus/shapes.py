"""The shape of an obstacle, which the broker and the robots both measure from."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dome_bus.vectors import Number, Vec


class Shape(NamedTuple):
    """All within ``radius`` of a level segment, at any height: a pillar, or a wall."""

    x1: Number
    y1: Number
    x2: Number
    y2: Number
    radius: Number

    def gap_from(self, point: Sequence[float]) -> float:
        """To its surface; negative inside. It is for floats alone."""
        return float(math.hypot(*self.way_from(point)) - self.radius)

    def way_from(self, point: Sequence[Number]) -> Vec:
        """To the nearest point of the segment.

        >>> Shape(0.0, 2.0, 4.0, 2.0, 0.0).way_from((1.0, 0.0))
        (0.0, 2.0)
        """
        x1, y1, x2, y2, _ = self
        along_x, along_y, to_x, to_y = x2 - x1, y2 - y1, x1 - point[0], y1 - point[1]
        part = -(to_x * along_x + to_y * along_y) / (along_x * along_x + along_y * along_y + 1e-300)
        if isinstance(part, np.ndarray):
            part = np.minimum(np.maximum(part, 0.0), 1.0)
        else:
            part = min(max(part, 0.0), 1.0)
        return Vec((to_x + along_x * part, to_y + along_y * part))
