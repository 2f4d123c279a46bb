"""Tells a wrong unit or convention from how sightings miss the things whose place is known."""

from collections.abc import Iterator

import numpy as np

from dome_agents.lanes import wrapped
from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_orchestrator.recordings.log import Sightings, listed

_FEWEST = 10
_POOR_ANGLE, _POOR_RANGE = 0.15, 2.0
"""A median error in radians, and a factor. No working sensor is further off."""
_POOR_MISS = 0.2
"""The same for a place, as a part of its distance."""
_CLEARLY = 4.0
"""The factor by which another reading must fit better to be named as the cause."""


def doubts_about(seen: Sightings, true_places: Floats) -> Iterator[str]:
    """Raises ``BadInput`` where the cause is plain, and otherwise gives notes."""
    ways, pairs = true_places - seen.pose[:, :3], []
    distances, directions = np.linalg.norm(ways, axis=1), np.arctan2(ways[:, 1], ways[:, 0])
    misses = np.fmax(
        np.linalg.norm(seen.place - true_places, axis=1), np.abs(seen.polar[:, 0] - distances)
    )
    misses = np.fmax(
        misses / distances, np.abs(wrapped(seen.pose[:, 3] + seen.polar[:, 1] - directions))
    )
    for robot in np.unique(seen.robot).tolist():
        rows = np.flatnonzero((seen.robot == robot) & np.isfinite(misses))
        _check_ranges(robot, seen.polar[rows, 0], distances[rows])
        aimed = rows[np.isfinite(seen.polar[rows, 1])]
        _check_bearings(robot, seen.pose[aimed, 3], seen.polar[aimed, 1], directions[aimed])
        subjects, counts = np.unique(seen.subject[rows], return_counts=True)
        for subject in subjects[counts >= _FEWEST].tolist():
            if (miss := np.median(misses[rows[seen.subject[rows] == subject]])) > _POOR_MISS:
                pairs.append(f"{subject or 'the target'} by {robot} ({miss:.0%})")
    if pairs:
        yield (
            "These sightings miss the true place by a large part of its distance: "
            f"{listed(pairs)}. Check the names of what was seen, the frames, the signs and "
            "the clocks."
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


def _check_bearings(robot: str, headings: Floats, bearings: Floats, true: Floats) -> None:
    def error(directions: Floats) -> float:
        return float(np.median(np.abs(wrapped(directions - true))))

    if len(true) < _FEWEST or (as_read := error(headings + bearings)) < _POOR_ANGLE:
        return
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
    # A sensor mostly sees what is ahead, so even no bearing at all may fit better than a wrong one.
    if error(others[cause]) * _CLEARLY < min(as_read, 2 * error(headings)):
        raise BadInput(
            f"robot {robot}'s sightings miss by {as_read:.2g} rad, and it looks as if its {cause}."
        )
