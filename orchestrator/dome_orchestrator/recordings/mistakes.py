"""Tells a wrong unit or convention from how sightings miss the things whose place is known."""

from collections.abc import Iterator

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_orchestrator.recordings.log import Sightings, wrapped

_FEWEST = 10
_POOR_ANGLE, _POOR_RANGE = 0.15, 2.0
"""A median error in radians, and a factor. No working sensor is further off."""
_CLEARLY = 4.0
"""The factor by which another reading must fit better to be named as the cause."""


def doubts_about(seen: Sightings, true_places: Floats) -> Iterator[str]:
    """Raises ``BadInput`` where the cause is plain, and otherwise gives notes."""
    ways = true_places - seen.pose[:, :3]
    for robot in np.unique(seen.robot).tolist():
        is_own = (seen.robot == robot) & np.isfinite(ways[:, 0])
        own, way = seen.take(is_own), ways[is_own]
        _check_ranges(robot, own.polar[:, 0], np.linalg.norm(way, axis=1))
        rows = np.isfinite(own.polar[:, 1])
        directions = np.arctan2(way[rows, 1], way[rows, 0])
        if error := _bearing_error(robot, own.pose[rows, 3], own.polar[rows, 1], directions):
            yield (
                f"Robot {robot}'s bearings miss by {error:.2g} rad in the median. Check its "
                "heading, its sensor's mounting, its clock, and the names of what it saw."
            )


def _check_ranges(robot: str, ranges: Floats, distances: Floats) -> None:
    ratios = (ranges / distances)[np.isfinite(ranges)]
    if len(ratios) >= _FEWEST and not 1 / _POOR_RANGE < np.median(ratios) < _POOR_RANGE:
        low, high = np.quantile(ratios, [0.25, 0.75])
        if high < 1.5 * low:
            raise BadInput(
                f"robot {robot}'s ranges are {np.median(ratios):.3g} times the true distances. "
                "Name each column's unit, as in range_mm."
            )


def _bearing_error(robot: str, headings: Floats, bearings: Floats, true: Floats) -> float | None:
    """The median, if it is poor."""

    def error(directions: Floats) -> float:
        return float(np.median(np.abs(wrapped(directions - true))))

    if len(true) < _FEWEST or (as_read := error(headings + bearings)) < _POOR_ANGLE:
        return None
    degree, compass = np.pi / 180, np.pi / 2 - headings
    others = {
        "bearings are in degrees, not radians; name the column bearing_deg": (
            headings + bearings * degree
        ),
        "bearings are in radians, not degrees": headings + bearings / degree,
        "headings are in degrees, not radians; name the column heading_deg": (
            headings * degree + bearings
        ),
        "headings are in radians, not degrees": headings / degree + bearings,
        "bearings go clockwise; they must go anticlockwise": headings - bearings,
        "bearings go from the x axis; they must go from the robot's heading": bearings,
        "headings are a compass's; they must go anticlockwise from the x axis": compass + bearings,
        "headings are a compass's, and its bearings go clockwise; both must go anticlockwise": (
            compass - bearings
        ),
    }
    cause = min(others, key=lambda cause: error(others[cause]))
    if error(others[cause]) * _CLEARLY < as_read:
        raise BadInput(
            f"robot {robot}'s sightings miss by {as_read:.2g} rad, and it looks as if its {cause}."
        )
    return as_read
