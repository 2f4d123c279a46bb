"""A search's quick path: with perfect links, one map stands for every robot's."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dome_orchestrator.engines.quick import QuickPaths
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.search.one_map import has_one_map, record_one_map, score_one_map

if TYPE_CHECKING:
    from dome_orchestrator.runs.writer import RunWriter


class OneMap(QuickPaths):
    def run_fast(self, jobs: Sequence[Job], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        scenario = jobs[0].scenario
        if (
            not all(has_one_map(job.plan) for job in jobs)
            or scenario.expect.min_distance is not None
        ):
            return None
        return [[score_one_map(job.changed(seed=seed)) for seed in seeds] for job in jobs]

    def record_fast(self, job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> bool:
        # One by one, a plug-in that fails or hangs takes only its own robot down.
        if job.plugins or not has_one_map(job.plan):
            return False
        record_one_map(job, writer, on_step)
        return True

    def seconds(self, jobs: Sequence[Job], seeds: int) -> float:
        scenario = jobs[0].scenario
        each = 5e-6 if has_one_map(jobs[0].plan) else 2e-4
        return len(jobs) * seeds * each * scenario.steps * scenario.swarm.robots
