"""Sightings of every kind, in the world's frame."""

from typing import Any, NamedTuple

from dome_agents.filtering.arrays import TINY
from dome_agents.lanes import cos_sin, maximum, minimum
from dome_bus.settings.sensors import BEARING, POSITION, RANGE, RANGE_BEARING
from dome_bus.vectors import Number, Vec
from dome_bus.wire.sighting import Sighting

FIXES = POSITION, RANGE_BEARING
"""The kinds of which one sighting places the target."""
_STEEPEST_GUESS = 0.5


class Located(NamedTuple):
    base: Vec
    """The position, or the sensor's place."""
    offset: Vec
    """From there to the target."""
    length_variance: Number
    angle_variance: Number


def located(sighting: Sighting, reach: float) -> Located:
    """What is not measured is guessed: half the sensor's ``reach``, or straight ahead."""
    kind, _, values, noise, *_ = sighting
    if kind == POSITION:
        return Located(Vec(values), Vec([0.0] * len(values)), noise, 0.0)
    pose: Any = sighting.pose
    if kind == RANGE:
        length, angles, variances = values[0], (0.0, 0.0), (noise, 0.0)
    elif kind == BEARING:
        length, angles, variances = reach / 2, tuple(values), (0.0, noise)
    else:
        length, angles, variances = values[0], tuple(values[1:]), tuple(noise)
    cos, sin = cos_sin(pose.heading + angles[0])
    if len(pose.position) == 2:
        return Located(pose.position, Vec((cos, sin)) * length, *variances)
    # Ranges from one height fit a place above and one below. The lower is the likelier.
    dip = minimum(maximum(pose.position[2], 0.0) / (length + TINY), 1.0) * _STEEPEST_GUESS
    level, up = cos_sin(-dip if kind == RANGE else angles[1])
    return Located(pose.position, Vec((cos * level, sin * level, up)) * length, *variances)


def as_position(sighting: Sighting) -> Sighting:
    """One of the ``FIXES``, with the mean of its variances along and across its line of sight."""
    if sighting.kind == POSITION:
        return sighting
    base, offset, along, angle = located(sighting, 0.0)
    across = angle * offset.dot(offset) * (len(base) - 1)
    return sighting._replace(
        kind=POSITION, values=base + offset, noise=(along + across) / len(base)
    )
