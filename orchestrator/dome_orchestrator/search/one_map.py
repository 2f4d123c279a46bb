"""A whole search with perfect links. Every robot would hold the same map, so there is only one."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dome_agents.search.group import Group
from dome_agents.search.strategies import build_strategy
from dome_agents.telemetry import Row, whole_row
from dome_broker.worlds.search.sensors import Detectors
from dome_broker.worlds.search.targets import Targets
from dome_broker.worlds.search.world import closest, start_positions
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.search.scores import Scorer

if TYPE_CHECKING:
    from dome_orchestrator.runs.writer import RunWriter
    from dome_orchestrator.scenario.job import Job

_NUMBERS_IN_A_PART = 4_000_000


class Moment(NamedTuple):
    positions: Floats
    targets: Floats
    detections: Floats
    stops: Ints
    estimates: Floats


def has_perfect_links(scenario: Scenario) -> bool:
    all_hear_all = scenario.swarm.topology == "complete" and scenario.network.drop == 0
    return (all_hear_all or scenario.swarm.robots == 1) and not scenario.faults


def play(job: Job) -> Iterator[Moment]:
    scenario, search = job.scenario, job.scenario.search
    targets = Targets(search, scenario.seed, scenario.dt)
    sensors = Detectors(search, scenario.seed, scenario.swarm.robots)
    starts = start_positions(scenario)
    briefings = [job.plan.briefing(k, [*start, 0.0]) for k, start in enumerate(starts.tolist())]
    team = Group(search, scenario.dt, starts, build_strategy(briefings, job.plugins))
    for step in range(scenario.steps):
        team.move()
        positions, truth = team.positions, targets.at(step)
        detections, stops = sensors.scan(step, positions, truth)
        estimates = team.observe(positions, detections, stops)
        team.plan(step, positions)
        yield Moment(positions, truth, detections, stops, estimates)


def score_one_map(job: Job) -> Outcome:
    scorer = Scorer(job.scenario, job.scenario.steps)
    for step, (positions, targets, _, _, estimates) in enumerate(play(job)):
        scorer.add(step, scorer.ospa(estimates, targets), positions, len(positions))
    return scorer.outcome()


def record_one_map(job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> None:
    """Write the telemetry that processes would have sent."""
    robots, pending = job.scenario.swarm.robots, 0
    messages = {"sent": robots * (robots - 1), "dropped": {}}
    others = np.nonzero(~np.eye(robots, dtype=bool))[1].astype(np.int32)
    started = time.perf_counter()
    for step, now in enumerate(play(job)):
        if step == 0:  # Loading the kernels is no part of the run's speed.
            started = time.perf_counter()
        writer.add_step(np.arange(robots), _rows(step, now, others))
        writer.end_step({"closest": closest(now.positions)}, messages)
        pending += 2 * robots * (robots + len(now.estimates) + 5)
        if pending > _NUMBERS_IN_A_PART:
            writer.flush()
            pending = 0
        on_step(step)
    writer.record["seconds"] = time.perf_counter() - started


def _rows(step: int, now: Moment, others: NDArray[np.int32]) -> Row:
    from dome_orchestrator.runs.parquet import Ragged

    robots = len(now.positions)
    detections = Ragged(
        2 * np.diff(now.stops, prepend=0), now.detections[: now.stops[-1]].flatten()
    )
    estimates = Ragged(np.full(robots, now.estimates.size), np.tile(now.estimates.ravel(), robots))
    heard = Ragged(np.full(robots, robots - 1), others)
    ages = heard._replace(items=np.zeros_like(others))
    mission = Row((*now.positions.T, 1.0), (detections, estimates))
    return whole_row(mission, step, (robots - 1, 0, 0, 0), np.nan, heard, ages)
