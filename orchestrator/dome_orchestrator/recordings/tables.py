"""A folder of tables: ``poses``, ``sightings``, and perhaps ``truth`` and ``landmarks``."""

from pathlib import Path
from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.recording import RecordingSettings
from dome_orchestrator.recordings.columns import Columns
from dome_orchestrator.recordings.log import Log, Sightings, listed, polar_of

_SUFFIXES = ".csv", ".tsv", ".txt", ".parquet"
_SLOWEST = 4.0
"""Seconds between a robot's rows. If all are further apart, the unit is likely another."""


def read(path: Path, settings: RecordingSettings) -> Log:
    found = {name: _find(path, name) for name in ("poses", "sightings", "truth", "landmarks")}
    if not (found["poses"] and found["sightings"]):
        held = f"It holds {listed(one.name for one in path.iterdir())}." if path.is_dir() else ""
        raise BadInput(
            f"{path}: a recording is a folder with the tables poses and sightings (CSV or "
            f"Parquet), an MRCLAM folder, a ROS bag, or a field run. {held}".strip()
        )
    poses, seen = Columns(found["poses"], settings), Columns(found["sightings"], settings)
    log = Log("tables", _poses(poses), _sightings(seen))
    log.skipped["damaged rows"] += poses.damaged + seen.damaged
    if found["truth"]:
        truth = Columns(found["truth"], settings)
        truth.require("time", "x", "y")
        rows = np.column_stack([truth.times(), truth.lengths(*"xyz")])
        log.paths = _by_name(truth.labels("subject"), rows)
        log.skipped["damaged rows"] += truth.damaged
    if found["landmarks"]:
        log.landmarks = read_landmarks(found["landmarks"], settings)
    if not (poses.names_time_unit or seen.names_time_unit) or not poses.has("time"):
        _check_time_unit(log, seen)
    log.has_heights = poses.has("z") and _has_heights(log)
    if seen.unused:
        log.notes.append(f"These columns of {seen.path.name} are not used: {listed(seen.unused)}.")
    return log


def read_landmarks(path: Path, settings: RecordingSettings) -> dict[str, Floats]:
    table = Columns(path, settings)
    table.require("landmark", "x", "y")
    places = _by_name(table.labels("landmark"), table.lengths(*"xyz"))
    for name, rows in places.items():
        if not name or not np.isfinite(rows[:, :2]).all() or np.ptp(rows[:, :2], axis=0).any():
            raise BadInput(f"{path}: landmark {name[:40]!r} needs a name, and one x and one y")
    return {name: rows[0] for name, rows in places.items()}


def _find(folder: Path, name: str) -> Path | None:
    files = folder.iterdir() if folder.is_dir() else ()
    found = [one for one in files if one.stem.lower() == name and one.suffix.lower() in _SUFFIXES]
    if len(found) > 1:
        raise BadInput(f"{folder}: it has {listed(one.name for one in found)}; keep one of them")
    return found[0] if found else None


def _poses(table: Columns) -> dict[str, Floats]:
    """Without times, the robots stand still."""
    table.require("robot", "x", "y")
    times = table.times() if table.has("time") else np.zeros(table.count)
    rows = np.column_stack([times, table.lengths(*"xyz"), table.headings()])
    poses = _by_name(table.labels("robot"), rows)
    if any(len(rows) > 1 for rows in poses.values()):
        table.require("time", "robot", "x", "y")
    return poses


def _sightings(table: Columns) -> Sightings:
    table.require("time", "robot")
    if not any(map(table.has, ("range", "bearing", "x", "forward"))):
        table.require("time", "robot", "range", "bearing")
    for pair in ("x", "y"), ("forward", "left"):
        if table.has(pair[0]):
            table.require(*pair)
    reach, noise = table.lengths("range", "noise").T
    polar = np.column_stack([reach, table.angles("bearing"), table.angles("elevation")])
    has_polar = np.isfinite(polar[:, :2]).any(axis=1, keepdims=True)
    polar = np.where(has_polar, polar, polar_of(table.lengths("forward", "left", "up")))
    # Beside a range or a bearing, x and y may well be the robot's own.
    has_polar = np.isfinite(polar[:, :2]).any(axis=1, keepdims=True)
    return Sightings.of(
        table.times(),
        table.labels("robot"),
        table.labels("subject"),
        position=np.where(has_polar, np.nan, table.lengths(*"xyz")),
        polar=polar,
        noise=np.column_stack([noise, table.angles("anglenoise")]),
    )


def _by_name(labels: Any, rows: Floats) -> dict[str, Floats]:
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(rows[order], starts[1:]), strict=False))


def _check_time_unit(log: Log, seen: Columns) -> None:
    by_robot = _by_name(log.sightings.robot, log.sightings.time[:, None])
    gaps = [np.diff(np.unique(rows[:, 0])) for rows in (*log.poses.values(), *by_robot.values())]
    usual = min((np.nanmedian(one) for one in gaps if len(one) > 2), default=0.0)
    if usual >= _SLOWEST and not seen.names_time_unit:
        raise BadInput(
            f"{seen.path}: the unit of time is unclear, as a robot's rows are {usual:.4g} apart. "
            "Name the column time_ms, say, or set recording.time_unit."
        )


def _has_heights(log: Log) -> bool:
    """Whether every sighting can be placed in 3-D, and not all is at one height."""
    seen = log.sightings
    heights = seen.position[np.isfinite(seen.position[:, 0]), 2]
    elevations = seen.polar[np.isfinite(seen.polar[:, 1]), 2]
    if any(len(one) and np.isnan(one).all() for one in (heights, elevations)):
        return False
    heights = np.concatenate(
        [heights, *(rows[:, 3] for rows in (*log.poses.values(), *log.paths.values()))]
    )
    return bool(
        len(np.unique(heights[np.isfinite(heights)])) > 1 or np.nan_to_num(elevations).any()
    )
