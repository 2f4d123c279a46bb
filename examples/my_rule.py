"""A fusion rule of your own. Run it with: dome run --set fusion.method=examples.my_rule:Median"""

from typing import NamedTuple

import numpy as np

from dome_bus.vectors import Vec


class Median:
    """The median, on each axis, of the robot's own prediction and its neighbours'."""

    class Share(NamedTuple):
        next: Vec
        ahead: Vec

    def __init__(self, briefing):
        self.own = None

    def fuse_locally(self, step, onboard):
        self.own = self.Share(onboard.next, onboard.ahead)
        return self.own

    def fuse_socially(self, neighbours):
        return np.median([self.own, *(neighbour.share for neighbour in neighbours)], axis=0)
