"""A recording with its target chosen: who observes, what they are told, and the steps of a run."""

from functools import cached_property
from typing import Any

import numpy as np

from dome_broker.playback import Playback
from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.recording import RecordingSettings
from dome_bus.settings.sensors import BEARING, POSITION, RANGE
from dome_orchestrator.recordings import estimates
from dome_orchestrator.recordings.crossing import crossed
from dome_orchestrator.recordings.log import UNNAMED, Sightings, listed, sampled
from dome_orchestrator.recordings.recording import Recording
from dome_orchestrator.recordings.target import choose_target

MOST_ROBOT_STEPS = 10_000_000


class Chase:
    def __init__(self, recording: Recording, settings: RecordingSettings) -> None:
        self.recording, self._settings, log = recording, settings, recording.log
        self.target = choose_target(recording, settings.target)
        self.observers = [name for name in log.poses if name != self.target]
        """In the order of their numbers in a run."""
        seen = log.sightings.take(log.sightings.robot != self.target)
        self._seen = seen._replace(
            subject=np.where(seen.subject == UNNAMED, self.target, seen.subject)
        )
        self.sightings = self._seen.take(self._seen.subject == self.target)
        if not len(self.sightings.time):
            raise BadInput(f"{recording.path}: no other robot ever sees {self.target}")
        self.truth = self._true_path()
        """Rows of the time, x, y and z, or None."""

    @cached_property
    def speed(self) -> float:
        """S."""
        if given := self._settings.speed or self.recording.log.speed:
            return float(given)
        seen = self._followed.take(self._followed.subject == self.target)
        reach = np.median(np.nan_to_num(seen.polar[:, 0]))
        noise = max(self._jitter.get("noise", 0.0), self._jitter.get("angle_noise", 0.0) * reach)
        speed = estimates.speed_of(seen, noise)
        if speed is None:
            noise = estimates.jitter(self._crossings).get("noise", 0.0)
            speed = estimates.speed_of(self._crossings, noise)
        if speed is None:
            raise BadInput(
                f"{self.recording.path}: the sightings do not show how fast the target moves; "
                "give its usual speed in m/s as recording.speed"
            )
        return float(_rounded(speed))

    @cached_property
    def data_sheets(self) -> list[dict[str, Any]]:
        """For each observer, keys of ``[sensors]``."""
        followed, sheets = self._followed, []
        jitters = np.zeros((len(followed.time), 2))
        for name in self.observers:
            is_own = followed.robot == name
            own = followed.take(is_own)
            sheet = (
                self._jitter
                | estimates.jitter(own)
                | estimates.limits(own if is_own.any() else followed)
            )
            jitters[is_own] = sheet.get("noise", 0.0), sheet.get("angle_noise", 0.0)
            times = self.sightings.time[self.sightings.robot == name]
            extra = len(times) / len(np.unique(times)) - 1 if len(times) else 0.0
            sheet |= {} if "range" in sheet else self._reach_of_bearings()
            sheet["outliers"] = estimates.wild_share(own, self.speed)
            sheets.append(sheet | {"false_sightings": min(round(extra, 1), 10.0)})
        growth, angle = estimates.disagreement(followed, jitters, self.speed)
        for sheet in sheets:
            sheet["noise_growth"] = growth
            if angle or "angle_noise" in sheet:
                sheet["angle_noise"] = min(max(angle, sheet.get("angle_noise", 0.0)), 0.5)
        return [{name: _rounded(value) for name, value in sheet.items()} for sheet in sheets]

    def on_steps(self, dt: float) -> tuple[Floats, Playback]:
        """The true path, and the robots."""
        recording, width = self.recording, self.recording.dimensions
        if recording.duration / dt * len(self.observers) > MOST_ROBOT_STEPS:
            raise BadInput(
                f"{recording.path}: {recording.duration:,.0f} s of {len(self.observers)} robots at "
                f"dt = {dt:g} s is over the limit of {MOST_ROBOT_STEPS:,} robot-steps. Look for a "
                "stray time or a wrong unit, or raise dt."
            )
        times: Any = np.arange(int(_first_step(recording.duration, dt)) + 1) * dt
        track = (
            np.full((len(times), 3), np.nan) if self.truth is None else sampled(self.truth, times)
        )
        poses = [sampled(recording.log.poses[name], times, True) for name in self.observers]
        known = recording.log.landmarks if self._settings.landmarks else {}
        marks = self._seen.take(np.isin(self._seen.subject, list(known)))
        places = np.reshape([known[name][:width] for name in marks.subject.tolist()], (-1, width))
        playback = Playback(
            np.stack(poses, axis=1)[:, :, [*range(width), 3]],
            self._rows(self.sightings, dt),
            np.column_stack([self._rows(marks, dt), places]),
        )
        return np.ascontiguousarray(track[:, :width]), playback

    def _rows(self, seen: Sightings, dt: float) -> Floats:
        width, kind, steps = self.recording.dimensions, seen.kind, _first_step(seen.time, dt)
        numbers = {name: number for number, name in enumerate(self.observers)}
        polar, variances = seen.polar[:, :width].copy(), seen.noise**2
        has_no_angle = (kind == POSITION) | (kind == RANGE)
        polar[has_no_angle, 1:] = variances[has_no_angle, 1] = np.nan
        variances[kind == BEARING, 0] = np.nan
        robots = [numbers[name] for name in seen.robot.tolist()]
        head = robots, steps, np.minimum(seen.time / dt, steps), steps * 0
        pose = seen.pose[:, [*range(width), 3]]
        return np.column_stack([*head, seen.position[:, :width], polar, variances, pose])

    @cached_property
    def _followed(self) -> Sightings:
        """Of the target and of the robots, so that no estimate rests on a landmark."""
        seen = self._seen
        return estimates.one_a_scan(
            seen.take(np.isin(seen.subject, [self.target, *self.observers]))
        )

    @cached_property
    def _jitter(self) -> dict[str, float]:
        return estimates.jitter(self._followed)

    @cached_property
    def _crossings(self) -> Sightings:
        seen = self._followed.take(self._followed.subject == self.target)
        gaps = np.diff(seen.time)
        usual = np.median(gaps[gaps > 0]) if (gaps > 0).any() else 0.0
        return crossed(seen, max(float(usual), 0.1))

    def _reach_of_bearings(self) -> dict[str, float]:
        """Bearings do not show it, but where they cross does, or else the robots' spread."""
        places = np.concatenate([self.recording.log.poses[n][:, 1:4] for n in self.observers])
        spread = float(np.linalg.norm(np.ptp(places, axis=0)))
        reach = (
            estimates.limits(self._crossings).get("range") if len(self._crossings.time) else None
        )
        return {"range": reach or spread} if reach or spread else {}

    def _true_path(self) -> Floats | None:
        log = self.recording.log
        for path in (
            log.paths.get(self.target),
            log.poses.get(self.target),
            log.paths.get(UNNAMED),
        ):
            if path is not None:
                return path[:, :4]
        if self.target == UNNAMED and len(log.paths) == 1:
            return next(iter(log.paths.values()))
        if log.paths:
            raise BadInput(
                f"{self.recording.path}: the true paths are of {listed(log.paths)}, and the "
                f"sightings of {self.target or 'an unnamed target'}; set recording.target"
            )
        return None


def _first_step(times: Any, dt: float) -> Any:
    """At or after each time. The slack is for rounding alone."""
    return np.ceil(times / dt - 1e-9) + 0.0


def _rounded(value: Any) -> Any:
    """To three digits, so that every machine derives the same scenario."""
    return float(f"{value:.3g}") if isinstance(value, float) else value
