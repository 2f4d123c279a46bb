"""Lays a recorded track over a field run, to score against in place of the live truth."""

from os import PathLike

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.tracks import Track, read_track

_LEAST_OVERLAP = 0.5
"""Of the shorter of the two."""
_RIVAL = 1.5
"""Another fit, far from the best, must be this many times worse."""


def better_truth(
    run: Run, target: Target, start: float | None, seen: Floats
) -> tuple[Floats, list[str]]:
    """The track at each step, and what was assumed. ``seen`` is the run's own idea of the target.

    ``start`` is the run's time at the track's first point. Left out, it is fitted.
    """
    track, dt, width = read_track(target), run.scenario.dt, run.plan.dimensions
    if track.dimensions < width:
        raise BadInput(f"{target.track}: it has no height, and the run is in 3-D")
    # Latitude and longitude are projected about the track's own start, so a shift is free too.
    floats = "WGS 84" in track.taken["frame"]
    notes = list(track.notes)
    if start is None:
        start = _fitted_start(track, seen, dt, floats, target.track)
        notes.append(f"the track was fitted to begin {start:.3f} s into the run (--truth-start)")
    path = _at(track, np.arange(len(seen)) * dt - start, width)
    if not np.isfinite(path).any():
        raise BadInput(f"{target.track}: it does not overlap the run; check --truth-start")
    apart = (seen - path)[np.isfinite(seen + path).all(axis=1)]
    if floats:
        if not len(apart):
            raise BadInput(f"{target.track}: the run has no position to place it by")
        shift = np.median(apart, axis=0)
        path, apart = path + shift, apart - shift
        notes.append("its latitudes and longitudes were shifted as a whole to fit the run")
    if len(apart):
        gap = float(np.median(np.linalg.norm(apart, axis=1)))
        if gap > run.scenario.fusion.loss_scale:
            raise BadInput(
                f"{target.track}: it is {gap:.3g} m from where the run saw the target; check its "
                "frame and units (`dome track`), and --truth-start"
            )
        notes.append(f"the track lies {gap:.3g} m from where the run saw the target (median)")
    return path, notes


def _at(track: Track, times: Floats, width: int) -> Floats:
    axes = track.positions.T[:width]
    path = np.column_stack([np.interp(times, track.times, a, np.nan, np.nan) for a in axes])
    for first, last in np.searchsorted(times, track.gaps + np.array([1e-6, -1e-6])):
        path[first:last] = np.nan
    return path


def _fitted_start(
    track: Track, seen: Floats, dt: float, floats: bool, name: str | PathLike[str] | None
) -> float:
    path = track.resample(dt)[:, : seen.shape[1]]
    misfit = _misfits(seen, path, floats)
    best = int(misfit.argmin())
    # The best fit's valley reaches as far as the misfit stays low; any other low place is a rival.
    low = np.flatnonzero(misfit <= _RIVAL**2 * misfit[best] + 1e-12)
    if not np.isfinite(misfit[best]) or np.ptp(low) * dt > max(2.0, 3 * dt):
        raise BadInput(
            f"{name}: no one moment of the run fits its start; give that in seconds with "
            "--truth-start"
        )

    def mean_square(start: float) -> float:
        apart = seen - _at(track, np.arange(len(seen)) * dt - start, seen.shape[1])
        return float(np.nanmean((apart - np.nanmean(apart, axis=0) * floats) ** 2))

    return float(min((best - len(path) + 1 + np.linspace(-1, 1, 101)) * dt, key=mean_square))


def _misfits(seen: Floats, path: Floats, floats: bool) -> Floats:
    """The mean square distance for every lag at once, over the steps that both have."""
    from scipy.signal import correlate

    def lagged(a: Floats, b: Floats) -> Floats:
        return np.asarray(correlate(a, b, method="fft"))

    has_a, has_b = (np.isfinite(each[:, 0]).astype(float) for each in (seen, path))
    if not has_a.any():
        return np.array([np.inf])
    centre = np.nanmean(seen, axis=0)
    a = np.nan_to_num(seen - centre)
    b = np.nan_to_num(path - (np.nanmean(path, axis=0) if floats else centre))
    count = np.maximum(lagged(has_a, has_b).round(), 0.5)
    total = lagged((a * a).sum(axis=1), has_b) + lagged(has_a, (b * b).sum(axis=1))
    for ours, theirs in zip(a.T, b.T, strict=True):
        total -= 2 * lagged(ours, theirs)
        total -= (lagged(ours, has_b) - lagged(has_a, theirs)) ** 2 / count * floats
    enough = count >= _LEAST_OVERLAP * min(has_a.sum(), has_b.sum())
    return np.where(enough, np.maximum(total, 0) / count, np.inf)
