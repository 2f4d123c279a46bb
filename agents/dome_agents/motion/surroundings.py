"""What a robot knows of its own place, and of what is near it, as it makes a command."""

from collections.abc import Sequence
from typing import NamedTuple

from dome_bus.shapes import Shape
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.tick import Sighted


class Surroundings(NamedTuple):
    pose: Pose
    """In the frame of the others and the obstacles. It is only used to measure from, as a
    proximity sensor does, so an error in the robot's own pose does not reach those ways."""
    believed: Pose
    """In the frame of its predictions."""
    others: Sequence[Sighted] = ()
    obstacles: Sequence[Shape] = ()
    pose_age: float = 0.0
    velocity: Vec | None = None
    """Along the body's axes, where that is known."""


class Motion(NamedTuple):
    """The target's, as the robot predicts it for the start of its next command."""

    position: Vec
    velocity: Vec
