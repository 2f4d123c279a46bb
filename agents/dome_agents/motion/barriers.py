"""Bounds on a velocity, each of them a plane, and the nearest velocity that keeps to them all."""

from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.lanes import maximum, minimum
from dome_bus.vectors import Number, Vec

_SWEEPS = 6
_TINY = 1e-12


class Barrier(NamedTuple):
    towards: Vec
    """A unit vector."""
    speed: Number
    """The most that is allowed that way."""


def projected(wish: Vec, barriers: Sequence[Barrier]) -> Vec:
    """Hildreth's method for the quadratic program. A few sweeps come close, but may not arrive."""
    velocity, pushes = wish, [0.0] * len(barriers)
    for _ in range(_SWEEPS):
        for index, (towards, speed) in enumerate(barriers):
            push = maximum(pushes[index] + velocity.dot(towards) - speed, 0.0)
            velocity, pushes[index] = velocity - towards * (push - pushes[index]), push
    return velocity


def allowed_part(velocity: Vec, barriers: Sequence[Barrier]) -> Number:
    """How much of a velocity keeps to them all, from 0 to 1. Standing still always does."""
    part: Number = 1.0
    for towards, speed in barriers:
        most = maximum(speed, 0.0) + _TINY
        part = minimum(part, most / maximum(velocity.dot(towards), most))
    return part
