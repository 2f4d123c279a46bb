"""The batch engine: runs in this process, with no sockets, by the quickest path that fits."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dome_bus.errors import RunFailed
from dome_orchestrator.engines.one_by_one import OneByOne
from dome_orchestrator.engines.quick import quick_paths
from dome_orchestrator.engines.rerun import Rerun, difference_from_live
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.logs import log_to_file
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome

log = logging.getLogger("dome.batch")


def run_batch(job: Job, folder: Path, on_step: Callable[[int], None] = lambda step: None) -> Run:
    """One run with its folder. ``on_step`` is told how far it has come, now and then."""
    job = job.changed(clock="lockstep")
    scenario, writer = job.scenario, RunWriter(job, folder, "batch")
    try:
        with log_to_file(log, folder / "logs" / "batch.log", "batch"):
            log.info("%d robots, %d steps", scenario.swarm.robots, scenario.steps)
            if job.reruns:
                Rerun(job, job.reruns, writer).run()
            elif not quick_paths(job).record_fast(job, writer, on_step):
                OneByOne(job, writer).run(on_step)
    except BaseException:
        writer.close(interrupted=True)
        raise
    return writer.close()


def run_seeds(jobs: Sequence[Job], seeds: Sequence[int]) -> list[list[Outcome]]:
    """For each job and seed, on one core, leaving no folder. Grouping never changes a result.

    The jobs must differ only in their method and its settings: they may share one world.
    """
    jobs = [job.changed(clock="lockstep") for job in jobs]
    if outcomes := quick_paths(jobs[0]).run_fast(jobs, seeds):
        return outcomes
    if len(jobs) > 1:
        return [run_seeds([job], seeds)[0] for job in jobs]
    if len(seeds) > 1:
        return [[run_seeds(jobs, [seed])[0][0] for seed in seeds]]
    job = quick_paths(jobs[0]).simplified(jobs[0].changed(seed=seeds[0]))
    return [[_run_in_temporary_folder(job)]]


def _run_in_temporary_folder(job: Job) -> Outcome:
    with TemporaryDirectory(prefix="dome-") as folder:
        (Path(folder) / "logs").mkdir()
        run = run_batch(replace(job, wants_yardsticks=False), Path(folder))
        if run.record["failures"]:
            raise RunFailed(run.record["failures"][0])
        if job.reruns:
            difference = difference_from_live(job, job.reruns, run)
            return replace(run.outcome, figures=run.outcome.figures | difference)
        return run.outcome
