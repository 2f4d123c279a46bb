"""Each robot's proximity sensor: where its nearest teammates are. It needs no link."""

import numpy as np

from dome_broker.links.topology import Ints
from dome_bus.draws import Floats
from dome_bus.wire.tick import MOST_OTHERS

_TREE_FROM = 65
"""Robots. Below this, comparing every pair of all runs at once is quicker."""


def nearest_others(positions: Floats) -> Ints:
    """From the axes (run, robot, axis) to (run, robot, rank), nearest first."""
    robots = positions.shape[1]
    count = min(robots - 1, MOST_OTHERS)
    if robots < _TREE_FROM:
        squares = sum(
            np.square(one[:, None] - one[:, :, None]) for one in positions.transpose(2, 0, 1)
        )
        squares = squares + np.diag(np.full(robots, np.inf))
        return np.argsort(squares, axis=2, kind="stable")[..., :count]
    from scipy.spatial import KDTree

    found = np.array([KDTree(run).query(run, k=count + 1)[1] for run in positions])
    # A robot is its own nearest, unless another is at the very same place.
    own = found == np.arange(robots)[:, None]
    return np.where(own, found[..., :1], found)[..., 1:]
