"""What the team's sensors really covered, from the robots' true poses."""

from collections.abc import Sequence

import numpy as np

from dome_agents.search.tracks.scans import Scanner
from dome_broker.plan import Plan
from dome_broker.worlds.search.ground import obstacles_of
from dome_broker.worlds.tracking.obstacles import by_robot
from dome_bus.draws import Floats
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose
from dome_bus.wire.tick import Tick


class Coverage:
    def __init__(self, plan: Plan) -> None:
        self._scanners = [Scanner(plan.briefing(n)) for n in range(plan.scenario.swarm.robots)]
        self._obstacles = obstacles_of(plan)

    def scans(self, step: int, robots: Sequence[int], poses: Floats) -> Floats:
        """Without detections. ``poses`` has a row of x, y and a heading for each of ``robots``."""
        shapes: list[tuple[Shape, ...]] = [()] * len(poses)
        if self._obstacles and len(poses):
            shapes = by_robot(self._obstacles.near_robots(poses.T[:, :, None]))
        scans = [
            self._scanners[robot].of_tick(Tick(step, None, (), obstacles=near), pose, pose)
            for robot, pose, near in zip(robots, map(Pose.of, poses.tolist()), shapes, strict=True)
        ]
        return np.concatenate([*scans, []])
