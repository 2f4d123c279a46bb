"""A mission's ways to run quicker than robot by robot. The batch engine tries them first."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.mission import Mission
from dome_orchestrator.scenario.results import Outcome

if TYPE_CHECKING:
    from dome_orchestrator.runs.writer import RunWriter


class QuickPaths:
    """This class has none. Jobs that come together differ only in their method and its settings."""

    def record_fast(self, job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> bool:
        """Write one run and return True, if there is a quicker way."""
        return False

    def run_fast(self, jobs: Sequence[Job], seeds: Sequence[int]) -> list[list[Outcome]] | None:
        """For each job and seed, if there is a quicker way."""
        return None

    def simplified(self, job: Job) -> Job:
        """One that gives the same figures sooner, for when no run folder is kept."""
        return job

    def seconds(self, jobs: Sequence[Job], seeds: int) -> float:
        """A rough guess at the time for this many seeds of each job."""
        scenario = jobs[0].scenario
        return len(jobs) * seeds * 6e-5 * scenario.steps * scenario.swarm.robots

    def seeds_at_once(self, jobs: Sequence[Job]) -> int | None:
        """How many run best together, if they gain by it."""
        return None

    def world_of(self, job: Job) -> object:
        """Equal for jobs that can share their inputs, and so may come together."""
        return object()


class QuickMission(Mission):
    @abstractmethod
    def quick_paths(self) -> QuickPaths: ...


def quick_paths(job: Job) -> QuickPaths:
    if isinstance(job.mission, QuickMission) and not job.reruns:
        return job.mission.quick_paths()
    return QuickPaths()
