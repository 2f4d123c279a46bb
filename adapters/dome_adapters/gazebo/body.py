"""A robot's body in Gazebo: odometry comes in, and velocity commands go out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from dome_adapters.gazebo.link import Link
from dome_adapters.gazebo.sdf import robot_name
from dome_agents.motion.bodies import Command, Pose, Unicycle
from dome_agents.motion.safety import Ages, Safety
from dome_agents.motion.wheels import steer_wheels, turn_gain
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import Limits
from dome_bus.vectors import Vec

CLEARANCE = 2.5
"""Radii between two vehicles' centres, at which neither goes any closer. They touch at 2."""
_TRUST = 0.7
"""How much of another vehicle's speed away is counted on. It may brake."""


class Berth:
    """Keeps a vehicle off the others. Eq. 32's push is too weak to stop a body with mass."""

    def __init__(self, radius: float, acceleration: float, scale: float, dt: float) -> None:
        self._clearance = CLEARANCE * radius
        self._braking_time = max(scale / acceleration, 0.2) + 2 * dt
        self._swerve = 0.4 * turn_gain(dt)

    def keep(self, wish: Command, others: Iterable[Sequence[float]]) -> Command:
        """Bounds the closing speed by the gap, and turns aside by as much as that slowed it.

        Each other has its distance, its bearing, and its own speed away.
        """
        wanted = forward = wish.velocity[0]
        aside = 0.0
        for distance, bearing, receding in others:
            gap = max(distance - self._clearance, 0.0)
            allowed = gap / self._braking_time + _TRUST * max(receding, 0.0)
            if forward * math.cos(bearing) > allowed:
                forward = allowed / math.cos(bearing)
                aside = -math.copysign(1 - forward / wanted, math.sin(bearing) * wanted)
        return Command(Vec((forward, 0.0)), wish.yaw_rate + aside * self._swerve)


class GazeboBody:
    def __init__(
        self,
        briefing: Briefing,
        socket: str,
        radius: float,
        acceleration: float,
        safety: dict[str, Any],
    ) -> None:
        self._briefing, self._name = briefing, robot_name(briefing.robot)
        self._link = Link(socket, briefing.timeouts.step)
        corners = tuple(map(tuple, safety["fence"]))
        self._safety = Safety(replace(Limits(**safety), fence=corners), 2)
        self._berth = Berth(radius, acceleration, briefing.scale, briefing.dt)
        self._coast = Unicycle(briefing).move
        self._step = -1
        self._pose_age = self._prediction_age = 0.0

    def note_prediction_age(self, steps: int) -> None:
        """Steps since the reading behind the next command."""
        self._prediction_age = steps * self._briefing.dt

    def move(self, pose: Pose, command: Command) -> Pose:
        """Gazebo has yet to run this step, so the pose returned is odometry carried a step on."""
        step, (x, y, heading), others, armed = self._link.call("odometry", self._name)
        pose, dt = Pose(Vec((x, y)), heading), self._briefing.dt
        self._pose_age = self._pose_age + dt if step == self._step else 0.0
        self._step = step

        wish = self._berth.keep(steer_wheels(command, self._briefing), others)
        ages = Ages(self._pose_age, self._prediction_age, operator=0.0)
        allowed, _ = self._safety.allow(wish, pose, ages, armed)
        lifetime = self._safety.limits.command_expiry
        self._link.call("drive", self._name, allowed.velocity[0], allowed.yaw_rate, lifetime)
        return self._coast(pose, allowed)
