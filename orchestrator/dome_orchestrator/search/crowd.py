"""A search's world from a track file: every vehicle in it is a target."""

import numpy as np

from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.scenario.world_data import WorldData
from dome_orchestrator.tracks import read_tracks

MOST_AT_ONCE = 2000
MOST_ROWS = 20_000_000
_FAST = 90
"""The percentile of the vehicles' speeds that stands for their top speed."""
_WANDER = 0.15
"""In S."""
_MARGIN = 0.25
"""In S: how far the region reaches beyond the vehicles."""


def crowd_world(target: Target, dt: float) -> WorldData:
    tracks, notes = read_tracks(target)
    if sum(track.duration for _, track in tracks) / dt > MOST_ROWS:
        raise BadInput(
            f"{target.track}: at dt = {dt:g} s its vehicles have more than the limit of "
            f"{MOST_ROWS:,} positions. Raise dt, or cut the file."
        )
    rows = []
    for identity, (start, track) in enumerate(tracks):
        first = np.ceil(start / dt - 1e-3)
        places = track.resample(dt, first * dt - start)[:, :2]
        steps = first + np.arange(len(places))
        rows.append(np.column_stack([steps, np.full(len(places), identity), places]))
    crowd = np.concatenate(rows)
    crowd = crowd[np.isfinite(crowd[:, 2])]
    crowd = crowd[np.argsort(crowd[:, 0], kind="stable")]
    if not len(crowd):
        raise BadInput(f"{target.track}: no vehicle is there for a whole step of dt = {dt:g} s")
    at_once = int(np.unique(crowd[:, 0], return_counts=True)[1].max())
    if at_once > MOST_AT_ONCE:
        raise BadInput(
            f"{target.track}: {at_once:,} vehicles at once; the limit is {MOST_AT_ONCE:,}"
        )
    if tracks[0][1].dimensions == 3:
        notes.append("A search is level, so heights were left out.")

    speeds = np.array([track.usual_speed for _, track in tracks])
    top_speed = float(np.percentile(speeds, _FAST))
    scale = float(np.median(speeds[speeds >= 0.1 * top_speed])) or 1.0
    low, high = crowd[:, 2:].min(axis=0), crowd[:, 2:].max(axis=0)
    search = {
        "targets": at_once,
        "region": [*(low - _MARGIN * scale).tolist(), *(high + _MARGIN * scale).tolist()],
        "target_speed": top_speed,
        "target_wander": _WANDER * scale * (top_speed > 0),
    }
    return WorldData(None, scale, tuple(notes), defaults={"search": search}, crowd=crowd)
