"""The search mission as the broker sees it."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dome_broker.faults.base import SensorTrouble
from dome_broker.faults.schedule import Schedule
from dome_broker.faults.sensors import Stuck
from dome_broker.links.topology import to_nearest
from dome_broker.plan import Plan
from dome_broker.worlds.base import World
from dome_broker.worlds.search.cameras import Cameras, Scans
from dome_broker.worlds.search.ground import obstacles_of, start_poses
from dome_broker.worlds.search.sensors import Detectors
from dome_broker.worlds.search.targets import targets_of
from dome_broker.worlds.tracking.obstacles import by_robot
from dome_bus.draws import Floats
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import OFFSET, Sighting
from dome_bus.wire.tick import Tick


def closest(positions: Floats) -> float:
    """The least distance between two robots."""
    return float(np.hypot(*to_nearest(positions).T).min()) if len(positions) > 1 else math.nan


class SearchWorld(World):
    """The targets follow from the plan, so they need no record."""

    columns: Sequence[str] = ("closest",)

    def __init__(self, plan: Plan, schedule: Schedule) -> None:
        self._plan, self._schedule, scenario = plan, schedule, plan.scenario
        self._targets, self._obstacles = targets_of(plan), obstacles_of(plan)
        self._cameras = Cameras(plan, schedule, self._obstacles) if scenario.sensors.range else None
        if not self._cameras:
            self._discs = Detectors(scenario.search, scenario.seed, scenario.swarm.robots)
            # Loads the kernel now, so that the first step need not wait for it.
            self._discs.scan(0, start_poses(plan)[:, :2].copy(), self._targets.at(0))

    def start_poses(self) -> list[list[float]]:
        poses: list[list[float]] = start_poses(self._plan).tolist()
        return poses

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[Tick]:
        true = np.array(poses, float).T[:, :, None]
        positions, trouble = true[:2, :, 0].T.copy(), self._schedule.sensor_trouble(step)
        self._closest = step, closest(positions)
        targets = self._targets.at(step)
        if self._cameras:
            believed = self._cameras.believed(step, true, trouble)
            seen_from = true, true if believed is None else believed, trouble
            scans = self._cameras.scan_all(step, targets, self._targets.identities, *seen_from)
        else:
            believed = None if trouble.pose_error is None else true + trouble.pose_error
            scans = self._scan_discs(step, targets, positions, true, trouble)
        self.needs_full_ticks = self._cameras is not None or believed is not None

        absent, robots = [None] * len(poses), len(poses)
        own = absent if believed is None else list(map(Pose.of, believed[..., 0].T.tolist()))
        self._hold_stuck(step, scans, true if believed is None else believed)
        shapes = by_robot(self._obstacles.near_robots(true)) if self._obstacles else [()] * robots
        others = self._others(positions) if self._plan.scenario.control.min_separation else absent
        return [
            Tick(step, None, scan, pose=pose, obstacles=near, others=mates)
            for scan, pose, near, mates in zip(scans, own, shapes, others, strict=True)
        ]

    def _scan_discs(
        self, step: int, targets: Floats, positions: Floats, true: Floats, trouble: SensorTrouble
    ) -> Scans:
        detections, stops = self._discs.scan(step, positions, targets)
        offsets, sources = detections[: stops[-1]], self._discs.sources[: stops[-1]]
        robots, believed = np.searchsorted(stops, np.arange(stops[-1]), "right"), true[..., 0].T
        is_kept = np.ones(len(offsets), bool)
        if self._obstacles:
            real = np.flatnonzero(sources >= 0)
            ends = positions[robots[real]].T, targets[sources[real]].T
            is_kept[real] = ~self._obstacles.are_between(*ends)
        if self._schedule.active(step):
            offsets = (
                offsets + self._schedule.shifted(step, np.zeros_like(true[:2]))[:, robots, 0].T
            )
        if trouble.pose_error is not None:
            believed = believed + trouble.pose_error[..., 0].T
            turned = (offsets @ [1, 1j]) * np.exp(1j * trouble.pose_error[2, robots, 0])
            offsets = np.column_stack([turned.real, turned.imag])

        variance, seen, kept = (
            self._plan.scenario.search.noise**2,
            offsets.tolist(),
            is_kept.tolist(),
        )
        is_silent = np.broadcast_to(trouble.silent, (len(stops), 1))[:, 0].tolist()
        spans = pairwise([0, *stops.tolist()])
        return [
            None
            if is_off
            else [Sighting(OFFSET, step, seen[n], variance, pose) for n in range(*span) if kept[n]]
            for pose, span, is_off in zip(
                map(Pose.of, believed.tolist()), spans, is_silent, strict=True
            )
        ]

    def _hold_stuck(self, step: int, scans: Scans, believed: Floats) -> None:
        """A sensor that is stuck repeats its first scan, wherever its robot has gone since."""
        for active in self._schedule.active(step):
            if isinstance(active.fault, Stuck):
                active.memory = first = active.memory or list(scans)
                for robot in np.flatnonzero(active.hit).tolist():
                    if scans[robot] is not None:
                        repeated, pose = first[robot] or (), Pose.of(believed[:, robot, 0].tolist())
                        scans[robot] = [one._replace(step=step, pose=pose) for one in repeated]

    def record(self, step: int) -> Sequence[float]:
        return (self._closest_at(step),)
