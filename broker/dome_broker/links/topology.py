"""Who can talk to whom, as a list of pairs."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dome_bus.draws import Draws, Floats
from dome_bus.errors import RunFailed
from dome_bus.settings.swarm import SwarmSettings

Ints: TypeAlias = NDArray[np.int64]

MAX_LINKS = 2_000_000
_TREE_FROM = 256
"""Robots. Below this, comparing every pair is quicker than importing and building a k-d tree."""


def links_at_start(swarm: SwarmSettings) -> float:
    """Without listing them. Topologies with at most two for each robot count as none."""
    count = swarm.robots
    if swarm.topology == "radio":
        # They stand in a row, and each reaches this many to either side.
        reached = math.floor(min(swarm.radio_range / swarm.spacing, count - 1))
        return reached * count - reached * (reached + 1) / 2
    degree = {"complete": count - 1, "random": swarm.degree}.get(swarm.topology, 0)
    return max(count * degree / 2, len(swarm.edges))


def fixed_pairs(swarm: SwarmSettings, seed: int) -> Ints:
    """The linked pairs of any topology but ``radio``, each once, lower index first."""
    count = swarm.robots
    robots = np.arange(count)
    if swarm.topology == "line":
        pairs = np.column_stack([robots[:-1], robots[1:]])
    elif swarm.topology == "ring":
        pairs = np.column_stack([robots, (robots + 1) % count])
    elif swarm.topology == "grid":
        width = math.ceil(math.sqrt(count))
        across = robots[(robots % width < width - 1) & (robots + 1 < count)]
        down = robots[robots + width < count]
        pairs = np.column_stack([[*across, *down], [*(across + 1), *(down + width)]])
    elif swarm.topology == "complete":
        pairs = np.column_stack(np.triu_indices(count, 1))
    elif swarm.topology == "random":
        pairs = _random_pairs(count, swarm.degree, seed)
    else:
        pairs = np.array(swarm.edges).reshape(-1, 2)
    return _distinct(pairs, count)


def _distinct(pairs: Ints, count: int) -> Ints:
    """Without loops and repeats, in order of first appearance."""
    low, high = np.sort(pairs.astype(np.int64), axis=1).T
    _, first = np.unique(low * count + high, return_index=True)
    first = np.sort(first[low[first] != high[first]])
    return np.column_stack([low[first], high[first]])


def _random_pairs(count: int, degree: float, seed: int) -> Ints:
    """A random spanning tree, so that the graph is connected, and then random further links."""
    order = np.argsort(Draws(seed, "topology order", np.arange(count)).uniform())
    later = np.arange(1, count)
    earlier = (Draws(seed, "topology tree", later).uniform() * later).astype(np.int64)
    pairs = np.column_stack([order[later], order[earlier]])
    wanted = max(count - 1, min(round(degree * count / 2), count * (count - 1) // 2))
    ends = Draws(seed, "topology links", np.arange(2 * wanted).reshape(-1, 2))
    attempt = 0
    while len(pairs) < wanted:
        more = (ends.uniform(attempt) * count).astype(np.int64)
        pairs, attempt = _distinct(np.concatenate([pairs, more]), count), attempt + 1
    return pairs[:wanted]


def _offsets(positions: Floats) -> tuple[Floats, Floats]:
    """From each robot to each other, and the squares of those distances."""
    offsets = positions[None, :] - positions[:, None]
    return offsets, np.einsum("ijk,ijk->ij", offsets, offsets)


def pairs_in_range(positions: Floats, reach: float) -> Ints:
    if len(positions) < _TREE_FROM:
        return np.argwhere(np.triu(_offsets(positions)[1] <= reach * reach, 1))
    from scipy.spatial import KDTree

    tree, count = KDTree(positions), len(positions)
    # Counting takes no memory. It finds each pair twice, and each robot with itself.
    if (
        math.comb(count, 2) > MAX_LINKS
        and tree.count_neighbors(tree, reach) - count > 2 * MAX_LINKS
    ):
        raise RunFailed(
            f"the robots have gathered into more than the limit of {MAX_LINKS:,} links; "
            "lower swarm.radio_range or swarm.robots"
        )
    return np.asarray(tree.query_pairs(reach, output_type="ndarray"), np.int64)


def to_nearest(positions: Floats) -> Floats:
    """From each of two or more robots to its nearest other one. Ties go to the lowest index."""
    ways: Floats = positions.take(_nearest(positions), axis=0) - positions
    return ways


def _nearest(positions: Floats) -> Any:
    count = len(positions)
    if count < _TREE_FROM:
        squares = _offsets(positions)[1]
        squares.flat[:: count + 1] = np.inf
        return squares.argmin(axis=1)
    from scipy.spatial import KDTree

    distances, others = KDTree(positions).query(positions, k=5)
    distances[others == np.arange(count)[:, None]] = np.inf
    tied = distances == distances.min(axis=1, keepdims=True)
    return np.where(tied, others, count).min(axis=1)
