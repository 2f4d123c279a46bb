"""Holds a study to the tracks that it began with, whatever happens to their files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dome_bus.errors import RunFailed
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.files import TRACK_FILES
from dome_orchestrator.scenario.job import Job, Recording, make_job

_MOST_KEPT = 100
"""A sampled ``dt`` gives every point a reading of its own, and not all fit in memory."""


class TrackCache:
    def __init__(self) -> None:
        self._recordings: dict[str, Recording] = {}
        self._versions: dict[Path, object] = {}

    def make_job(self, keys: dict[str, Any], origin: str, folder: Path, **options: Any) -> Job:
        """From the track as it was first read. To read a changed file anew is an error."""
        reading = repr([keys.get(name) for name in ("target", "dt", "mission", "field")])
        if reading in self._recordings:
            return make_job(keys, MISSIONS, origin, folder, self._recordings[reading], **options)
        self._refuse_a_change(keys)
        job = make_job(keys, MISSIONS, origin, folder, **options)
        self._refuse_a_change(keys)
        if job.plan.track is not None and len(self._recordings) < _MOST_KEPT:
            self._recordings[reading] = Recording(job.plan.track, job.plan.scale, job.notes)
        return job

    def _refuse_a_change(self, keys: dict[str, Any]) -> None:
        for path in _track_files(keys):
            version = _version_of(path)
            if self._versions.setdefault(path, version) != version:
                raise RunFailed(
                    f"{path} changed while the study ran; put it back, and run the same command"
                )


def _track_files(keys: dict[str, Any]) -> Iterator[Path]:
    target = keys.get("target")
    for name in TRACK_FILES if isinstance(target, dict) else ():
        if isinstance(path := keys["target"].get(name), str | Path):
            yield Path(path)


def _version_of(path: Path) -> object:
    try:
        # A ROS 2 bag is a folder.
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return [(stat.st_size, stat.st_ctime_ns) for stat in map(Path.stat, files)]
    except (OSError, ValueError):
        return None
