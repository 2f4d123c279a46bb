"""Runs methods on the same seeds, and says how they differ."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.mission import Measures
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.studies import FORMAT_VERSION
from dome_orchestrator.studies.base import Base
from dome_orchestrator.studies.options import check_all_accepted
from dome_orchestrator.studies.runner import run_jobs
from dome_orchestrator.studies.statistics import CONFIDENCE, paired_difference, spread
from dome_orchestrator.studies.study import seeds_of
from dome_orchestrator.studies.variants import Choices, Varied, parse_varied, variants_of
from dome_orchestrator.studies.workers import Workers

USUAL_RUNS = 20
MAX_RUNS = 1_000_000
"""Of all methods together, as a comparison keeps its figures in memory."""
_CURVE_POINTS = 300
_CURVE_NUMBERS = 10_000_000


@dataclass
class Comparison:
    """``comparison["methods"]`` is short for ``comparison.summary["methods"]``."""

    jobs: dict[str, Job]
    settings: dict[str, list[str]]
    """The names of the jobs in each setting. The others are held against the first."""
    seeds: Sequence[int]
    outcomes: dict[str, list[Outcome]]
    curve_every: int
    seconds: float
    folder: Path | None = None

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __repr__(self) -> str:
        return f"Comparison of {'; '.join(self.jobs)} on {len(self.seeds)} seeds"

    @property
    def reference(self) -> str:
        """The first method, in the first setting."""
        return next(iter(self.jobs))

    @property
    def references(self) -> dict[str, str]:
        """For each method that has differences, the one whose figures are taken from its own."""
        return {name: first for first, *others in self.settings.values() for name in others}

    def unlike(self, figure: str, names: Collection[str]) -> list[str]:
        """The keys that give the figure another meaning in some of these jobs than in others."""
        jobs = [self.jobs[name] for name in names]
        first, *others = (job.mission.scale_of(figure, job.scenario) for job in jobs)
        keys = [key for key in first if any(other[key] != first[key] for other in others)]
        if not keys and figure == "loss" and len(set(map(self._scored_steps, names))) > 1:
            return ["scored_steps"]
        return keys

    def _scored_steps(self, name: str) -> float | None:
        """The track's gaps decide them, so every seed has the same."""
        return self.outcomes[name][0].figures.get("scored_steps")

    @property
    def measures(self) -> Measures:
        return self.jobs[self.reference].mission.measures

    @property
    def ranked(self) -> list[str]:
        """On a recording, the steps in which nobody sees would hide what the methods do."""
        is_recorded = self.jobs[self.reference].plan.playback is not None
        return self.measures.ranked + ["contact_error"] * is_recorded

    def values(self, figure: str) -> dict[str, Floats]:
        """By method: the figure for each seed, NaN where it is undefined."""
        if figure not in self.measures.figures:
            raise BadInput(f"no figure {figure}; choose from {', '.join(self.measures.figures)}")
        return {
            name: np.array([outcome.figures[figure] for outcome in outcomes], float)
            for name, outcomes in self.outcomes.items()
        }

    @cached_property
    def results(self) -> Any:
        """A PyArrow table with a row for each method and seed."""
        import pyarrow as pa

        columns: dict[str, Any] = {
            "method": [name for name in self.jobs for _ in self.seeds],
            "seed": [*self.seeds] * len(self.jobs),
        }
        for figure in self.measures.figures:
            values = np.concatenate([*self.values(figure).values()])
            columns[figure] = pa.array(values, from_pandas=True)
        return pa.table(columns)

    @cached_property
    def summary(self) -> dict[str, Any]:
        methods: dict[str, dict[str, Any]] = {
            name: {"median_loss": None, "mean_error": None} for name in self.jobs
        }
        differences: dict[str, dict[str, Any]] = {name: {} for name in self.references}
        for figure in self.measures.figures:
            values = self.values(figure)
            for name, entry in methods.items():
                entry |= spread(figure, values[name])
            for name, other in self.references.items() if figure in self.ranked else ():
                unlike = self.unlike(figure, [name, other])
                paired = (np.empty(0), np.empty(0)) if unlike else (values[name], values[other])
                found = paired_difference(*paired)
                differences[name][figure] = found | {"reference": other, "unlike": unlike}
        first = self.jobs[self.reference]
        work = sum(job.scenario.steps * job.scenario.swarm.robots for job in self.jobs.values())
        return {
            "format": FORMAT_VERSION,
            "mission": first.scenario.mission,
            "runs": len(self.seeds),
            "first_seed": self.seeds[0],
            "methods": methods,
            "reference": self.reference,
            "settings": self.settings,
            "confidence": CONFIDENCE,
            "differences": differences,
            "cooperation": self._cooperation(methods),
            "seconds": self.seconds,
            "robot_steps_per_second": work * len(self.seeds) / self.seconds,
            "notes": self._notes(),
            "folder": self.folder and str(self.folder),
        }

    def _cooperation(self, methods: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """Each method's mean error over that of the two yardsticks, where its setting has one."""
        found = {}
        for names in self.settings.values():
            mission = self.jobs[names[0]].mission
            errors = {name: methods[name]["mean_error"] for name in names}
            by_method = {mission.method(self.jobs[name].scenario): errors[name] for name in names}
            ends = {end: by_method.get(end) for end in mission.least_and_most or ()}
            for name, error in errors.items() if any(ends.values()) else ():
                found[name] = {
                    f"over_{end}": error / of if of and error is not None else None
                    for end, of in ends.items()
                }
        return found

    def _left_out(self) -> list[str]:
        """Why a comparison of all the methods that can run here lacks the others."""
        first = self.jobs[self.reference]
        by_reason: dict[str | None, list[str]] = {}
        for name in first.mission.built_in_methods():
            by_reason.setdefault(first.mission.why_not(first.scenario, name), []).append(name)
        if not set(by_reason.pop(None, ())) <= self.jobs.keys():
            return []
        return [f"left out {', '.join(names)}: {reason}" for reason, names in by_reason.items()]

    def _notes(self) -> list[str]:
        jobs = self.jobs.values()
        notes = [note for job in jobs for note in job.notes] + self._left_out()
        rows: dict[str, list[str]] = {}
        for name, job in self.jobs.items():
            steps, scored = job.scenario.steps, self._scored_steps(name)
            if scored is not None and scored < steps - job.scenario.horizon:
                note = f"only {scored:,} of {steps:,} steps ({scored / steps:.1%}) were scored"
                rows.setdefault(note, []).append(name)
        for note, names in rows.items():
            notes.append(note if len(names) == len(jobs) else f"{note} for {'; '.join(names)}")
        for figure in self.ranked:
            if unlike := self.unlike(figure, self.jobs):
                notes.append(f"{figure} is not compared across values of {', '.join(unlike)}")
        return list(dict.fromkeys(notes))


def jobs_to_compare(
    base: Base, methods: Choices, predictors: Choices, vary: Varied
) -> tuple[dict[str, Job], dict[str, list[str]]]:
    """The jobs by name, and the names in each setting.

    With nothing to vary, they are all the mission's built-in methods, the scenario's own first.
    """
    # Making the jobs explains a mission that is not known.
    mission = MISSIONS.get(str(base.keys.get("mission")), MISSIONS[Scenario.mission])
    table = mission.method_table
    asked: list[tuple[str, Choices]] = []
    choices = parse_varied(vary)
    if predictors is not None:
        if not mission.reads("predictors"):
            raise BadInput(
                f"a {mission.name} has no predictors; name its {mission.methods_are} with --methods"
            )
        asked.append(("predictors.model", predictors))
    if methods is None and not asked and not choices:
        scenario = base.job({}).scenario
        able = (name for name in mission.built_in_methods() if not mission.why_not(scenario, name))
        methods = list(dict.fromkeys([mission.method(scenario), *able]))
        if isinstance(given := base.keys.get(table, {}).get("method"), type):
            methods[0] = given
    if methods is not None:
        asked.insert(0, (f"{table}.method", methods))
    variants = variants_of([*asked, *choices], methods=[key for key, _ in asked])
    jobs = {name: base.job(variant.keys) for name, variant in variants.items()}
    varied = {key for variant in variants.values() for key in variant.keys}
    if not base.stored:
        check_all_accepted(base.keys, varied, jobs.values())
    settings: dict[str, list[str]] = {}
    for name, variant in variants.items():
        settings.setdefault(variant.setting, []).append(name)
    return jobs, settings


def seeds_to_compare(jobs: dict[str, Job], runs: int | None) -> Sequence[int]:
    if runs is None:
        runs = USUAL_RUNS if any(_has_draws(job.plan) for job in jobs.values()) else 1
    if not isinstance(runs, Integral) or not 1 <= runs <= MAX_RUNS // len(jobs):
        raise BadInput(f"runs should be a whole number from 1 to {MAX_RUNS // len(jobs):,}")
    return seeds_of(int(runs), next(iter(jobs.values())))


def _has_draws(plan: Plan) -> bool:
    """Whether the seed may matter. A recording's world has nothing random of its own."""
    scenario = plan.scenario
    is_wired_by_chance = scenario.network.drop or scenario.swarm.topology == "random"
    return bool(not plan.playback or plan.faults or is_wired_by_chance or scenario.truth.noise)


def compare_jobs(
    jobs: dict[str, Job],
    settings: dict[str, list[str]],
    seeds: Sequence[int],
    curves: bool = False,
    progress: Callable[[int, int], None] | None = None,
    workers: int | None = None,
) -> Comparison:
    points = max(1, min(_CURVE_POINTS, _CURVE_NUMBERS // (len(jobs) * len(seeds))))
    every = math.ceil(max(job.scenario.steps for job in jobs.values()) / points) if curves else 0
    started = time.perf_counter()
    with Workers(workers) as pool:
        outcomes = run_jobs([*jobs.values()], seeds, curves=every, progress=progress, workers=pool)
    seconds = time.perf_counter() - started
    by_name = dict(zip(jobs, outcomes, strict=True))
    return Comparison(jobs, settings, seeds, by_name, every, seconds)
