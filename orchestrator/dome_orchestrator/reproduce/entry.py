"""What an entry is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dome_orchestrator.missions import load_job
from dome_orchestrator.report.page import Block
from dome_orchestrator.scenario.files import CONFIGS
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.studies.runner import run_jobs
from dome_orchestrator.studies.workers import Workers


class Check(NamedTuple):
    """One of the paper's numbers or claims, beside ours. None stands for one that it lacks."""

    quantity: str
    paper: float | str | None
    ours: float | str | None


@dataclass(frozen=True)
class Finding:
    verdict: str
    """A sentence or two, made from the results: how far they agree with the paper."""
    runs: int
    """For each point of the figure."""
    checks: Sequence[Check]
    blocks: Sequence[Block] = ()
    """Pictures, tables and notes for the page."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The numbers behind the pictures, as lists or arrays."""


@dataclass
class Setup:
    folder: Path
    workers: Workers
    quick: bool = False
    runs: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The user's changes to the scenario."""
    methods: Sequence[str | type[Any]] = ()
    """The user's methods, to stand beside the paper's where a figure compares methods."""
    progress: Callable[[int, int], None] | None = None
    kept: dict[str, Any] = field(default_factory=dict)
    """For results that several entries need, so that they are made once."""

    def seeds(self, paper: int, quick: int) -> range:
        """As many as the paper has, unless the user asked for a first look or for another count."""
        first = self.settings.get("seed", 1)
        return range(first, first + (self.runs or (quick if self.quick else paper)))

    def job(
        self, scenario: str, keys: Mapping[str, Any], fixed: Mapping[str, Any] | None = None
    ) -> Job:
        """The user's settings may change the ``fixed`` keys, but not the ``keys`` that vary."""
        # By its path, as a user's own file of that name must not stand in for the paper's.
        return load_job(
            CONFIGS / f"{scenario}.toml", None, {**(fixed or {}), **self.settings, **keys}
        )

    def run(
        self, jobs: Sequence[Job], seeds: Sequence[int], *, curves: bool = False
    ) -> list[list[Outcome]]:
        """By job and seed, on all cores."""
        return run_jobs(jobs, seeds, curves=curves, progress=self.progress, workers=self.workers)
