"""From a reader's fixes to a track: drop the bad ones, sort, and turn to metres with z up."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST
from dome_bus.settings.target import Target
from dome_orchestrator.tracks.fixes import Fixes, option
from dome_orchestrator.tracks.track import Track, spread, usual_interval

GAP_SAMPLES = 5
SHORTEST_GAP = 0.5
WILD_SPEEDUP = 10
"""A jump is this many times faster than the motion around it."""
LONGEST_WILD_RUN = 10
SMALLEST_JUMP = {"local": 0.5, "geodetic": 30.0}
"""Metres. Anything smaller is a sensor's ordinary noise."""

FRAMES = {
    "enu": "as in the file, z up",
    "ned": "north, east, down, turned to east, north, up",
    "camera": "right, down, forward, turned to right, forward, up",
}


def clean(path: Path, fixes: Fixes, target: Target) -> Track:
    frame = target.frame or fixes.frame
    geodetic = frame == "geodetic"
    if geodetic != (fixes.frame == "geodetic"):
        held = "metres" if geodetic else "latitude and longitude"
        raise BadInput(f"{path}: it holds {held}, so leave out {option('frame', frame)}.")
    _drop_damaged(path, fixes, geodetic)
    duplicates = fixes.duplicates + _sort(path, fixes)
    if len(fixes.times) < 2:
        raise BadInput(
            f"{path}: a track needs 2 points at different times, and this has {len(fixes.times)} "
            f"({fixes.damaged} damaged, {fixes.no_fix} without a fix, {duplicates} duplicates)."
        )
    dimensions = len(fixes.axes)
    if geodetic:
        from dome_orchestrator.tracks import geodesy

        fixes.axes = geodesy.earth_centred(fixes.axes)
    smallest = SMALLEST_JUMP["geodetic" if geodetic else "local"]
    wild = [] if target.keep_wild else _find_wild(fixes.times, fixes.axes, smallest)
    if wild:
        fixes.keep(np.delete(np.arange(len(fixes.times)), wild))
    if geodetic:
        axes, described = geodesy.east_north_up(fixes.axes)
    else:
        axes, described = np.array(_z_up(fixes.axes, frame)), FRAMES[frame]
    times = fixes.times - fixes.times[0]
    return Track(
        source=str(path),
        times=times,
        positions=axes[:dimensions].T,
        max_gap=target.max_gap or max(SHORTEST_GAP, GAP_SAMPLES * usual_interval(times)),
        taken=fixes.taken | {"frame": described},
        skipped={
            "damaged": fixes.damaged,
            "no_fix": fixes.no_fix,
            "duplicates": duplicates,
            "wild": len(wild),
        },
        notes=tuple(fixes.notes),
    )


def clean_each(
    path: Path, fixes: Fixes, target: Target
) -> tuple[list[tuple[float, Track]], list[str]]:
    """As ``read_tracks`` gives them. All have the same origin."""
    if fixes.vehicles is None:
        track = clean(path, fixes, target)
        return [(0.0, track)], list(track.notes)
    _drop_damaged(path, fixes, fixes.frame == "geodetic")
    if fixes.frame == "geodetic" and len(fixes.times):
        from dome_orchestrator.tracks import geodesy

        local, _ = geodesy.east_north_up(geodesy.earth_centred(fixes.axes))
        fixes.axes, fixes.frame, target = list(local[:2]), "enu", replace(target, frame=None)
    tracks, brief = [], 0
    fixes.keep(np.argsort(fixes.vehicles, kind="stable"))
    starts = np.flatnonzero(np.diff(fixes.vehicles)) + 1
    for times, *axes in zip(
        *(np.split(c, starts) for c in (fixes.times, *fixes.axes)), strict=True
    ):
        if len(np.unique(times)) < 2:
            brief += 1
            continue
        own = Fixes(times, axes, fixes.frame, {})
        track = clean(path, own, target)
        tracks.append((float(own.times[0]), track))
    if not tracks:
        raise BadInput(f"{path}: no vehicle has 2 points at different times.")
    left_out = {
        "damaged rows": fixes.damaged,
        "wild fixes": sum(track.skipped["wild"] for _, track in tracks),
        "single-point vehicles": brief,
    }
    notes = [
        f"{what.capitalize()} left out: {count:,}." for what, count in left_out.items() if count
    ]
    first = min(start for start, _ in tracks)
    return [(start - first, track) for start, track in tracks], [*fixes.notes, *notes]


def _drop_damaged(path: Path, fixes: Fixes, geodetic: bool) -> None:
    if len(fixes.axes) == 3 and np.isnan(fixes.axes[2]).any():
        known = np.isfinite(fixes.axes[2]) & np.isfinite(fixes.times)
        if not known.any() or (geodetic and known.mean() < 0.5):
            fixes.axes.pop()
            fixes.notes.append("Heights are missing, so the track is 2-D.")
        elif geodetic:
            order = np.argsort(fixes.times[known])
            fixes.axes[2] = np.where(
                known,
                fixes.axes[2],
                np.interp(fixes.times, fixes.times[known][order], fixes.axes[2][known][order]),
            )
            fixes.notes.append(f"{np.sum(~known):,} missing heights were interpolated.")
    limits = (LARGEST, 90, 360, LARGEST) if geodetic else (LARGEST,) * 4
    sound = np.ones(len(fixes.times), dtype=bool)
    for values, limit in zip([fixes.times, *fixes.axes], limits, strict=False):
        if not (values.min(initial=0) >= -limit and values.max(initial=0) <= limit):
            sound &= np.abs(values) <= limit
    good = int(np.count_nonzero(sound))
    fixes.damaged += len(sound) - good
    if fixes.damaged > good:
        raise BadInput(
            f"{path}: {fixes.damaged:,} of its {fixes.damaged + good:,} rows are damaged or out of "
            f"range, reading {'; '.join(fixes.taken.values())}. Check those columns and units."
        )
    if geodetic and not fixes.axes[0].all():
        # Receivers report 0 N, 0 E until they have a fix. A track that is really there stays.
        unfixed = sound & (fixes.axes[0] == 0) & (fixes.axes[1] == 0)
        nearby = (np.abs(fixes.axes[0]) < 0.1) & (np.abs(fixes.axes[1]) < 0.1)
        if not (nearby & ~unfixed).any():
            fixes.no_fix += int(unfixed.sum())
            sound &= ~unfixed
    if not sound.all():
        fixes.keep(sound)


def _sort(path: Path, fixes: Fixes) -> int:
    """Sort by time and keep the first fix at each. Returns how many were dropped."""
    if (fixes.times[1:] > fixes.times[:-1]).all():
        return 0
    fixes.keep(np.argsort(fixes.times, kind="stable"))
    repeated = fixes.times[1:] == fixes.times[:-1]
    moved = np.any([axis[1:] != axis[:-1] for axis in fixes.axes], axis=0)
    clashes = int(np.sum(repeated & moved))
    if clashes > max(2, 0.3 * len(repeated)):
        raise BadInput(
            f"{path}: {clashes:,} of its {len(fixes.times):,} points share a time with a different "
            f"position. If it holds several vehicles, give {option('vehicle_column', 'NAME')}. If "
            f"the times were cut short, give {option('time_column', 'NAME')} or {option('rate')}."
        )
    fixes.keep(np.append(True, ~repeated))
    return int(repeated.sum())


def _find_wild(times: Floats, axes: list[Floats], smallest: float) -> list[int]:
    """Short runs of fixes that the track jumps out to and back from, or begins or ends with."""
    count = len(times)
    jumps = _find_jumps(times, axes, smallest).tolist()

    def distance(first: int, second: int) -> float:
        return float(np.linalg.norm([axis[first] - axis[second] for axis in axes]))

    wild: list[int] = []
    lone = []
    is_jump = set(jumps)
    longest = min(LONGEST_WILD_RUN, (count - 1) // 3)
    done = -1
    for index, out in enumerate(jumps):
        # Jump after jump is a dash, not a fault.
        if out <= done or (out - 1 in is_jump and out - 1 != done):
            continue
        for back in jumps[index + 1 : index + 3]:
            leg = min(distance(out, out + 1), distance(back, back + 1))
            if back - out <= longest and distance(out, back + 1) < leg / 2:
                wild += range(out + 1, back + 1)
                done = back
                break
        else:
            if out + 1 not in is_jump:
                lone.append(out)
    wild += range(max((jump + 1 for jump in lone if jump < longest), default=0))
    wild += range(min((j + 1 for j in lone if count - 1 - j <= longest), default=count), count)
    return sorted(set(wild))


def _find_jumps(times: Floats, axes: list[Floats], smallest: float) -> NDArray[np.intp]:
    """Each i where the step from fix i to the next is far faster than the steps around it."""

    def speeds(starts: NDArray[np.intp]) -> Floats:
        squares = sum((axis[starts + 1] - axis[starts]) ** 2 for axis in axes)
        return np.asarray(np.sqrt(squares) / (times[starts + 1] - times[starts]))

    last = len(times) - 2
    usual = speeds(spread(last + 1))
    moving = usual[usual > 0]
    # With hardly any motion to go by, the jumps themselves would set the standard.
    limit = WILD_SPEEDUP * float(np.median(moving)) if len(moving) > 4 else 0.0
    least = max(smallest, limit * usual_interval(times) / 2)
    far = np.zeros(last + 1, dtype=bool)
    step = np.empty(last + 1)
    for axis in axes:
        far |= np.abs(np.subtract(axis[1:], axis[:-1], out=step), out=step) > least
    starts = np.flatnonzero(far)
    starts = starts[speeds(starts) > limit]
    reach = np.arange(-LONGEST_WILD_RUN, LONGEST_WILD_RUN + 1)
    found = [starts[:0]]
    for block in np.array_split(starts, len(starts) // 50_000 + 1):
        around = speeds((block[:, None] + reach) % (last + 1))
        # The faster side sets the standard, so that setting off or stopping is no jump.
        sides = around[:, :LONGEST_WILD_RUN], around[:, LONGEST_WILD_RUN + 1 :]
        standard = np.maximum(*(np.median(side, axis=1) for side in sides))
        found.append(block[speeds(block) > WILD_SPEEDUP * standard])
    return np.concatenate(found)


def _z_up(axes: list[Floats], frame: str) -> list[Floats]:
    if frame == "ned":
        return [axes[1], axes[0], *(-axis for axis in axes[2:])]
    if frame == "camera" and len(axes) == 3:
        return [axes[0], axes[2], -axes[1]]
    return axes
