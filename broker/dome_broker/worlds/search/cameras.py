"""Tracking's sensors, pointed at many targets. The last axis of their arrays is the target."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dome_broker.faults.base import SensorTrouble
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.base import SensorFailed
from dome_broker.worlds.search.ground import start_poses
from dome_broker.worlds.tracking.obstacles import Obstacles
from dome_broker.worlds.tracking.sensors import MOST_FALSE, Polar, Sensors, polar_from
from dome_bus.draws import Draws, Floats
from dome_bus.settings.sensors import RANGE, RANGE_BEARING
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import Sighting

Scans = list[list[Sighting] | None]
"""By robot. None if its sensor gave no reading."""


class Cameras(Sensors):
    """A draw belongs to a robot, a step and a target, so no strategy or fault shifts another."""

    def __init__(self, plan: Plan, schedule: Schedule, obstacles: Obstacles | None) -> None:
        super().__init__(plan, schedule, obstacles)
        scenario = plan.scenario
        robots = np.arange(scenario.swarm.robots)
        self._kind_of = np.array([[scenario.sensors.of_robot(n).kind] for n in robots.tolist()])
        self._noises = Draws(scenario.seed, "search.noise", robots[:, None])

    def _start_poses(self, plan: Plan) -> Floats:
        return start_poses(plan)

    def scan_all(
        self,
        step: int,
        targets: Floats,
        identities: Any,
        poses: Floats,
        believed: Floats,
        trouble: SensorTrouble,
    ) -> Scans:
        """``targets`` has a row for each. Poses have the axes (number, robot, 1)."""
        is_scanning = self._is_scanning(step) & np.logical_not(trouble.silent)
        rows, seen = self._in_view(targets, poses, is_scanning)
        places, counters = targets.T[:, rows], step << 32 | identities[rows]
        seen &= self._detects.uniform(counters) < self._detection
        is_wild = seen & (self._goes_wild.uniform(counters) < self._outliers)
        errors = self._errors.at(step)._replace(noise=np.array(self._noises.normal(counters, 2)))
        real, shifted = (
            polar_from(places, poses),
            self._schedule.shifted(step, places + errors.bias),
        )

        scans: Scans = [[] if is_on else None for is_on in is_scanning[:, 0].tolist()]
        own = list(map(Pose.of, believed[..., 0].T.tolist()))
        for kind in self._kinds:
            values = self._measured(kind, step, places, shifted, poses, believed, errors, real)
            false = list(self._false_ones(kind, step, believed, is_scanning, is_wild.sum(axis=1)))
            values = np.concatenate([values, *(one for one, _ in false)], axis=-1)
            has = np.concatenate([seen & ~is_wild, *(has for _, has in false)], axis=-1)
            noise, blank = self._sighting(kind, step, values, has, believed).noise, 0 * values[0]
            is_pair = kind == RANGE_BEARING
            noise = np.stack([one + blank for one in noise], -1) if is_pair else noise + blank
            found = np.nonzero(has & (self._kind_of == kind))
            listed = found[0].tolist(), values[:, *found].T.tolist(), noise[found].tolist()
            for robot, numbers, variance in zip(*listed, strict=True):
                _add(scans, robot, [Sighting(kind, step, numbers, variance, own[robot])])
        for k in range(seen.shape[1] if self._users else 0):
            assert self._users
            by_class = self._users.scan(
                step, shifted[..., k, None], poses, believed, seen[:, k, None]
            )
            for name, by_robot in by_class.items():
                for robot, sightings in by_robot.items():
                    if any(one.kind == RANGE for one in sightings):
                        raise SensorFailed(
                            f"the sensor {name} of robot {robot} gave a range alone, which cannot "
                            "start a track; a search needs a bearing too"
                        )
                    _add(scans, robot, sightings)
        return scans

    def _in_view(self, targets: Floats, poses: Floats, is_scanning: Any) -> tuple[Any, Any]:
        """For each robot: the rows of ``targets`` that it can see, padded; and which those are."""
        in_view = self._covers(polar_from(targets.T[:, None], poses)) & is_scanning
        if self._obstacles:
            robots, rows = np.nonzero(in_view)
            hidden = self._obstacles.are_between(poses[:2, robots, 0], targets[rows].T)
            in_view[robots, rows] = ~hidden
        rows = np.argsort(~in_view, axis=1, kind="stable")[:, : in_view.sum(axis=1).max()]
        return rows, np.take_along_axis(in_view, rows, axis=1)

    def _false_ones(
        self, kind: str, step: int, believed: Floats, is_scanning: Any, outliers: Any
    ) -> Iterator[tuple[Floats, Any]]:
        """Slots of values, and who has each: clutter, and what became of the wild sightings."""
        nothing = np.zeros(is_scanning.shape)
        wild = self._wild_maker(kind, step, Polar(nothing, nothing, None), believed)
        if self._false.any():
            yield from self._with_false(step, wild(0), nothing > 0, wild, is_scanning)
        for slot in range(min(outliers.max(), MOST_FALSE)):
            yield wild(MOST_FALSE + 1 - slot), outliers[:, None] > slot


def _add(scans: Scans, robot: int, sightings: list[Sighting]) -> None:
    if (scan := scans[robot]) is not None:
        scan += sightings
