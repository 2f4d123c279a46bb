"""The search mission as the broker sees it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import to_nearest
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.search.sensors import Detectors
from dome_broker.worlds.search.targets import Targets
from dome_bus.draws import Draws, Floats
from dome_bus.settings.scenario import Scenario
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import OFFSET, Sighting
from dome_bus.wire.tick import Tick


def start_positions(scenario: Scenario) -> Floats:
    """Uniform in the start box, which is cut to fit the square."""
    search = scenario.search
    draws = Draws(scenario.seed, "search.start", np.arange(scenario.swarm.robots))
    x = search.side / 2 + (draws.uniform(0) - 0.5) * min(search.start_width, search.side)
    return np.column_stack([x, draws.uniform(1) * min(search.start_depth, search.side)])


def closest(positions: Floats) -> float:
    """The least distance between two robots."""
    return float(np.hypot(*to_nearest(positions).T).min()) if len(positions) > 1 else math.nan


class SearchWorld(World):
    """The targets follow from the seed, so they need no record."""

    columns: Sequence[str] = ("closest",)

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        self._scenario = scenario = plan.scenario
        self._targets = Targets(scenario.search, scenario.seed, scenario.dt)
        self._sensors = Detectors(scenario.search, scenario.seed, scenario.swarm.robots)
        # Loads the kernel now, so that the first step need not wait for it.
        self._sensors.scan(0, start_positions(scenario), self._targets.at(0))

    def start_poses(self) -> list[list[float]]:
        return [[x, y, 0.0] for x, y in start_positions(self._scenario).tolist()]

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        positions = np.array([pose[:2] for pose in poses], float)
        self._closest = step, closest(positions)
        detections, stops = self._sensors.scan(step, positions, self._targets.at(step))
        variance, seen = self._scenario.search.noise**2, detections[: stops[-1]].tolist()
        spans = zip(map(Pose.of, poses), pairwise([0, *stops.tolist()]), strict=True)
        return [
            Tick(step, None, [Sighting(OFFSET, step, one, variance, pose) for one in seen[a:b]])
            for pose, (a, b) in spans
        ]

    def record(self, step: int) -> Sequence[float]:
        return (self._closest_at(step),)
