"""A rule on raw sightings. Run it with:

dome run pursuit --set fusion.method=examples.my_filter:MedianFix
"""

from typing import NamedTuple

import numpy as np

from dome_agents.fusion.base import SightingRule
from dome_agents.sensing.geometry import FIXES, as_position
from dome_bus.vectors import Vec


class MedianFix(SightingRule):
    """An alpha-beta filter on the median of the positions that the robot and its neighbours see."""

    class Share(NamedTuple):
        position: Vec

    position = velocity = own = None

    def observe(self, observation):
        fixes = [as_position(one).values for one in observation.sightings if one.kind in FIXES]
        self.own = self.Share(Vec(fixes[-1])) if fixes else None
        return self.own

    def fuse(self, neighbours):
        seen = [share.position for share in (self.own, *(n.share for n in neighbours)) if share]
        if self.position is None:
            if not seen:
                return None
            self.position, self.velocity = np.median(seen, axis=0), 0.0
        self.position = self.position + self.velocity
        if seen:
            surprise = np.median(seen, axis=0) - self.position
            self.position, self.velocity = (
                self.position + 0.4 * surprise,
                self.velocity + 0.08 * surprise,
            )
        return self.position + self.velocity, self.position + self.velocity * self.briefing.horizon
