"""The search itself: try schedules, shrink the worst, confirm it on processes, write it down."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from dome_broker.faults import parse_fault
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Expect, Scenario
from dome_orchestrator.engines.processes.swarm import Swarm
from dome_orchestrator.files.disk import write_file
from dome_orchestrator.runs.expectations import judge
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies.chaos.schedules import (
    RECOVERY_TIME,
    FaultTables,
    random_blackout,
    random_schedule,
    truth_rate_of,
    truth_rates,
    usable_kinds,
)
from dome_orchestrator.studies.chaos.shrinking import shrink
from dome_orchestrator.studies.tasks import Result, Task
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


def _has_ended_fault(plan: Plan) -> bool:
    """Without one, there is no recovery to time."""
    return any(fault.span(plan.scenario.dt).stop < plan.scenario.steps for fault in plan.faults)


def _miss(job: Job, result: Result) -> Miss | None:
    if isinstance(result, str):
        return Miss(math.inf, result)
    misses = []
    for key, limit, value, met, detail in judge(job.mission, job.plan, result):
        if met or (key == "max_recovery_time" and not _has_ended_fault(job.plan)):
            continue
        low, high = sorted([limit, math.inf if value is None else value])
        misses.append(Miss(high / low if low else math.inf, f"{key} = {limit:g}: {detail}"))
    return max(misses, default=None)


def _results(jobs: Sequence[Job], workers: Workers) -> list[Result]:
    tasks = [Task([job], [number], [job.scenario.seed]) for number, job in enumerate(jobs)]
    done = workers.run(tasks, here=len(tasks) == 1)
    found = {task.numbers[0]: results[0][0] for task, results in done}
    return [found[number] for number in range(len(jobs))]


def _misses(trials: Sequence[tuple[Job, FaultTables]], workers: Workers) -> list[Miss | None]:
    jobs = [with_faults(job, schedule) for job, schedule in trials]
    return list(map(_miss, jobs, _results(jobs, workers), strict=True))


def _expectation_from(faultless: Outcome) -> Expect:
    for name in ("mean_error", "steady_ospa"):
        if faultless.figures.get(name):
            limit: dict[str, Any] = {
                f"max_{name}": float(f"{_ALLOWANCE * faultless.figures[name]:.3g}")
            }
            return Expect(**limit)
    raise BadInput("the scenario has no error to compare with; give it an [expect] table")


def _recovery_from(faultless: Outcome, expect: Expect) -> Expect:
    """No method keeps its error low in a blackout, so only its recovery is judged."""
    usual = _expectation_from(faultless).max_mean_error or 0.0
    limit = expect.max_recovery_time
    return Expect(
        max_recovery_time=RECOVERY_TIME if limit is None else limit,
        recovered_error=expect.recovered_error or max(usual, expect.max_mean_error or 0.0),
    )


class _Setting(NamedTuple):
    """The scenario at one rate of the truth, with what is expected of it."""

    job: Job
    faultless: Outcome

    def trial(self, kinds: Sequence[str], seed: int, number: int) -> tuple[Job, FaultTables]:
        scenario = self.job.scenario
        can_recover = self.job.mission.reads("expect.max_recovery_time")
        if can_recover and (blackout := random_blackout(scenario, kinds, seed, number)):
            return self.job.changed(
                expect=_recovery_from(self.faultless, scenario.expect)
            ), blackout
        return self.job, random_schedule(scenario, kinds, seed, number)


def _settings(
    job: Job, truth_every: Sequence[int] | None, workers: Workers
) -> tuple[dict[int, _Setting], list[str]]:
    """By the steps between truths, for those that pass without faults; and notes on the rest."""
    rates, truth = truth_rates(job, truth_every), job.scenario.truth
    jobs = [job.changed(clock="lockstep", truth=replace(truth, every=every)) for every in rates]
    settings, notes = {}, []
    for every, one, faultless in zip(rates, jobs, _results(jobs, workers), strict=True):
        if one.scenario.expect == Expect() and not isinstance(faultless, str):
            one = one.changed(expect=_expectation_from(faultless))
        miss = _miss(one, faultless)
        if miss is None and not isinstance(faultless, str):
            settings[every] = _Setting(one, faultless)
        elif miss and (truth_every or not settings):
            rate = f" with truth.every = {every}" if truth_every else ""
            raise BadInput(f"the scenario fails{rate} before any fault is added: {miss.text}")
        else:
            notes.append(f"truth.every = {every} was not tried, as it fails without any fault")
    return settings, notes


def hunt(
    job: Job,
    tries: int,
    seed: int,
    kinds: Sequence[str] | None,
    truth_every: Sequence[int] | None,
    out: Path | None,
    progress: Callable[[int, int], None],
) -> dict[str, Any]:
    if not 1 <= tries <= MOST_TRIES:
        raise BadInput(f"tries must be from 1 to {MOST_TRIES:,}")
    kinds = usable_kinds(job.scenario, kinds)
    by_kind = {kind: Counter(tried=0, failed=0) for kind in kinds}
    with Workers() as workers:
        settings, notes = _settings(job, truth_every, workers)
        by_rate = {every: Counter(tried=0, failed=0) for every in settings}
        worst: FaultTables = []
        job, severity = next(iter(settings.values())).job, 0.0
        size = min(max(tries // 10, 8), _IN_A_ROUND)
        for done in range(0, tries, size):
            progress(done, tries)
            trials = [
                settings[truth_rate_of(list(settings), number)].trial(kinds, seed, number)
                for number in range(done, min(done + size, tries))
            ]
            for (one, schedule), miss in zip(trials, _misses(trials, workers), strict=True):
                tallies = [by_kind[kind] for kind in {fault["kind"] for fault in schedule}]
                for tally in (*tallies, by_rate[one.scenario.truth.every]):
                    tally.update(tried=1, failed=int(miss is not None))
                if miss and miss.severity > severity:
                    job, worst, severity = one, schedule, miss.severity
        result: dict[str, Any] = {
            "tries": tries,
            "failed": sum(tally["failed"] for tally in by_rate.values()),
            "expect": _limits(job),
            "kinds": {kind: dict(tally) for kind, tally in by_kind.items()},
            "truth_rates": [
                {"every": every, "expect": _limits(settings[every].job), **tally}
                for every, tally in by_rate.items()
            ],
            "notes": notes,
            **dict.fromkeys(("faults", "truth_every", "miss", "confirmed", "scenario", "run")),
        }
        if not worst:
            return result
        smallest = shrink(worst, job.scenario, lambda less: any(_misses([(job, less)], workers)))
        [miss] = _misses([(job, smallest)], workers)
    assert miss
    found = with_faults(job, smallest)
    folder = claim_folder(out, f"chaos-{job.name}")
    path = folder / "failing.toml"
    write_file(path, tomli_w.dumps(_differences(found)))
    with Swarm(found, folder / "run") as swarm:
        run = swarm.wait()
    return result | {
        "faults": smallest,
        "truth_every": found.scenario.truth.every,
        "miss": miss.text,
        "confirmed": not run["passed"],
        "scenario": str(path),
        "run": str(run.folder),
    }


def _limits(job: Job) -> dict[str, float]:
    return dict(plain_keys(job.scenario)["expect"])


def _differences(job: Job) -> dict[str, Any]:
    """The keys that a file needs to give: those that differ from the defaults."""
    if job.plan.playback:  # A recording has defaults of its own.
        return plain_keys(job.scenario)
    keys, defaults = plain_keys(job.scenario), plain_keys(with_scale(Scenario(), job.plan.scale))
    for name, default in defaults.items():
        if isinstance(default, dict):
            keys[name] = {key: v for key, v in keys[name].items() if v != default.get(key)}
    return {k: v for k, v in keys.items() if k == "steps" or v not in ({}, defaults[k])}
