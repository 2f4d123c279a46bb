"""Tracking's quick path: many robots and runs as one stack of arrays."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dome_orchestrator.engines.quick import QuickPaths
from dome_orchestrator.engines.stacked.predictors import has_plain_predictor
from dome_orchestrator.engines.stacked.stack import (
    can_share_world,
    can_stack,
    score_stacked,
    sees_alike,
    stack_size,
)
from dome_orchestrator.engines.stacked.telemetry import record_stacked
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.tracking.calibrated import with_calibrated_sightings

_STACK_FROM = 16
"""Robots. For fewer, plain floats beat NumPy's cost for each call."""


class Stacking(QuickPaths):
    def record_fast(self, job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> bool:
        if job.scenario.swarm.robots < _STACK_FROM or job.plugins:
            return False
        if not (can_stack(job) and sees_alike(job)):
            return False
        record_stacked(job, writer, on_step)
        return True

    def run_fast(self, jobs: Sequence[Job], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        if all(can_stack(job) and job.scenario.expect.min_distance is None for job in jobs):
            return score_stacked(jobs, seeds)
        return None

    def simplified(self, job: Job) -> Job:
        return replace(job, plan=with_calibrated_sightings(job.plan))

    def seconds(self, jobs: Sequence[Job], seeds: int) -> float:
        if not all(map(can_stack, jobs)):
            return super().seconds(jobs, seeds)
        scenario = jobs[0].scenario
        lanes = scenario.swarm.robots * seeds
        inputs = 1e-5 * lanes if has_plain_predictor(jobs[0]) else 0
        return scenario.steps * (inputs + (len(jobs) + 1) * (1e-4 + 1e-7 * lanes))

    def seeds_at_once(self, jobs: Sequence[Job]) -> int | None:
        return stack_size(jobs[0]) if all(map(can_stack, jobs)) else None

    def world_of(self, job: Job) -> object:
        """Equal for jobs that differ only in their fusion."""
        if not can_share_world(job):
            return object()
        keys = [v for name, v in vars(job.scenario).items() if name not in ("fusion", "seed")]
        return repr(keys), job.plan.scale, id(job.plan.track), _classes_besides_the_rule(job)


def _classes_besides_the_rule(job: Job) -> frozenset[type]:
    """Two classes from a notebook may have one name."""
    return frozenset(c for name, c in job.plugins.items() if name != job.scenario.fusion.method)
