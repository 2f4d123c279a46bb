"""Runs users' sensor classes, one for each robot, in a single run."""

import logging
import math
from typing import Any

from dome_broker.plan import Plan
from dome_broker.worlds.base import SensorFailed
from dome_bus.draws import Floats
from dome_bus.errors import BadMessage
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.sighting import Sighting, paired, sighting_from

log = logging.getLogger("dome.sensors")


class UsersSensors:
    def __init__(self, plan: Plan, starts: Floats) -> None:
        sensors = map(plan.scenario.sensors.of_robot, range(plan.scenario.swarm.robots))
        self._plan, self._starts = plan, starts.tolist()
        self._sensors = {n: one for n, one in enumerate(sensors) if one.kind in plan.sensors}
        self._built: dict[int, Any] = {}

    def scan(
        self, step: int, targets: Floats, poses: Floats, believed: Floats, seen: Any
    ) -> dict[str, dict[int, list[Sighting]]]:
        """By class and robot. A class is asked only if its robot has the target in view."""
        found: dict[str, dict[int, list[Sighting]]] = {}
        for robot, sensor in self._sensors.items():
            real, own = (Pose.of(one[:, robot, 0].tolist()) for one in (poses, believed))
            try:
                built, target = self._instance(robot), Vec(targets[:, robot, 0].tolist())
                real = real._replace(heading=math.remainder(real.heading, math.tau))
                given = built.sense(step, real, target) if seen[robot, 0] else None
                scan = [
                    sighting_from(one, step, own, sensor, self._plan.dimensions)
                    for one in (given if isinstance(given, list | tuple) else [given])
                    if one is not None
                ]
                found.setdefault(sensor.kind, {})[robot] = paired(scan)
            except (Exception, SystemExit) as error:
                cause = error if type(error) is BadMessage else f"{type(error).__name__}: {error}"
                log.exception("the sensor of robot %d failed", robot)
                raise SensorFailed(
                    f"the sensor {sensor.kind} of robot {robot} failed: {cause}"
                ) from None
        return found

    def _instance(self, robot: int) -> Any:
        if robot not in self._built:
            plan, sensor = self._plan, self._sensors[robot]
            briefing = plan.briefing(robot, self._starts[robot])
            self._built[robot] = plan.sensors[sensor.kind](briefing, **sensor.options)
        return self._built[robot]
