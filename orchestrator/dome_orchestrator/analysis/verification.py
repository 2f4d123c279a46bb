"""Checks a plan by simulating it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.model import Model
from dome_orchestrator.analysis.planning import Goal
from dome_orchestrator.analysis.trials import laws_of, with_loss_rate
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.earlier import with_filter
from dome_orchestrator.scenario.files import with_settings
from dome_orchestrator.scenario.job import make_job
from dome_orchestrator.studies.runner import run_jobs
from dome_orchestrator.studies.workers import Workers

FIRST_SEED = 1_000_000
"""Far from the seeds that studies use, so that the check is on new worlds."""
MOST_SIMULATED = 12
MOST_TRIALS = 10_000


def simulator(
    model: Model, answer: Mapping[str, Any], trials: int, workers: Workers
) -> Callable[[int], Floats]:
    """For a team size, the response in each trial of the plan's scenario."""
    if model.scenario is None:
        raise BadInput("--verify needs a model of DOME's own runs, and this one is of a table.")
    if not 1 <= trials <= MOST_TRIALS:
        raise BadInput(f"--trials must be from 1 to {MOST_TRIALS}, and is {trials}.")
    settings = {
        key: int(value) if isinstance(value, float) and value.is_integer() else value
        for key, value in answer["inputs"].items()
        if value is not None
    }
    keys = model.scenario if "search.filter" in model.defaults else with_filter(model.scenario)
    scenario, response = with_settings(keys, settings), answer["response"]
    is_curve = response in laws_of(model.defaults).curves
    if is_curve:
        dt = settings.get("dt", model.defaults["dt"])
        scenario["steps"] = round(answer["within"] / dt) + 1

    seeds = range(FIRST_SEED, FIRST_SEED + trials)

    def simulate(robots: int) -> Floats:
        keys = with_settings(scenario, {answer["team"]: robots})
        job = make_job(keys, MISSIONS, "the model's scenario", stored=True)
        (outcomes,) = run_jobs([job], seeds, curves=is_curve, workers=workers)
        if is_curve:
            return np.array([outcome.curves[response][-1] for outcome in outcomes])
        figures = (outcome.figures for outcome in outcomes)
        values = [with_loss_rate(one, one.get("scored_steps", 0)).get(response) for one in figures]
        return np.array(values)

    return simulate


def verify(
    answer: Mapping[str, Any], goal: Goal, simulate: Callable[[int], Floats]
) -> dict[str, Any]:
    """Simulate the planned team, then others until the goal is met by one and missed by the next.

    ``simulate`` gives each trial's value for a team size. A team meets the goal if the median does.
    Teams that the plan left out as too small are not tried.
    """
    tried: dict[int, dict[str, Any]] = {}

    def meets(robots: int) -> bool:
        try:
            values = simulate(robots)
        except BadInput:
            if robots >= planned:
                raise
            return False  # too few for the scenario, as where a fault names a robot
        median = np.median(values)
        tried[robots] = {
            "robots": robots,
            "value": float(median),
            "met": bool(goal.met_by(np.array(median))),
            "trials": len(values),
            "trials_met": int(goal.met_by(values).sum()),
        }
        return bool(tried[robots]["met"])

    planned = robots = answer["predicted"]["robots"]
    least = answer.get("least", 1)
    missed, enough, stride = least - 1, None, 0.05
    while len(tried) < MOST_SIMULATED:
        if meets(robots):
            enough = robots
        else:
            missed = robots
        step, stride = max(1, round(stride * robots)), 2 * stride
        if enough is None:
            if robots >= answer["most"]:
                break
            robots = min(robots + step, answer["most"])
        elif enough - missed <= max(1, round(0.02 * enough)):
            break
        else:
            robots = (enough + missed) // 2 if missed >= least else max(least, robots - step)
    if answer["robots"] is None or enough is None:
        agrees = answer["robots"] == enough
    else:
        agrees = abs(planned - enough) <= max(1, 0.1 * enough)
    return {
        **tried[planned],
        "fewest": enough,
        "agrees": agrees,
        "teams": [tried[robots] for robots in sorted(tried)],
    }
