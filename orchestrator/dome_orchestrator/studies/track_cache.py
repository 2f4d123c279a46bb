"""Holds a study to the tracks and recordings that it began with, even if their files change."""

from pathlib import Path
from typing import Any

from dome_bus.errors import RunFailed
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.files import files_named, version_of
from dome_orchestrator.scenario.job import Job, make_job
from dome_orchestrator.scenario.world_data import WorldData

_MOST_KEPT = 100
"""A sampled ``dt`` gives every point a reading of its own, and not all fit in memory."""


class TrackCache:
    def __init__(self) -> None:
        self._recordings: dict[str, WorldData] = {}
        self._versions: dict[Path, object] = {}

    def make_job(self, keys: dict[str, Any], origin: str, folder: Path, **options: Any) -> Job:
        """From the track as it was first read. To read a changed file anew is an error."""
        reading = repr(
            [keys.get(name) for name in ("target", "recording", "dt", "mission", "field")]
        )
        if reading in self._recordings:
            return make_job(keys, MISSIONS, origin, folder, self._recordings[reading], **options)
        self._refuse_a_change(keys)
        job = make_job(keys, MISSIONS, origin, folder, **options)
        self._refuse_a_change(keys)
        if job.world and job.world.steps and len(self._recordings) < _MOST_KEPT:
            self._recordings[reading] = job.world
        return job

    def _refuse_a_change(self, keys: dict[str, Any]) -> None:
        for _, _, path in files_named(keys):
            version = version_of(path)
            if self._versions.setdefault(path, version) != version:
                raise RunFailed(
                    f"{path} changed while the study ran; put it back, and run the same command"
                )
