"""Rough places of a target of which only ranges or bearings were measured."""

import numpy as np

from dome_bus.draws import Floats
from dome_orchestrator.recordings.log import Sightings

_MOST_PLACES = 2000
_WELL_POSED = 0.15
"""The least ratio of a crossing's singular values."""


def crossed(seen: Sightings, together: float) -> Sightings:
    """Level positions, each from one subject's sightings within ``together`` seconds."""
    seen = seen.take(np.argsort(seen.time, kind="stable"))
    starts = np.flatnonzero(np.diff(np.floor(seen.time / together), prepend=-1))
    groups = np.split(np.arange(len(seen.time)), starts[1:])[:_MOST_PLACES]
    rows = [
        [seen.time[group].mean(), *place, 0.0, *seen.pose[group[0]]]
        for group in groups
        if (place := _crossing(seen.take(group))) is not None
    ]
    time, position, pose = np.split(np.reshape(rows, (-1, 8)), [1, 4], axis=1)
    return Sightings.of(time[:, 0], "all", "all", position=position, pose=pose)


def _crossing(seen: Sightings) -> Floats | None:
    """A bearing is a line, and so is the difference of two ranges' circles."""
    if len(set(seen.robot.tolist())) < 2:
        return None
    origin = seen.pose[0, :2]
    sensors, (reach, bearing, _) = seen.pose[:, :2] - origin, seen.polar.T
    angle = bearing + seen.pose[:, 3]
    normals = np.column_stack([-np.sin(angle), np.cos(angle)])
    lines = [np.column_stack([normals, (normals * sensors).sum(axis=1)])]
    if (rings := np.isfinite(reach)).any():
        circles = np.column_stack([2 * sensors, (sensors**2).sum(axis=1) - reach**2])[rings]
        circles -= circles.mean(axis=0)
        lines.append(circles / np.abs(circles[:, :2]).max())
    rows = np.concatenate(lines)
    rows = rows[np.isfinite(rows).all(axis=1)]
    place, _, rank, sizes = np.linalg.lstsq(rows[:, :2], rows[:, 2], rcond=None)
    return origin + place if rank == 2 and sizes[1] > _WELL_POSED * sizes[0] else None
