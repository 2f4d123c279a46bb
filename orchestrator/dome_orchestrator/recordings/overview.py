"""What was read from a recording, in figures."""

from typing import Any

import numpy as np

from dome_agents.lanes import wrapped
from dome_bus.draws import Floats
from dome_orchestrator.recordings.chase import Chase
from dome_orchestrator.recordings.estimates import limits
from dome_orchestrator.recordings.log import UNNAMED, Sightings, in_natural_order
from dome_orchestrator.recordings.recording import Recording
from dome_orchestrator.tracks.track import usual_interval

_TOGETHER = 1.0
"""Seconds. Sightings that follow each other this closely are one spell."""


def overview(recording: Recording, chase: Chase | None) -> dict[str, Any]:
    log = recording.log
    seen, is_landmark = log.sightings, np.isin(log.sightings.subject, list(log.landmarks))
    subjects = in_natural_order(np.unique(seen.subject[~is_landmark]).tolist())
    return {
        "path": str(recording.path),
        "format": log.format,
        "dimensions": recording.dimensions,
        "duration": recording.duration,
        "sightings": len(seen.time),
        "landmarks": len(log.landmarks),
        "robots": {name: _robot(recording, name, is_landmark) for name in log.poses},
        "subjects": {
            name or "target": _subject(seen.take(seen.subject == name), recording.duration)
            for name in subjects
        },
        "target": chase and _target(chase),
        "skipped": dict(log.skipped),
        "notes": log.notes,
    }


def _robot(recording: Recording, name: str, is_landmark: Any) -> dict[str, Any]:
    rows = recording.log.sightings.robot == name
    own, true = recording.log.sightings.take(rows), recording.true_places[rows]
    way = true - own.pose[:, :3]
    direction = np.arctan2(way[:, 1], way[:, 0]) - own.pose[:, 3]
    return {
        "pose_rate": _rate(recording.log.poses[name][:, 0]),
        "scan_rate": _rate(np.unique(own.time)),
        **dict.fromkeys(("kind", "range", "field_of_view")),
        **(limits(own) if rows.any() else {}),
        "sightings": len(own.time),
        "of_landmarks": int(is_landmark[rows].sum()),
        "error": _median(np.linalg.norm(own.place - true, axis=1)),
        "range_error": _median(np.abs(own.polar[:, 0] - np.linalg.norm(way, axis=1))),
        "bearing_error": _median(np.abs(wrapped(own.polar[:, 1] - direction))),
    }


def _subject(seen: Sightings, duration: float) -> dict[str, Any]:
    robots = in_natural_order(np.unique(seen.robot).tolist())
    spells = _spells(seen.time)
    ends = np.concatenate([[0.0], np.ravel(spells), [duration]])
    return {
        "by": {
            robot: {"sightings": len(times), "spells": _spells(times)}
            for robot in robots
            for times in [seen.time[seen.robot == robot]]
        },
        "seconds_seen": min(len(np.unique(np.floor(seen.time))) / max(np.ceil(duration), 1), 1.0),
        "longest_unseen": float(np.diff(ends)[::2].max()),
    }


def _target(chase: Chase) -> dict[str, Any]:
    return {
        "name": chase.target if chase.target != UNNAMED else "target",
        "has_truth": chase.truth is not None,
        "speed": chase.speed,
        "sensors": dict(zip(chase.observers, chase.data_sheets, strict=True)),
    }


def _spells(times: Floats) -> list[list[float]]:
    """The first and the last time of each."""
    breaks = np.flatnonzero(np.diff(times) > _TOGETHER)
    firsts, lasts = np.append(0, breaks + 1), np.append(breaks, len(times) - 1)
    spells: list[list[float]] = np.column_stack([times[firsts], times[lasts]]).tolist()
    return spells


def _rate(times: Floats) -> float | None:
    """While they come."""
    if len(times) < 2:
        return None
    gaps = np.diff(times)
    return 1 / max(float(gaps[gaps <= 2.5 * usual_interval(times)].mean()), 1e-6)


def _median(values: Floats) -> float | None:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else None
