"""The robots' sensors: a round field of view with missed, noisy and false detections."""

import math

import numpy as np

from dome_bus.buckets import fill_buckets, list_near, put_in_order
from dome_bus.draws import Bits, Floats
from dome_bus.draws.compiled import Ints, branch, direction, kernel, normal, streams, uniform
from dome_bus.settings.search import Search


class Detectors:
    """A draw belongs to a robot, a step and a target, so no strategy or fault shifts another."""

    def __init__(self, search: Search, seed: int, robots: int) -> None:
        self._streams = streams(seed, "search.sensor", np.arange(robots))
        self._sensor = (float(search.radius), float(search.miss), float(search.noise))
        self._clutter = _poisson_table(search.false_detections)
        self._detections = np.empty((robots * (search.targets + len(self._clutter)), 2))
        self.sources = np.empty(len(self._detections), np.int64)
        """For each detection of the last scan: its target's row, or -1 if it is false."""
        self._stops = np.empty(robots, np.int64)
        self._in_view = np.empty(search.targets + 1, np.int64)
        self._links = np.empty(2 * search.targets, np.int64)

    def scan(self, step: int, positions: Floats, targets: Floats) -> tuple[Floats, Ints]:
        """Every robot's detections, relative to it, and where each robot's stop.

        The next scan overwrites both.
        """
        _scan(
            self._streams, step, positions, targets, self._sensor, self._clutter,
            self._links, self._in_view, self._detections, self.sources, self._stops,
        )  # fmt: skip
        return self._detections, self._stops


def _poisson_table(mean: float) -> Floats:
    """The chance of at most 0, 1, 2... events, until the rest is negligible."""
    counts = np.arange(1, 20 + mean + 8 * math.sqrt(mean))
    return np.cumsum(np.cumprod([math.exp(-mean), *(mean / counts)]))


@kernel
def _scan(
    robot_streams: Bits,
    step: int,
    positions: Floats,
    targets: Floats,
    sensor: tuple[float, float, float],
    clutter: Floats,
    links: Ints,
    in_view: Ints,
    detections: Floats,
    sources: Ints,
    stops: Ints,
) -> None:
    radius, miss, noise = sensor
    count, grid = 0, fill_buckets(targets, links)
    for robot in range(len(stops)):
        x, y = positions[robot, 0], positions[robot, 1]
        stream = branch(robot_streams[robot], step)
        visible = list_near(targets, links, grid, x, y, radius**2, in_view)
        put_in_order(in_view[:visible])
        for target in in_view[:visible]:
            if uniform(stream, 2 * target + 1) >= miss:
                error_x, error_y = normal(stream, 2 * target + 2)
                detections[count, 0] = targets[target, 0] - x + noise * error_x
                detections[count, 1] = targets[target, 1] - y + noise * error_y
                sources[count], count = target, count + 1
        stream = branch(stream, 0)
        chance = uniform(stream, 0)
        for false in range(len(clutter)):
            if chance < clutter[false]:
                break
            distance = radius * math.sqrt(uniform(stream, 2 * false + 1))
            along_x, along_y = direction(stream, 2 * false + 2)
            detections[count, 0], detections[count, 1] = distance * along_x, distance * along_y
            sources[count], count = -1, count + 1
        stops[robot] = count
