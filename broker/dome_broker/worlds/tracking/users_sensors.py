"""Runs users' sensor classes, one for each robot, in a single run."""

from collections.abc import Mapping
from typing import Any

from dome_broker.plan import Plan
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.draws import Floats
from dome_bus.errors import RunFailed
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Sighting, sighting_from


class UsersSensors:
    def __init__(self, plan: Plan) -> None:
        self._dimensions, self._sensors = plan.dimensions, {}
        for robot, pose in enumerate(start_poses(plan).tolist()):
            sensor = plan.scenario.sensors.of_robot(robot)
            if found := plan.sensors.get(sensor.kind):
                try:
                    built = found(plan.briefing(robot, pose), **sensor.options)
                except (Exception, SystemExit) as error:
                    raise _failure(sensor.kind, robot, error) from error
                self._sensors[robot] = sensor, built

    def scan(
        self, step: int, targets: Floats, poses: Floats, believed: Floats, seen: Any
    ) -> dict[str, dict[int, list[Sighting]]]:
        """By class and robot. A class is asked only if its robot has the target in view."""
        found: dict[str, dict[int, list[Sighting]]] = {}
        for robot, (sensor, built) in self._sensors.items():
            sightings = found.setdefault(sensor.kind, {}).setdefault(robot, [])
            if not seen[robot, 0]:
                continue
            real, own = (Pose.of(one[:, robot, 0].tolist()) for one in (poses, believed))
            try:
                given = built.sense(step, real, Vec(targets[:, robot, 0].tolist()))
                for one in [given] if isinstance(given, Mapping) else given or ():
                    sightings.append(sighting_from(one, step, own, sensor, self._dimensions))
            except (Exception, SystemExit) as error:
                raise _failure(sensor.kind, robot, error) from error
        return found


def _failure(name: str, robot: int, error: BaseException) -> RunFailed:
    return RunFailed(f"the sensor {name} of robot {robot} failed: {type(error).__name__}: {error}")
