"""A task is the work that one core takes at a time: some jobs that share a world, times seeds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from typing import TypeAlias

from dome_bus.errors import DomeError, RunFailed
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.engines.stacked import can_stack, stack_size
from dome_orchestrator.missions import Outcome
from dome_orchestrator.scenario.job import Job

Result: TypeAlias = Outcome | str
"""How a run went, or why it failed."""

_TASK_SECONDS = 1.0


@dataclass(frozen=True)
class Task:
    jobs: Sequence[Job]
    numbers: Sequence[int]
    """The caller's own number for each job."""
    seeds: Sequence[int]
    engine: str = "batch"
    curves: bool = True

    @property
    def runs(self) -> int:
        return len(self.jobs) * len(self.seeds)

    @property
    def seconds(self) -> float:
        """A rough guess. It decides only how work is dealt out."""
        job = self.jobs[0]
        steps, robots = job.scenario.steps, job.scenario.swarm.robots
        if self.engine == "processes":
            return self.runs * (1 + 2e-4 * steps * robots)
        if job.scenario.mission == "search":
            return self.runs * 2e-6 * steps * robots
        if all(map(can_stack, self.jobs)):
            return steps * (len(self.jobs) + 1) * (1e-4 + 1e-7 * robots * len(self.seeds))
        return self.runs * 6e-5 * steps * robots

    def halves(self) -> list["Task"]:
        """By job first, as it is mostly a whole job that fails."""
        if len(self.jobs) > 1:
            return [
                replace(self, jobs=self.jobs[part], numbers=self.numbers[part])
                for part in _slices(len(self.jobs), 2)
            ]
        return [replace(self, seeds=self.seeds[part]) for part in _slices(len(self.seeds), 2)]

    def cut(self, shares: int) -> Iterator["Task"]:
        """Into pieces of a good size, whose number is a multiple of ``shares`` if it can be."""
        if self.engine == "batch" and all(map(can_stack, self.jobs)):
            pieces = math.ceil(len(self.seeds) / stack_size(self.jobs[0]))
        else:
            pieces = math.ceil(self.seconds / _TASK_SECONDS)
        pieces = math.ceil(pieces / shares) * shares
        if len(self.seeds) < shares and len(self.jobs) > 1:
            for half in self.halves():
                yield from half.cut(math.ceil(shares / 2))
            return
        for part in _slices(len(self.seeds), pieces):
            yield replace(self, seeds=self.seeds[part])


def _slices(length: int, pieces: int) -> Iterator[slice]:
    pieces = min(pieces, length)
    return (slice(length * n // pieces, length * (n + 1) // pieces) for n in range(pieces))


def world_of(job: Job) -> object:
    """Equal for jobs that differ only in their fusion, and so can share their inputs."""
    track = job.plan.track
    return repr(replace(job.scenario, fusion=None, seed=0)), job.plan.scale, id(track)  # type: ignore[arg-type]


def run_task(task: Task) -> list[list[Result]]:
    """For each job and seed. A run that fails gives its reason, and costs the others nothing."""
    try:
        outcomes = _outcomes(task)
    except Exception as error:
        if task.runs == 1:
            named = "" if isinstance(error, DomeError) else f"{type(error).__name__}: "
            return [[f"{named}{error}"]]
        first, second = map(run_task, task.halves())
        return first + second if len(task.jobs) > 1 else [first[0] + second[0]]
    return [[o if task.curves else replace(o, curves={}) for o in row] for row in outcomes]


def _outcomes(task: Task) -> list[list[Outcome]]:
    if task.engine == "batch":
        return run_seeds(task.jobs, task.seeds)
    return [[_on_processes(job.changed(seed=seed)) for seed in task.seeds] for job in task.jobs]


def _on_processes(job: Job) -> Outcome:
    from dome_orchestrator.engines.processes import Swarm

    with TemporaryDirectory(prefix="dome-") as folder:
        run = Swarm(job, folder).wait()
        if run["status"] != "finished":
            raise RunFailed(next(iter(run["failures"]), f"the run was {run['status']}"))
        return run.outcome
