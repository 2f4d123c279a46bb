"""The faults of sensors and poses, applied to recorded sightings."""

import math

import numpy as np

from dome_broker.faults.schedule import Schedule
from dome_broker.faults.sensors import SensorFault, Stuck
from dome_bus.settings.sensors import POSITION
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Landmark, Sighting
from dome_bus.wire.tick import Tick


class Troubles:
    """Steps must be given in rising order."""

    def __init__(self, schedule: Schedule, robots: int, dimensions: int) -> None:
        self._schedule, self._shape = schedule, (dimensions, robots, 1)
        self._newest: dict[int, Sighting] = {}
        """Each robot's last sighting of the target before it was stuck."""

    def applied(self, step: int, ticks: list[Tick]) -> list[Tick]:
        faults = [one for one in self._schedule.active(step) if isinstance(one.fault, SensorFault)]
        stuck = [active.hit[:, 0] for active in faults if isinstance(active.fault, Stuck)]
        for robot, tick in enumerate(ticks):
            if stuck and any(hit[robot] for hit in stuck):
                ticks[robot] = self._stuck(tick, self._newest.get(robot))
            elif tick.sightings:
                self._newest[robot] = tick.sightings[-1]
        if not faults:
            return ticks
        trouble, (width, robots, _) = self._schedule.sensor_trouble(step), self._shape
        is_silent = np.broadcast_to(trouble.silent, (robots, 1))[:, 0].tolist()
        shifts = self._schedule.shifted(step, np.zeros(self._shape))[..., 0].T.tolist()
        wrong = 0.0 if trouble.pose_error is None else trouble.pose_error
        pose_errors = (np.zeros((width + 1, robots, 1)) + wrong)[..., 0].T.tolist()
        return list(map(_troubled, ticks, is_silent, map(Vec, shifts), map(Pose.of, pose_errors)))

    def _stuck(self, tick: Tick, newest: Sighting | None) -> Tick:
        """It scans when it did, and always sees what it last saw."""
        scans = [*(tick.sightings or ()), *(one.sighting for one in tick.landmarks)]
        if not (scans and newest):
            return tick._replace(sightings=[], landmarks=())
        repeated = newest._replace(step=scans[-1].step, pose=scans[-1].pose)
        return tick._replace(sightings=[repeated], landmarks=())


def _troubled(tick: Tick, is_silent: bool, shift: Vec, pose_error: Pose) -> Tick:
    """A sensor that has everything shifted gives what one would whose place is shifted."""
    tick = tick._replace(pose=tick.pose and _moved(tick.pose, pose_error))
    if is_silent:
        return tick._replace(sightings=None, landmarks=())
    error = Pose(pose_error.position + shift, pose_error.heading)
    return tick._replace(
        sightings=[_misplaced(one, error) for one in tick.sightings or ()],
        landmarks=[Landmark(_misplaced(one, error), place) for one, place in tick.landmarks],
    )


def _moved(pose: Pose, error: Pose) -> Pose:
    return Pose(pose.position + error.position, pose.heading + error.heading)


def _misplaced(sighting: Sighting, error: Pose) -> Sighting:
    if sighting.pose is None or not any(error.numbers):
        return sighting
    believed, values = _moved(sighting.pose, error), sighting.values
    if sighting.kind == POSITION:
        x, y, *up = Vec(values) - sighting.pose.position
        cos, sin = math.cos(error.heading), math.sin(error.heading)
        values = believed.position + Vec((x * cos - y * sin, x * sin + y * cos, *up))
    return sighting._replace(values=values, pose=believed)
