"""Bounds on a velocity, each of them a plane, and the nearest velocity that keeps to them all."""

from collections.abc import Sequence
from typing import NamedTuple

from dome_agents.lanes import add_scaled, any_lane, maximum, minimum
from dome_bus.vectors import Number, Vec

_SWEEPS = 6
_TINY = 1e-12


class Barrier(NamedTuple):
    towards: Vec
    """A unit vector."""
    speed: Number
    """The most that is allowed that way."""


def slid_along(velocity: Vec, barrier: Barrier) -> Vec:
    """The nearest that keeps to this one."""
    towards, speed = barrier
    return add_scaled(velocity, towards, minimum(speed - velocity.dot(towards), 0.0))


def projected(wish: Vec, barriers: Sequence[Barrier]) -> Vec:
    """Hildreth's method for the quadratic program. A few sweeps come close, but may not arrive."""
    velocity, pushes = wish, [0.0] * len(barriers)
    for _ in range(_SWEEPS):
        has_moved = False
        for index, (towards, speed) in enumerate(barriers):
            push = maximum(pushes[index] + velocity.dot(towards) - speed, 0.0)
            if any_lane(push != pushes[index]):
                velocity = add_scaled(velocity, towards, pushes[index] - push)
                pushes[index], has_moved = push, True
        if not has_moved:
            break
    return velocity


def allowed_part(velocity: Vec, barriers: Sequence[Barrier]) -> Number:
    """How much of a velocity keeps to them all, from 0 to 1. Standing still always does."""
    part: Number = 1.0
    for towards, speed in barriers:
        most = maximum(speed, 0.0) + _TINY
        part = minimum(part, most / maximum(velocity.dot(towards), most))
    return part
