"""A checked recording: on one clock from 0, with each sighting given its robot's pose."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST
from dome_bus.settings.recording import RecordingSettings
from dome_orchestrator.recordings.log import (
    UNNAMED,
    Log,
    Sightings,
    in_natural_order,
    listed,
    sampled,
)
from dome_orchestrator.recordings.mistakes import doubts_about

MOST_ROBOTS = 200


@dataclass(frozen=True, eq=False)
class Recording:
    path: Path
    log: Log
    """Cleaned. In 2-D every height is 0. Sightings are in order of time."""
    dimensions: int
    duration: float

    @cached_property
    def true_places(self) -> Floats:
        """For each sighting, where its subject really was, or NaN. Only for scores and messages."""
        log = self.log
        seen, paths = log.sightings, {name: rows[:, :4] for name, rows in log.poses.items()}
        paths |= log.paths
        subjects, codes = np.unique(seen.subject, return_inverse=True)
        known = [log.landmarks.get(name, [np.nan] * 3) for name in subjects.tolist()]
        places: Floats = np.array(known)[codes]
        moving = [name for name in subjects.tolist() if name not in log.landmarks]
        if len(moving) == 1 and len(log.paths) == 1 and UNNAMED in (*moving, *log.paths):
            paths.setdefault(moving[0], *log.paths.values())
        for name in paths.keys() & moving:
            rows = codes == np.searchsorted(subjects, name)
            places[rows] = sampled(paths[name], seen.time[rows])
        return places


def checked(path: Path, log: Log, settings: RecordingSettings) -> Recording:
    dimensions = settings.dimensions or (3 if log.has_heights else 2)
    try:
        _check_names(log)
        _keep_to(log, dimensions)
        _clean(log)
        _check_clocks(log)
        _add_poses(log)
        recording = Recording(path, log, dimensions, _start_at_zero(log))
        log.notes += doubts_about(log.sightings, recording.true_places)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    log.skipped = +log.skipped
    return recording


def _check_names(log: Log) -> None:
    log.skipped["damaged rows"] += len(log.poses.pop(UNNAMED, ()))
    log.poses = {name: log.poses[name] for name in in_natural_order(log.poses)}
    if len(log.poses) > MOST_ROBOTS:
        raise BadInput(f"it has {len(log.poses):,} robots, over the limit of {MOST_ROBOTS}")
    if strangers := set(np.unique(log.sightings.robot).tolist()) - {*log.poses, UNNAMED}:
        raise BadInput(
            f"there are sightings by unknown robots: {listed(strangers)}. "
            f"Those with poses are {listed(log.poses)}."
        )
    if blind := log.poses.keys() - set(np.unique(log.sightings.robot).tolist()):
        log.notes.append(f"These have poses, and no sighting of their own: {listed(blind)}.")
    if log.landmarks and not np.isin(log.sightings.subject, list(log.landmarks)).any():
        log.notes.append(f"No sighting names any of the landmarks: {listed(log.landmarks)}.")
    if both := log.landmarks.keys() & {*log.poses, *log.paths}:
        raise BadInput(f"a landmark has the name of something that moves: {listed(both)}")


def _keep_to(log: Log, dimensions: int) -> None:
    seen = log.sightings
    heights = [rows[:, 3] for rows in (*log.poses.values(), *log.paths.values())]
    heights += [place[2:] for place in log.landmarks.values()]
    if dimensions == 3:
        heights += [seen.position[np.isfinite(seen.position[:, 0]), 2]]
        heights += [seen.polar[np.isfinite(seen.polar[:, 1]), 2]]
        if any(len(one) and np.isnan(one).all() for one in heights):
            raise BadInput(
                "in 3-D every position needs a z, and every bearing an elevation; "
                "give them, or set recording.dimensions = 2"
            )
        return
    for column in (*heights, seen.position[:, 2], seen.pose[:, 2]):
        column[:] = 0.0
    seen.polar[:, 0] *= np.cos(np.nan_to_num(seen.polar[:, 2]))
    seen.polar[:, 2] = 0.0


def _clean(log: Log) -> None:
    """Drops damaged rows, sorts by time, and keeps headings free of jumps by a full turn."""
    seen = log.sightings
    for name, rows in log.poses.items():
        if np.isnan(rows[:, 4]).all():
            if np.isfinite(seen.polar[seen.robot == name, 1]).any():
                raise BadInput(f"robot {name} gives bearings, and its poses have no heading")
            rows[:, 4] = 0.0
    for series in (log.poses, log.paths):
        for name, rows in series.items():
            sound = rows[(np.abs(rows) < LARGEST).all(axis=1)]
            if not len(sound):
                raise BadInput(f"no row gives the time and the place of {name or 'the target'}")
            log.skipped["damaged rows"] += len(rows) - len(sound)
            series[name] = sound[np.unique(sound[:, 0], return_index=True)[1]]
            series[name][:, 4:] = np.unwrap(series[name][:, 4:], axis=0)

    reach, bearing, elevation = seen.polar.T
    has_polar = ((reach > 0) & (reach < LARGEST) | np.isnan(reach) & np.isfinite(bearing)) & (
        np.isnan(bearing) | (np.abs(bearing) < 6.3) & (np.abs(elevation) < 1.6)
    )
    is_sound = has_polar | (np.abs(seen.position) < LARGEST).all(axis=1)
    is_sound &= (np.abs(seen.time) < LARGEST) & (seen.robot != UNNAMED)
    is_sound &= ~((seen.noise < 0) | (seen.noise > LARGEST)).any(axis=1)
    log.skipped["empty or damaged sightings"] += int((~is_sound).sum())
    log.sightings = _without_repeats(log, seen.take(is_sound))
    if not len(log.sightings.time):
        raise BadInput("it holds no sighting")


def _without_repeats(log: Log, seen: Sightings) -> Sightings:
    """In an order that does not depend on the file's."""
    numbers = np.nan_to_num(np.column_stack([seen.position, seen.polar]))
    keys = [*numbers.T, seen.subject, seen.robot, seen.time]
    order = np.lexsort(keys)
    is_new = np.ones(len(order), bool)
    is_new[1:] = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    log.skipped["repeated sightings"] += int((~is_new).sum())
    return seen.take(order[is_new])


def _check_clocks(log: Log) -> None:
    spans = {f"robot {n}'s poses": rows[[0, -1], 0] for n, rows in log.poses.items()}
    spans = {name: span for name, span in spans.items() if span[0] < span[1]}
    seen = log.sightings
    whole = {"the sightings": seen.time[[0, -1]]}
    pairs = [((name, span), *whole.items()) for name, span in spans.items()]
    for name, rows in log.paths.items():
        if len(rows) > 1:
            pairs.append(((f"the true path {name}".strip(), rows[[0, -1], 0]), *whole.items()))
    own = {n: seen.time[seen.robot == n][[0, -1]] for n in np.unique(seen.robot).tolist()}
    for robot, span in own.items():
        if (name := f"robot {robot}'s poses") in spans:
            pairs.insert(0, ((name, spans[name]), ("its sightings", span)))
    # Robots that hand a target on may never see it together, but their logs are of one session.
    logs = {f"robot {n}": spans.get(f"robot {n}'s poses", own[n]) for n in own}
    ordered = sorted(logs.items(), key=lambda one: one[1][0])
    for index, later in enumerate(ordered[1:], 1):
        earlier = max(ordered[:index], key=lambda one: one[1][1])
        longest = max(np.ptp(span) for span in logs.values())
        if later[1][0] - earlier[1][1] > (0.0 if spans else 10 * longest + 60):
            pairs.append((earlier, later))
    for (name, (first, last)), (other, (start, end)) in pairs:
        if last < start or end < first:
            raise BadInput(
                f"the clocks do not overlap: {name} from {first:,.1f} to {last:,.1f} s, and "
                f"{other} from {start:,.1f} to {end:,.1f} s. Put all on one clock, in one unit."
            )


def _add_poses(log: Log) -> None:
    seen = log.sightings
    for name, poses in log.poses.items():
        rows = (seen.robot == name) & np.isnan(seen.pose[:, 0])
        seen.pose[rows] = sampled(poses, seen.time[rows])
    is_placed = np.isfinite(seen.pose[:, 0]) | np.isfinite(seen.position[:, 0])
    if not is_placed.any():
        raise BadInput("no sighting was made at a time when its robot's pose is known")
    log.skipped["sightings with no pose at their time"] += int((~is_placed).sum())
    log.sightings = seen.take(is_placed)


def _start_at_zero(log: Log) -> float:
    """Returns the duration. The truth has no say in it."""
    clocks = [rows[:, 0] for rows in log.poses.values() if len(rows) > 1] + [log.sightings.time]
    start, end = min(one[0] for one in clocks), max(one[-1] for one in clocks)
    series = (rows[:, 0] for rows in (*log.poses.values(), *log.paths.values()))
    for times in (*series, log.sightings.time):
        # To the microsecond, which is all that seconds since 1970 can hold.
        times[:] = np.round(times - start, 6)
    return round(float(end - start), 6)
