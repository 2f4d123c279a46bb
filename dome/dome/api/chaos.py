from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from dome.console import Progress
from dome_orchestrator.missions import load_job
from dome_orchestrator.scenario.files import Settings, Source, with_recording
from dome_orchestrator.studies.chaos.hunt import hunt


def chaos(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    recording: str | PathLike[str] | None = None,
    set: Settings = None,
    tries: int = 100,
    seed: int = 1,
    kinds: Sequence[str] | None = None,
    truth_every: Sequence[int] | None = None,
    out: str | PathLike[str] | None = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Try random fault schedules against the scenario's expectations.

    If any fails, ``result["faults"]`` is the worst one, shrunk, and ``result["scenario"]`` is a
    file that runs it. ``seed`` decides the schedules; the scenario's own seed decides the world.
    ``truth_every`` gives the steps between truths to try; left out, its own and rarer ones.
    """
    job, folder = (
        load_job(scenario, track, with_recording(set, recording)),
        None if out is None else Path(out),
    )
    return hunt(
        job, tries, seed, kinds, truth_every, folder, progress or (lambda done, total: None)
    )
