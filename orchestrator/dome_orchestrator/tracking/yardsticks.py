"""What ``alone`` and ``central`` would have made of a run's own sightings, open loop."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dome_agents.filtering.arrays import dot
from dome_agents.fusion.plus.yardsticks import AloneAndCentral
from dome_bus.settings.tracking import DRIFT
from dome_bus.wire.sighting_rows import from_row, sighting_columns
from dome_orchestrator.metrics.errors import scored_steps
from dome_orchestrator.metrics.means import figure, ratio
from dome_orchestrator.runs.parquet import concatenate
from dome_orchestrator.scenario.results import Recorded
from dome_orchestrator.tracking.scores import true_path

MOST_ROBOTS, MOST_STEPS = 32, 20_000
"""Beyond these it would keep a finished run's summary waiting."""
FIGURES = "alone_error", "alone_availability", "central_error"


def yardsticks(run: Recorded) -> dict[str, Any]:
    scenario, width = run.scenario, run.plan.dimensions
    robots, horizon, truth = scenario.swarm.robots, scenario.horizon, true_path(run)
    is_scored = scored_steps(np.isfinite(truth[:, 0]), horizon)
    fits = robots <= MOST_ROBOTS and run.steps <= MOST_STEPS and is_scored.any()
    if not fits or any(scenario.predictors.of_robot(n)[0] == DRIFT for n in range(robots)):
        return dict.fromkeys(FIGURES)
    parts = list(run.sighting_parts())
    rows = concatenate(parts) if parts else {"is_truth": np.ones(1)}
    if rows["is_truth"].all():
        return dict.fromkeys(FIGURES)

    is_present = np.zeros((run.steps, robots), bool)
    for part in run.telemetry_parts("received"):
        is_present[part["step"], part["robot"]] = True
    briefings = [run.plan.briefing(robot) for robot in range(robots)]
    both = AloneAndCentral(briefings)
    totals, scored, predicted = np.zeros((3, 2, robots))
    ahead, (exists, has_existed) = np.zeros((2, width, robots)), np.zeros((2, 2, robots), bool)
    for step, given in enumerate(_by_step(rows, run.steps, robots, width)):
        if exists.any() or any(given) or not scenario.fusion.hold:
            newest, exists = both.step(step, given)
            ahead, has_existed = np.where(exists[:, None], newest, ahead), has_existed | exists
        counts = (has_existed if scenario.fusion.hold else exists) & is_present[step]
        predicted += counts
        if is_scored[step]:
            miss = ahead - truth[step + horizon][:, None]
            totals += np.where(counts, np.sqrt(dot(miss, miss)), 0.0)
            scored += counts
    alone, central = figure(ratio(totals.sum(axis=1), scored.sum(axis=1)))
    availability = float(predicted[0].sum() / is_present.size)
    return dict(zip(FIGURES, (alone, availability, central), strict=True))


def _by_step(
    rows: dict[str, Any], steps: int, robots: int, width: int
) -> Iterator[list[list[Any]]]:
    """For each robot, its sightings and its truth."""
    order = np.argsort(rows["step"], kind="stable")
    table = np.column_stack([rows[name] for name in ("robot", *sighting_columns(width))])[order]
    for part in np.split(table, np.searchsorted(table[:, 1], np.arange(1, steps))):
        given: list[list[Any]] = [[] for _ in range(robots)]
        for robot, *row in part.tolist():
            given[int(robot)].append(from_row(row, width))
        yield given
