"""GPX tracks. Timed tracks that follow one another are one journey."""

from datetime import UTC
from itertools import pairwise
from pathlib import Path

import gpxpy
import gpxpy.gpx
import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.files.tables import read_bytes
from dome_orchestrator.tracks.fixes import Fixes, choose, option


def read(path: Path, target: Target, takes_all: bool = False) -> Fixes:
    try:
        document = gpxpy.parse(read_bytes(path).decode("utf-8-sig", "replace").lstrip())
    except (gpxpy.gpx.GPXException, ValueError) as error:
        raise BadInput(f"{path}: not a readable GPX file: {error}") from None
    parts = [(track.name, list(track.walk(only_points=True))) for track in document.tracks]
    if not any(points for _, points in parts):
        parts = [(route.name, route.points) for route in document.routes]
        parts.append(("waypoints", document.waypoints))
    tracks: dict[str, Floats] = {}
    untimed = 0
    for number, (name, points) in enumerate(parts, 1):
        if target.rate or any(point.time for point in points):
            tracks[name if name and name not in tracks else str(number)] = _rows(points)
        else:
            untimed += len(points)
    tracks = {name: rows for name, rows in tracks.items() if len(rows)}
    if not tracks:
        raise BadInput(
            f"{path}: it has no points with times ({untimed:,} without). "
            f"For evenly spaced points, give {option('rate', 'HZ')}."
        )
    notes = [f"{untimed:,} points in tracks without times were left out."] if untimed else []
    vehicles = None
    if takes_all and target.vehicle is None and not target.rate:
        vehicles = np.repeat(np.arange(len(tracks)), list(map(len, tracks.values())))
    elif target.vehicle is not None or target.rate or _overlap(list(tracks.values())):
        counts = {name: len(rows) for name, rows in tracks.items()}
        chosen = choose(path, "tracks", "vehicle", counts, target.vehicle)
        tracks = {chosen: tracks[chosen]}
    elif len(tracks) > 1:
        notes.append(f"{len(tracks)} tracks were joined in order. {option('vehicle')} picks one.")
    times, *axes, fixed = np.concatenate(list(tracks.values())).T
    taken = {
        "format": "GPX",
        "vehicle": ", ".join(tracks),
        "time": f"{target.rate:g} points a second" if target.rate else "time",
        "position": "lat in deg, lon in deg, ele in m",
    }
    times = np.arange(len(times)) / target.rate if target.rate else times
    fixes = Fixes(times, axes, "geodetic", taken, no_fix=int(np.sum(fixed == 0)), notes=notes)
    fixes.vehicles = vehicles
    fixes.keep(fixed == 1)
    return fixes


def _rows(points: list[gpxpy.gpx.GPXTrackPoint]) -> Floats:
    return np.array(
        [
            (
                point.time and point.time.replace(tzinfo=point.time.tzinfo or UTC).timestamp(),
                point.latitude,
                point.longitude,
                point.elevation,
                (getattr(point, "type_of_gpx_fix", None) != "none"),
            )
            for point in points
        ],
        dtype=float,
    )


def _overlap(tracks: list[Floats]) -> bool:
    spans = sorted((np.nanmin(rows[:, 0]), np.nanmax(rows[:, 0])) for rows in tracks)
    return any(later[0] < earlier[1] for earlier, later in pairwise(spans))
