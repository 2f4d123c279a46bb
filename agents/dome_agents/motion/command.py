"""A velocity command, as each stage of the way to a body takes it and passes it on."""

from typing import NamedTuple

from dome_bus.vectors import Number, Vec


class Command(NamedTuple):
    velocity: Vec
    """Along the body's axes: forward, left, and in 3-D up."""
    yaw_rate: Number

    @classmethod
    def still(cls, dimensions: int) -> "Command":
        return cls(Vec([0.0] * dimensions), 0.0)
