"""A task is the work that one core takes at a time: some jobs that share a world, times seeds."""

import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from types import ModuleType

from dome_bus.errors import DomeError, RunFailed
from dome_bus.settings.scenario import Expect
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.engines.quick import quick_paths
from dome_orchestrator.files.disk import DiskError
from dome_orchestrator.runs.expectations import judge
from dome_orchestrator.runs.summary import why_nothing_to_show
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome

type Result = Outcome | str
"""How a run went, or why it failed."""

JOBS_IN_A_TASK = 12
"""More would save little, and take more memory."""
_TASK_SECONDS = 1.0
_NO_EXPECTATIONS = Expect()


@dataclass(frozen=True)
class Task:
    jobs: Sequence[Job]
    numbers: Sequence[int]
    """The caller's own number for each job."""
    seeds: Sequence[int]
    engine: str = "batch"
    curve_every: int = 1
    """Steps between the points of the curves that are kept. With 0, none are."""
    positions: Sequence[int] = ()
    """The caller's own number for each seed, if it needs one."""
    strict: bool = False
    """Whether the first run that fails raises ``RunFailed``."""

    @property
    def runs(self) -> int:
        return len(self.jobs) * len(self.seeds)

    @property
    def plugin_modules(self) -> list[ModuleType]:
        names = {found.__module__ for job in self.jobs for found in job.plugins.values()}
        return [sys.modules[name] for name in names if name in sys.modules]

    @property
    def seconds(self) -> float:
        """A rough guess. It decides only how work is dealt out."""
        job = self.jobs[0]
        steps, robots = job.scenario.steps, job.scenario.swarm.robots
        if self.engine == "processes":
            return self.runs * (1 + 2e-4 * steps * robots)
        return quick_paths(job).seconds(self.jobs, len(self.seeds))

    def halves(self) -> list[Task]:
        """By job first, as it is mostly a whole job that fails."""
        if len(self.jobs) > 1:
            return [
                replace(self, jobs=self.jobs[part], numbers=self.numbers[part])
                for part in _slices(len(self.jobs), 2)
            ]
        return list(self._by_seed(2))

    def cut(self, shares: int) -> Iterator[Task]:
        """Into pieces of a good size, whose number is a multiple of ``shares`` if it can be."""
        if self.engine == "batch" and (size := quick_paths(self.jobs[0]).seeds_at_once(self.jobs)):
            pieces = math.ceil(len(self.seeds) / size)
        else:
            pieces = math.ceil(self.seconds / _TASK_SECONDS)
        pieces = math.ceil(pieces / shares) * shares
        if len(self.seeds) < shares and len(self.jobs) > 1:
            for half in self.halves():
                yield from half.cut(math.ceil(shares / 2))
            return
        yield from self._by_seed(pieces)

    def _by_seed(self, pieces: int) -> Iterator[Task]:
        for part in _slices(len(self.seeds), pieces):
            yield replace(self, seeds=self.seeds[part], positions=self.positions[part])


def _slices(length: int, pieces: int) -> Iterator[slice]:
    pieces = min(pieces, length)
    return (slice(length * n // pieces, length * (n + 1) // pieces) for n in range(pieces))


def run_task(task: Task) -> list[list[Result]]:
    """For each job and seed. A run that fails gives its reason, and costs the others nothing."""
    try:
        outcomes = _outcomes(task)
    except DiskError:
        raise  # It is no fault of this run, and would fail all the others too.
    except Exception as error:
        if task.runs == 1:
            named = "" if isinstance(error, DomeError) else f"{type(error).__name__}: "
            if task.strict:
                raise failure_of(task.jobs[0], task.seeds[0], f"{named}{error}") from error
            return [[f"{named}{error}"]]
        first, second = map(run_task, task.halves())
        return first + second if len(task.jobs) > 1 else [first[0] + second[0]]
    return [
        [_trimmed(outcome, job, task.curve_every) for outcome in row]
        for job, row in zip(task.jobs, outcomes, strict=True)
    ]


def failure_of(job: Job, seed: int, reason: str) -> RunFailed:
    return RunFailed(f"{job.mission.method(job.scenario)}, seed {seed}: {reason}")


def _trimmed(outcome: Outcome, job: Job, every: int) -> Result:
    """Expectations are judged first, as some need whole curves."""
    if why := next(why_nothing_to_show(job.mission, job.plan, outcome), None):
        return why
    passed = True
    if job.scenario.expect != _NO_EXPECTATIONS:
        passed = all(verdict.met for verdict in judge(job.mission, job.plan, outcome))
    curves = {name: curve[::every] for name, curve in outcome.curves.items()} if every else {}
    return Outcome(outcome.figures | {"passed": passed}, curves)


def _outcomes(task: Task) -> list[list[Outcome]]:
    if task.engine == "batch":
        return run_seeds(task.jobs, task.seeds)
    return [[_on_processes(job.changed(seed=seed)) for seed in task.seeds] for job in task.jobs]


def _on_processes(job: Job) -> Outcome:
    from dome_orchestrator.engines.processes.swarm import Swarm

    with TemporaryDirectory(prefix="dome-") as folder:
        run = Swarm(replace(job, wants_yardsticks=False), folder).wait()
        if (status := run.record["status"]) != "finished":
            raise RunFailed(next(iter(run.record["failures"]), f"the run was {status}"))
        return run.outcome
