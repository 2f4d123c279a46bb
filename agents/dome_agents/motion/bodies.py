"""Simulated bodies: eq. 1 of the DOME paper, and its restriction to wheels."""

from typing import NamedTuple, Protocol

from dome_agents.lanes import add_scaled, cos_sin, rotate
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec

BODIES = {
    "holonomic": "dome_agents.motion.bodies:Holonomic",
    "unicycle": "dome_agents.motion.bodies:Unicycle",
}


class Pose(NamedTuple):
    position: Vec
    heading: Number


class Command(NamedTuple):
    velocity: Vec
    """Along the body's axes: forward, left, and in 3-D up."""
    yaw_rate: Number


class Body(Protocol):
    """Built as ``Body(briefing, **options)``."""

    def move(self, pose: Pose, command: Command) -> Pose:
        """Follow the command for one step, and return the new pose."""


class Holonomic:
    stackable = True

    def __init__(self, briefing: Briefing) -> None:
        self._dt = briefing.dt

    def move(self, pose: Pose, command: Command) -> Pose:
        velocity = rotate(command.velocity, *cos_sin(pose.heading))
        position = add_scaled(pose.position, velocity, self._dt)
        return Pose(position, pose.heading + command.yaw_rate * self._dt)


class Unicycle(Holonomic):
    """It goes only forward or back, and keeps its height."""

    stackable = True

    def move(self, pose: Pose, command: Command) -> Pose:
        forward = Vec((command.velocity[0], 0.0, 0.0)[: len(command.velocity)])
        return super().move(pose, Command(forward, command.yaw_rate))
