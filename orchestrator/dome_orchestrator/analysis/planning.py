"""The smallest team that meets a goal."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.forecast import (
    ask,
    departures,
    doubts,
    forecast,
    full_name,
    times_for,
)
from dome_orchestrator.analysis.model import Model
from dome_orchestrator.analysis.trials import TEAM
from dome_orchestrator.missions import MISSIONS

LARGEST_TEAM = 100_000


@dataclass(frozen=True)
class Goal:
    response: str
    below: bool
    limit: float
    or_equal: bool = False

    @classmethod
    def parse(cls, text: str) -> Goal:
        found = re.fullmatch(r"\s*(\S.*?)\s*([<>]=?)\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*", text)
        try:
            if found and math.isfinite(float(found[3])):
                return cls(found[1], "<" in found[2], float(found[3]), "=" in found[2])
        except ValueError:
            pass
        raise BadInput(
            f'{text!r} is not a goal. Write one like "ospa<2", in quotes and without a unit.'
        )

    def met_by(self, values: Floats) -> NDArray[np.bool_]:
        beyond = values < self.limit if self.below else values > self.limit
        return np.asarray(beyond | (self.or_equal & (values == self.limit)))

    def best(self, values: Floats) -> Floats:
        """The best value along the last axis."""
        return np.asarray(values.min(axis=-1) if self.below else values.max(axis=-1))

    def __str__(self) -> str:
        sign = ("<" if self.below else ">") + ("=" if self.or_equal else "")
        return f"{self.response} {sign} {self.limit:g}"


def plan(
    model: Model,
    goal: Goal,
    settings: Mapping[str, Any],
    within: float | None = None,
    most: int | None = None,
    team: str | None = None,
) -> dict[str, Any]:
    """Try every team size up to ``most``, by default the largest in the data."""
    inputs = list(dict.fromkeys(name for p in model.predictors for name in p.ranges))
    team = model.team if team is None else full_name(team, inputs)
    if team is None or team not in inputs:
        raise BadInput(f"Name the input that counts the robots with --team: {', '.join(inputs)}.")
    if any(full_name(name, inputs) == team for name in settings):
        raise BadInput(f"{team} is what the plan finds, so do not set it.")
    (question,) = ask(model, settings, goal.response, free=team)
    predictor = question.predictor
    least, greatest = predictor.ranges.get(team, (1, 1))
    if least == greatest:
        raise BadInput(f"{team} is the same in all the data. Sweep over it, and analyze again.")
    most = min(int(greatest), LARGEST_TEAM) if most is None else most
    if not 1 <= most <= LARGEST_TEAM:
        raise BadInput(f"--most must be from 1 to {LARGEST_TEAM}, and is {most}.")
    deadline = float(times_for(predictor, [] if within is None else [within])[-1])
    scenario = model.defaults | predictor.case | question.inputs
    mission = MISSIONS.get(str(scenario.get("mission")))  # A table's model has none.
    laws = mission.laws if mission and team == TEAM else None
    limit = laws.smallest_team(scenario) if laws and laws.smallest_team else None
    measured = min(math.ceil(least), most)
    smallest, notes = _smallest_team(*limit, measured, most) if limit else (1, [])
    notes += doubts(predictor)
    teams = np.arange(1.0, most + 1)
    found = forecast(predictor, {**question.inputs, team: teams}, np.array([deadline]))
    values = by_law = found.values[:, 0]
    if predictor.measured is not None:  # Where the law and the data disagree, the data win.
        values = np.clip(by_law, *predictor.measured.bounds(question.inputs, deadline, team, teams))
    elif "measured" not in predictor.model_fields_set:  # An older model, not a very large one.
        notes.append("This model holds no measurements. Analyze again, so that the plan uses them.")
    low, high = np.minimum(found.low[:, 0], values), np.maximum(found.high[:, 0], values)
    first = max(measured, smallest) - 1
    robots = _fewest(goal.met_by(values), first, smallest)
    tied = first + np.flatnonzero(values[first:] == goal.best(values[first:]))
    nearest = int(tied[np.argmax(by_law[tied] == goal.best(by_law[tied]))])
    shown = nearest if robots is None else robots - 1
    outside = departures(predictor, {**question.inputs, team: teams[shown]}, deadline)
    if robots is None and goal.met_by(low if goal.below else high)[shown]:
        notes.append("The goal lies inside the interval, so a team may yet meet it. Simulate it.")
    if limit and robots == least > 1:
        notes.append(f"The data have no team under {robots}. To learn if fewer do, sweep them.")
    if laws and laws.team_notes and robots:
        notes += laws.team_notes(scenario, robots)
    return {
        "goal": str(goal),
        "response": predictor.law.response.name,
        "within": deadline if predictor.duration else None,
        "team": team,
        "robots": robots,
        "safe_robots": _fewest(goal.met_by(high if goal.below else low), first, smallest),
        "least": smallest,
        "most": most,
        "predicted": {
            "robots": shown + 1,
            "value": float(values[shown]),
            "low": float(low[shown]),
            "high": float(high[shown]),
        },
        "inputs": question.inputs | predictor.case,
        "assumed": question.assumed,
        "extrapolated": bool(outside),
        "outside": outside,
        "notes": notes,
    }


def _smallest_team(whole: int, share: str, measured: int, most: int) -> tuple[int, list[str]]:
    """No law reaches below the data: smaller teams lose links, predictors and faulty robots."""
    if whole <= measured:
        return measured, []
    reason = f"{share} can round to no robot in a team of under {whole}"
    if whole > most:
        raise BadInput(f"{reason}, and this plan goes up to {most}. It needs larger teams.")
    return whole, [f"Smaller teams are left out, whatever they measured: {reason}."]


def _fewest(met: NDArray[np.bool_], first: int, smallest: int) -> int | None:
    """The first team that does, looking below the data only while every team on the way does."""
    if not met[first:].any():
        return None
    index = first + int(met[first:].argmax())
    while smallest <= index <= first and met[index - 1]:
        index -= 1
    return index + 1
