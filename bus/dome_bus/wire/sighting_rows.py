"""Sightings, and the truth as a robot was told it, as rows of numbers for the run folder."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_bus.settings.sensors import BEARING, POSITION, RANGE, RANGE_BEARING, SENSOR_KINDS
from dome_bus.vectors import Number, Pose, Vec
from dome_bus.wire.messages import MAX_MAGNITUDE
from dome_bus.wire.sighting import Sighting
from dome_bus.wire.tick import Tick, Truth


def sighting_columns(dimensions: int) -> list[str]:
    axes, polar = "xyz"[:dimensions], ("range", "bearing", "elevation")[:dimensions]
    pose = [*(f"pose_{axis}" for axis in axes), "pose_heading"]
    return ["step", "made_at", "is_truth", *axes, *polar, "variance", "angle_variance", *pose]


def sighting_rows(tick: Tick, dimensions: int) -> Iterator[tuple[Sequence[Number], Any]]:
    """Each with the lanes that have it. What a row's kind lacks is NaN."""
    blank = [math.nan] * dimensions
    if truth := tick.truth:
        rest = *blank, math.nan, math.nan, *blank, math.nan
        yield (tick.step, truth.step, 1, *truth.position, *rest), True
    for kind, made_at, values, noise, pose, seen, robot in tick.sightings or ():
        if robot is not None or kind not in SENSOR_KINDS:
            continue
        if kind == POSITION:
            measured = *values, *blank, noise, math.nan
        elif kind == RANGE:
            measured = *blank, *values, *blank[1:], noise, math.nan
        elif kind == BEARING:
            measured = *blank, math.nan, *values, math.nan, noise
        else:
            measured = *blank, *values, *noise
        where = pose.numbers if pose else (*blank, math.nan)
        yield (tick.step, made_at, 0, *measured, *where), seen


def are_sound(rows: Floats, dimensions: int) -> bool:
    """Whether ``from_row`` can read them all. They may come from anyone's program."""
    has = ~np.isnan(rows)
    starts = np.cumsum([3, dimensions, 1, dimensions - 1, 1, 1])
    head, position, reach, angles, of_length, of_angle, pose = (
        part.all(axis=1) for part in np.split(has, starts, axis=1)
    )
    is_polar = ~has[:, 3] & pose & (reach | angles) & (reach <= of_length) & (angles == of_angle)
    is_whole = head & np.where(rows[:, 2] == 1, position, (position & of_length) | is_polar)
    is_whole &= np.isin(rows[:, 2], (0, 1)) & (rows[:, 1] <= rows[:, 0])
    variances = rows[:, starts[3] : starts[5]]
    return bool(
        is_whole.all() and not (np.abs(rows) >= MAX_MAGNITUDE).any() | (variances < 0).any()
    )


def from_row(row: Sequence[float], dimensions: int) -> Sighting | Truth:
    _, made_at, is_truth, *numbers = row
    position, polar = numbers[:dimensions], numbers[dimensions : 2 * dimensions]
    of_length, of_angle, *place = numbers[2 * dimensions :]
    if is_truth:
        return Truth(int(made_at), Vec(position))
    pose = None if math.isnan(place[0]) else Pose.of(place)
    if not math.isnan(position[0]):
        return Sighting(POSITION, made_at, position, of_length, pose)
    if math.isnan(polar[0]):
        return Sighting(BEARING, made_at, polar[1:], of_angle, pose)
    if math.isnan(polar[1]):
        return Sighting(RANGE, made_at, polar[:1], of_length, pose)
    return Sighting(RANGE_BEARING, made_at, polar, [of_length, of_angle], pose)
