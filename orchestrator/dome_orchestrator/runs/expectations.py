"""Holds a run against its ``[expect]`` table. A miss says when and where."""

from typing import NamedTuple

import numpy as np

from dome_broker.plan import Plan
from dome_orchestrator.scenario.mission import Measured, Mission
from dome_orchestrator.scenario.results import Outcome


class Verdict(NamedTuple):
    key: str
    limit: float
    value: float | None
    met: bool
    detail: str


def judge(mission: Mission, plan: Plan, outcome: Outcome) -> list[Verdict]:
    measured = mission.measure(plan, outcome) | _in_any_mission(outcome, plan.scenario.dt)
    verdicts = []
    for key, limit in vars(plan.scenario.expect).items():
        if limit is None or not key.startswith(("max_", "min_")):
            continue
        value, detail = measured.get(key, (None, ""))
        if value is None:
            verdicts.append(Verdict(key, limit, None, False, f"it could not be measured{detail}"))
        else:
            met = value <= limit if key.startswith("max_") else value >= limit
            verdicts.append(Verdict(key, limit, value, met, f"it was {value:.4g}{detail}"))
    return verdicts


def _in_any_mission(outcome: Outcome, dt: float) -> Measured:
    figures = outcome.figures
    lacking = outcome.when_worst("availability", np.nanargmin, dt)
    if (robot := figures.get("least_available_robot")) is not None:
        lacking += f" and on robot {robot}"
    closest = outcome.when_worst("closest", np.nanargmin, dt)
    if pair := figures.get("closest_robots"):
        closest += f", between robots {pair[0]} and {pair[1]}"
    return {
        "min_availability": (figures.get("availability"), lacking),
        "min_distance": (figures.get("least_distance"), closest),
    }
