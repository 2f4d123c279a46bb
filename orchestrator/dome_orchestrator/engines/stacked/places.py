"""Where the robots of a stack are in one step, and what follows from that."""

from functools import cached_property

import numpy as np

from dome_broker.links.topology import pairs_in_range, to_nearest
from dome_broker.links.traffic import Links, Mask
from dome_broker.worlds.proximity import nearest_others
from dome_bus.draws import Floats

ALL_PAIRS_UP_TO = 64
"""Robots. For so few, all runs' pairs are compared at once, and each has a slot for each other."""


class Places:
    """``positions`` has the axes (run, robot, axis). The sums are those of ``topology``."""

    def __init__(self, positions: Floats) -> None:
        self.positions = positions
        self._runs = np.arange(len(positions))

    @cached_property
    def _squares(self) -> Floats:
        offsets = self.positions[:, None, :] - self.positions[:, :, None]
        return np.asarray(np.einsum("rijk,rijk->rij", offsets, offsets))

    @cached_property
    def to_nearest(self) -> Floats:
        """With the axes (axis, robot, run)."""
        robots = self.positions.shape[1]
        if robots > ALL_PAIRS_UP_TO:
            ways = np.array([to_nearest(positions) for positions in self.positions])
        else:
            nearest = (self._squares + np.diag(np.full(robots, np.inf))).argmin(axis=2)
            ways = self.positions[self._runs[:, None], nearest] - self.positions
        return np.ascontiguousarray(ways.T)

    @cached_property
    def others(self) -> Floats:
        """Where each robot's nearest teammates are, with the axes (rank, axis, robot, run)."""
        places = self.positions[self._runs[:, None, None], nearest_others(self.positions)]
        return np.ascontiguousarray(places.transpose(2, 3, 1, 0))

    def in_range(self, links: Links, reach: float) -> Mask:
        """For links that all runs share."""
        return np.asarray(
            reach * reach >= self._squares[:, links.senders[:, 0], links.receivers[:, 0]].T
        )

    def graphs(self, reach: float) -> list[Links]:
        return [Links.both_ways(pairs_in_range(positions, reach)) for positions in self.positions]

    def lengths(self, links: Links) -> Floats:
        senders, receivers = (
            self.positions[self._runs, ends] for ends in (links.senders, links.receivers)
        )
        return np.asarray(np.linalg.norm(senders - receivers, axis=-1))
