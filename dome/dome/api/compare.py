from os import PathLike
from pathlib import Path

from dome.console import Progress
from dome_bus.errors import BadInput
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.scenario.files import Settings, Source, with_recording
from dome_orchestrator.studies.base import Base
from dome_orchestrator.studies.compare import (
    Comparison,
    compare_jobs,
    jobs_to_compare,
    seeds_to_compare,
)
from dome_orchestrator.studies.field_compare import RecordedBase
from dome_orchestrator.studies.variants import Choices, Varied


def compare(
    scenario: Source = None,
    *,
    track: str | PathLike[str] | None = None,
    recording: str | PathLike[str] | None = None,
    set: Settings = None,
    methods: Choices = None,
    predictors: Choices = None,
    vary: Varied = None,
    runs: int | None = None,
    out: str | PathLike[str] | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    truth: str | PathLike[str] | None = None,
    truth_start: float | None = None,
) -> Comparison:
    """Run methods on the same seeds: ``comparison["methods"]``, ``comparison.values("loss")``.

    ``methods`` (fusion rules, or a search's strategies) and ``predictors`` are lists of names and
    classes, or dicts from a label to one of those or to dotted keys. ``vary`` gives any other key's
    values. All combinations run, and each method is held against the first in the same setting of
    ``vary``. ``out`` gets a page and figures. Unset, ``runs`` is 20, or 1 on a ``recording`` with
    nothing random in it.

    In place of a scenario, a field run's folder reruns them once on its recording.
    ``truth`` is then a better track to score against, which began at ``truth_start`` of the run.
    """
    base: Base
    if isinstance(scenario, str | PathLike) and Path(scenario, "run.json").exists():
        if track is not None or recording is not None:
            raise BadInput("a field run has its own target; to score against a track, use --truth")
        base, runs = RecordedBase.of(Run(scenario, MISSIONS), set, truth, truth_start), 1
    elif truth is not None or truth_start is not None:
        raise BadInput("--truth is for a field run's folder; a scenario follows --track")
    else:
        base = Base.read(scenario, track, with_recording(set, recording))
    jobs, settings = jobs_to_compare(base, methods, predictors, vary)
    seeds = seeds_to_compare(jobs, runs)
    folder = None if out is None else claim_folder(out, base.name)
    try:
        comparison = compare_jobs(jobs, settings, seeds, bool(folder), progress, workers)
        if isinstance(base, RecordedBase):
            comparison.summary |= base.about(comparison)
        if folder:
            from dome_orchestrator.studies.compare_page import save_comparison

            save_comparison(comparison, folder)
    finally:
        if folder:
            (folder / "logs").rmdir()  # It was only the claim.
    return comparison
