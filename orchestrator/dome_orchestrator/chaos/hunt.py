"""The search itself: try schedules, shrink the worst, confirm it on processes, write it down."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from dome_broker.faults import parse_fault
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Expect, Scenario
from dome_orchestrator.chaos.schedules import FaultTables, random_schedule, usable_kinds
from dome_orchestrator.chaos.shrinking import shrink
from dome_orchestrator.engines.processes import Swarm
from dome_orchestrator.files import write_file
from dome_orchestrator.metrics.expectations import judge
from dome_orchestrator.missions import Outcome
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.writing import plain_keys, to_toml
from dome_orchestrator.studies.tasks import Task
from dome_orchestrator.studies.workers import Workers

MOST_TRIES = 100_000
_ALLOWANCE = 3
"""Without an ``[expect]`` table, a schedule fails if it multiplies the error by this."""
_IN_A_ROUND = 200


class Miss(NamedTuple):
    severity: float
    """How many times its limit the worst figure is."""
    text: str


def with_faults(job: Job, schedule: FaultTables) -> Job:
    """The scenario's own faults stay."""
    plan = job.plan
    faults = (*plan.faults, *(parse_fault(t, plan.scenario, plan.scale, "fault") for t in schedule))
    job = job.changed(faults=tuple(fault.as_table() for fault in faults))
    return replace(job, plan=replace(job.plan, faults=faults))


def _miss(job: Job, result: Outcome | str) -> Miss | None:
    if isinstance(result, str):
        return Miss(math.inf, result)
    misses = []
    for key, limit, value, met, detail in judge(job.plan, result):
        if met or "no fault ended" in detail:
            continue
        low, high = sorted([limit, math.inf if value is None else value])
        misses.append(Miss(high / low if low else math.inf, f"{key} = {limit:g}: {detail}"))
    return max(misses, default=None)


class Hunt:
    def __init__(self, job: Job, workers: Workers) -> None:
        self.job, self._workers = job.changed(clock="lockstep"), workers
        [calm] = self._results([self.job])
        if self.job.scenario.expect == Expect() and not isinstance(calm, str):
            self.job = self.job.changed(expect=_expectation_from(calm))
        if miss := _miss(self.job, calm):
            raise BadInput(f"the scenario fails before any fault is added: {miss.text}")

    def _results(self, jobs: Sequence[Job]) -> list[Outcome | str]:
        tasks = [
            Task([job], [number], [job.scenario.seed], curve_every=1, strict=False)
            for number, job in enumerate(jobs)
        ]
        done = self._workers.run(tasks, here=len(tasks) == 1)
        found = {task.numbers[0]: results[0][0] for task, results in done}
        return [found[number] for number in range(len(jobs))]

    def misses(self, schedules: Sequence[FaultTables]) -> list[Miss | None]:
        jobs = [with_faults(self.job, schedule) for schedule in schedules]
        return list(map(_miss, jobs, self._results(jobs)))


def _expectation_from(calm: Outcome) -> Expect:
    for name in ("mean_error", "steady_ospa"):
        if calm.figures.get(name):
            limit: dict[str, Any] = {f"max_{name}": float(f"{_ALLOWANCE * calm.figures[name]:.3g}")}
            return Expect(**limit)
    raise BadInput("the scenario has no error to compare with; give it an [expect] table")


def hunt(
    job: Job,
    tries: int,
    seed: int,
    kinds: Sequence[str] | None,
    out: Path | None,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    if not 1 <= tries <= MOST_TRIES:
        raise BadInput(f"tries must be from 1 to {MOST_TRIES:,}")
    kinds = usable_kinds(job.scenario, kinds)
    tried, failed = dict.fromkeys(kinds, 0), dict.fromkeys(kinds, 0)
    worst: tuple[float, FaultTables] = 0.0, []
    failures = 0
    with Workers() as workers:
        search = Hunt(job, workers)
        schedules = (random_schedule(job.scenario, kinds, seed, n) for n in range(tries))
        size = min(max(tries // 10, 8), _IN_A_ROUND)
        for done in range(0, tries, size):
            progress(done, tries)
            some = list(itertools.islice(schedules, size))
            for schedule, miss in zip(some, search.misses(some), strict=True):
                failures += bool(miss)
                for kind in {fault["kind"] for fault in schedule}:
                    tried[kind] += 1
                    failed[kind] += bool(miss)
                if miss and miss.severity > worst[0]:
                    worst = miss.severity, schedule
        result: dict[str, Any] = {
            "tries": tries,
            "failed": failures,
            "expect": plain_keys(search.job.scenario)["expect"],
            "kinds": {kind: {"tried": tried[kind], "failed": failed[kind]} for kind in kinds},
            **dict.fromkeys(("faults", "miss", "confirmed", "scenario", "run")),
        }
        if not failures:
            return result
        smallest = shrink(worst[1], job.scenario, lambda faults: bool(search.misses([faults])[0]))
        [miss] = search.misses([smallest])
    assert miss
    found = with_faults(search.job, smallest)
    folder = claim_folder(out, f"chaos-{job.name}")
    path = folder / "failing.toml"
    write_file(path, to_toml(_differences(found)))
    with Swarm(found, folder / "run") as swarm:
        run = swarm.wait()
    return result | {
        "faults": smallest,
        "miss": miss.text,
        "confirmed": not run["passed"],
        "scenario": str(path),
        "run": str(run.folder),
    }


def _differences(job: Job) -> dict[str, Any]:
    """The keys that a file needs to give: those that differ from the defaults."""
    keys, defaults = plain_keys(job.scenario), plain_keys(with_scale(Scenario(), job.plan.scale))
    for name, default in defaults.items():
        if isinstance(default, dict):
            keys[name] = {key: v for key, v in keys[name].items() if v != default.get(key)}
    return {k: v for k, v in keys.items() if k == "steps" or v not in ({}, defaults[k])}
