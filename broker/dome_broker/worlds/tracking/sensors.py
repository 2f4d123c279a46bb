"""What each robot's sensor sees in a step. Arrays end in the axes (robot, run)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dome_broker.faults.base import SensorTrouble
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.obstacles import Obstacles
from dome_broker.worlds.tracking.sensor_errors import Errors, SensorErrors, by_robot
from dome_broker.worlds.tracking.target import start_poses
from dome_broker.worlds.tracking.users_sensors import UsersSensors
from dome_bus.draws import Draws, Floats
from dome_bus.settings.sensors import (
    BEARING,
    POSITION,
    RANGE,
    RANGE_BEARING,
    SENSOR_KINDS,
    USUAL_RANGE,
    SimulatedSensor,
)
from dome_bus.vectors import Pose
from dome_bus.wire.sighting import Sighting, noise_of, size_of

MOST_FALSE = 40
"""In a scan. At the largest mean, more have a chance of 1e-13."""
_HIGHEST_FALSE = math.pi / 6
"""In 3-D, wild sightings lie within this angle of the level."""


def is_plain(sensor: SimulatedSensor) -> bool:
    """Whether it reads the target's position in every step, wherever its robot is."""
    limits = sensor.range, sensor.field_of_view, sensor.rate, sensor.detection < 1
    errors = sensor.outliers, sensor.false_sightings, sensor.compass_bias, sensor.pose_drift
    return sensor.kind == POSITION and not any((*limits, *errors, sensor.noise_growth))


def always_in_view(plan: Plan) -> bool:
    """Whether every robot has one reading in every step, and no reading depends on a pose."""
    scenario = plan.scenario
    sensors = scenario.sensors.in_use(scenario.swarm.robots)
    is_troubled = any(fault.hides_target for fault in plan.faults)
    return all(map(is_plain, sensors)) and not (is_troubled or scenario.obstacles.exist)


class Polar(NamedTuple):
    """From each robot, with the bearing taken from its heading."""

    range: Floats
    bearing: Floats
    elevation: Any


class Sensors:
    """Steps must be asked for in rising order."""

    def __init__(self, plan: Plan, schedule: Schedule, obstacles: Obstacles | None) -> None:
        scenario, seeds = plan.scenario, schedule.seeds
        self._schedule, self._obstacles, self._width = schedule, obstacles, plan.dimensions
        self._errors = SensorErrors(plan, seeds)
        sensors = scenario.sensors.in_use(scenario.swarm.robots)
        self._kinds = [kind for kind in SENSOR_KINDS if any(one.kind == kind for one in sensors)]
        self._users = UsersSensors(plan, self._start_poses(plan)) if plan.sensors else None
        self._is_plain = all(map(is_plain, sensors)) and obstacles is None
        self._noise, self._growth, self._angle_noise, self._detection, self._outliers = (
            by_robot(plan, name)
            for name in ("noise", "noise_growth", "angle_noise", "detection", "outliers")
        )
        self._range, self._view = (
            by_robot(plan, "range", np.inf),
            by_robot(plan, "field_of_view", math.tau),
        )
        self._usual_range = USUAL_RANGE * plan.scale
        self._scans_a_step = np.minimum(by_robot(plan, "rate", np.inf) * scenario.dt, 1.0)
        self._false = by_robot(plan, "false_sightings")
        noises = {one.noise for one in sensors}
        self._variance = np.square(self._noise) if len(noises) > 1 else max(noises) * max(noises)
        robots = np.arange(scenario.swarm.robots)[:, None]
        self._detects, self._goes_wild, self._counts, self._places, phases, *self._wild = (
            Draws(seeds, f"sensor {name}", robots)
            for name in ("detection", "outlier", "count", "place", "phase", "far", "aside", "up")
        )
        self._phases = phases.uniform()
        self.seen: Any = True
        """Who saw the real target in the last scan."""

    def _start_poses(self, plan: Plan) -> Floats:
        return start_poses(plan)

    def believed(self, step: int, poses: Floats, trouble: SensorTrouble) -> Floats | None:
        """The poses as the robots measure them, if those are wrong."""
        if not self._errors.has_pose_errors and trouble.pose_error is None:
            return None
        own = self._errors.at(step).pose if self._errors.has_pose_errors else 0.0
        believed: Floats = poses + own + (0.0 if trouble.pose_error is None else trouble.pose_error)
        return believed

    def scan(
        self, step: int, target: Floats, poses: Floats, believed: Floats, trouble: SensorTrouble
    ) -> dict[str, Any]:
        """By built-in kind, the sightings of all robots. By a user's, a list for each robot."""
        errors = self._errors.at(step)
        if self._is_plain and believed is poses and trouble.silent is False:
            self.seen = True
            read: Any = self._position(step, target, errors, self._noise)
            read = self._schedule.repeated(step, POSITION, read)
            return {POSITION: [Sighting(POSITION, step, read, self._variance, Pose.of(poses))]}

        real = polar_from(target, poses)
        is_scanning = self._is_scanning(step) & np.logical_not(trouble.silent)
        seen = self._covers(real) & is_scanning & (self._detects.uniform(step) < self._detection)
        if self._obstacles:
            seen = seen & ~self._obstacles.hide(target, poses, seen)
        is_wild = self._outliers.any() and self._goes_wild.uniform(step) < self._outliers
        self.seen = seen & np.logical_not(is_wild)
        found: dict[str, Any] = {}
        shifted = self._schedule.shifted(step, target + errors.bias)
        for kind in self._kinds:
            values = self._measured(kind, step, target, shifted, poses, believed, errors, real)
            wild = self._wild_maker(kind, step, real, believed)
            if np.any(is_wild):
                values = np.where(is_wild, wild(MOST_FALSE + 1), values)
            held = self._schedule.repeated(step, kind, np.concatenate([values, seen[None]]))
            slots = self._with_false(
                step, held[:-1], (held[-1] > 0) & is_scanning, wild, is_scanning
            )
            found[kind] = [self._sighting(kind, step, *slot, believed) for slot in slots]
        if self._users:
            found |= self._users.scan(step, shifted, poses, believed, seen)
            for by_class in (found[name] for name in found.keys() - set(SENSOR_KINDS)):
                self.seen[list(by_class), 0] = list(map(bool, by_class.values()))
        return found

    def _covers(self, real: Polar) -> Any:
        return (real.range <= self._range) & (np.abs(real.bearing) <= self._view / 2)

    def _is_scanning(self, step: int) -> Any:
        """Each sensor keeps its own phase. The slack keeps a whole number of steps whole."""
        scans = (np.floor(n * self._scans_a_step + self._phases + 1e-9) for n in (step, step + 1))
        return np.less(*scans)

    def _position(self, step: int, target: Floats, errors: Errors, spread: Floats) -> Floats:
        return self._schedule.shifted(step, target + errors.noise * spread + errors.bias)

    def _measured(
        self,
        kind: str,
        step: int,
        target: Floats,
        shifted: Floats,
        poses: Floats,
        believed: Floats,
        errors: Errors,
        real: Polar,
    ) -> Floats:
        """The target's values, with their noise. ``shifted`` is where a biased sensor has it."""
        spread = self._noise + self._growth * real.range
        if kind == POSITION:
            read = self._position(step, target, errors, spread)
            if believed is poses:
                return read
            # Where the robot's pose is right, this would only add rounding.
            is_right = (believed == poses).all(axis=0)
            return np.where(is_right, read, _in_the_world(polar_from(read, poses), believed))
        seen, (along, aside, *up) = polar_from(shifted, poses), errors.noise
        elevation = seen.elevation + up[0] * self._angle_noise if up else None
        bearing = _wrapped(seen.bearing + aside * self._angle_noise)
        return self._values(kind, Polar(np.abs(seen.range + along * spread), bearing, elevation))

    def _values(self, kind: str, polar: Polar) -> Floats:
        first = 1 if kind == BEARING else 0
        return np.array(polar[first : first + size_of(kind, self._width)])

    def _wild_maker(
        self, kind: str, step: int, real: Polar, believed: Floats
    ) -> Callable[[int], Floats]:
        """Gives a slot's values, anywhere in the view."""

        def wild(slot: int) -> Floats:
            far, aside, up = (one.uniform(step * (MOST_FALSE + 2) + slot) for one in self._wild)
            unlimited = np.maximum(self._usual_range, 2.0 * real.range)
            reach = np.where(np.isinf(self._range), unlimited, self._range)
            elevation = (2.0 * up - 1.0) * _HIGHEST_FALSE if self._width == 3 else None
            polar = Polar(far * reach, (aside - 0.5) * self._view, elevation)
            return _in_the_world(polar, believed) if kind == POSITION else self._values(kind, polar)

        return wild

    def _with_false(
        self, step: int, values: Floats, seen: Any, wild: Callable[[int], Floats], is_scanning: Any
    ) -> list[tuple[Floats, Any]]:
        """Slots of values, and who has each. The target's is at a random place among them."""
        if not self._false.any():
            return [(values, seen)]
        draws, counts = self._counts.uniform(step), np.zeros(seen.shape, np.int64)
        term = below = np.exp(-self._false)
        for count in range(1, MOST_FALSE + 1):  # Poisson's distribution, by inversion.
            if not (has_more := (draws >= below) & is_scanning).any():
                break
            counts, term = counts + has_more, term * self._false / count
            below = below + term
        place = np.floor(self._places.uniform(step) * (counts + 1))
        return [
            (
                np.where(place == slot, values, wild(slot)),
                np.where(place == slot, seen, slot <= counts),
            )
            for slot in range(counts.max() + 1)
        ]

    def _sighting(
        self, kind: str, step: int, values: Floats, seen: Any, believed: Floats
    ) -> Sighting:
        """Its noise goes by the distance that it measured, as the real one would give that away."""
        distance: Any = values[0] if kind in (RANGE_BEARING, RANGE) else 0.0
        if kind == POSITION:
            distance = polar_from(values, believed).range
        noise = noise_of(kind, self._noise + self._growth * distance, self._angle_noise)
        return Sighting(kind, step, list(values), noise, Pose.of(believed), seen)


def polar_from(target: Floats, poses: Floats) -> Polar:
    x, y, *up = target - poses[:-1]
    level, bearing = x * x + y * y, _wrapped(np.arctan2(y, x) - poses[-1])
    if not up:
        return Polar(np.sqrt(level), bearing, None)
    return Polar(np.sqrt(level + up[0] * up[0]), bearing, np.arctan2(up[0], np.sqrt(level)))


def _in_the_world(polar: Polar, poses: Floats) -> Floats:
    angle, level, up = poses[-1] + polar.bearing, polar.range, []
    if polar.elevation is not None:
        level, up = polar.range * np.cos(polar.elevation), [polar.range * np.sin(polar.elevation)]
    position: Floats = poses[:-1] + np.array([level * np.cos(angle), level * np.sin(angle), *up])
    return position


def _wrapped(angle: Floats) -> Floats:
    wrapped: Floats = angle - math.tau * np.rint(angle / math.tau)
    return wrapped
