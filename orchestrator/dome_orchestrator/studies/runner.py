"""Runs jobs times seeds on all cores, and returns every outcome."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

from dome_orchestrator.engines.quick import quick_paths
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.studies.tasks import JOBS_IN_A_TASK, Task, failure_of
from dome_orchestrator.studies.workers import Workers


def run_jobs(
    jobs: Sequence[Job],
    seeds: Sequence[int],
    *,
    curves: int = 1,
    progress: Callable[[int, int], None] | None = None,
    workers: Workers | None = None,
) -> list[list[Outcome]]:
    """For each job and seed, on the batch engine. The first run that fails raises ``RunFailed``.

    Any jobs may be mixed. Curves keep one step in ``curves``; with 0 or False, none.
    Pass ``workers`` to keep the same processes over several calls.
    """
    distinct = list(dict.fromkeys(seeds))
    if not distinct:
        return [[] for _ in jobs]
    wholes = [
        Task([jobs[n] for n in numbers], numbers, distinct, curve_every=int(curves), strict=True)
        for numbers in _sharing_a_world(jobs)
    ]
    found: dict[tuple[int, int], Outcome] = {}
    with ExitStack() as stack:
        workers = workers or stack.enter_context(Workers())
        seconds = sum(whole.seconds for whole in wholes)
        shares = workers.shares(seconds)
        # A world is cut for several cores only as far as it is a large part of all the work.
        tasks = [
            task
            for whole in wholes
            for task in whole.cut(max(1, round(shares * whole.seconds / seconds)))
        ]
        tasks.sort(key=lambda task: -task.seconds)
        if progress:
            progress(0, len(jobs) * len(distinct))
        for task, results in workers.run(tasks, here=shares == 1 or len(tasks) == 1):
            for number, job, row in zip(task.numbers, task.jobs, results, strict=True):
                for seed, result in zip(task.seeds, row, strict=True):
                    if isinstance(result, str):
                        raise failure_of(job, seed, result)
                    found[number, seed] = result
            if progress:
                progress(len(found), len(jobs) * len(distinct))
    return [[found[number, seed] for seed in seeds] for number in range(len(jobs))]


def _sharing_a_world(jobs: Sequence[Job]) -> Iterator[list[int]]:
    """The numbers of each task's jobs. A world with too many for one is dealt out evenly."""
    worlds: dict[object, list[int]] = {}
    for number, job in enumerate(jobs):
        worlds.setdefault(quick_paths(job).world_of(job), []).append(number)
    for numbers in worlds.values():
        tasks = math.ceil(len(numbers) / JOBS_IN_A_TASK)
        yield from (numbers[start::tasks] for start in range(tasks))
