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

LARGEST_TEAM = 100_000


@dataclass(frozen=True)
class Goal:
    response: str
    below: bool
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Goal":
        found = re.fullmatch(r"\s*(\S.*?)\s*([<>])=?\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*", text)
        try:
            if found and math.isfinite(float(found[3])):
                return cls(found[1], found[2] == "<", float(found[3]))
        except ValueError:
            pass
        raise BadInput(
            f'{text!r} is not a goal. Write one like "ospa<2", in quotes and without a unit.'
        )

    def met_by(self, values: Floats) -> NDArray[np.bool_]:
        return values < self.limit if self.below else values > self.limit

    def best(self, values: Floats) -> Floats:
        """The best value along the last axis."""
        return np.asarray(values.min(axis=-1) if self.below else values.max(axis=-1))

    def __str__(self) -> str:
        return f"{self.response} {'<' if self.below else '>'} {self.limit:g}"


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
    teams = np.arange(1.0, most + 1)
    found = forecast(predictor, {**question.inputs, team: teams}, np.array([deadline]))
    values, worst = found.values[:, 0], (found.high if goal.below else found.low)[:, 0]
    first = min(math.ceil(least), most) - 1
    robots = _fewest(goal.met_by(values), first)
    nearest = first + int(np.argmax(values[first:] == goal.best(values[first:])))
    shown = nearest if robots is None else robots - 1
    outside = departures(predictor, {**question.inputs, team: teams[shown]}, deadline)
    notes = doubts(predictor)
    if robots is None and goal.met_by(found.low if goal.below else found.high)[shown, 0]:
        notes.append("The goal lies inside the interval, so a team may yet meet it. Simulate it.")
    return {
        "goal": str(goal),
        "response": predictor.law.response.name,
        "within": deadline if predictor.duration else None,
        "team": team,
        "robots": robots,
        "safe_robots": _fewest(goal.met_by(worst), first),
        "most": most,
        "predicted": {
            "robots": shown + 1,
            "value": float(values[shown]),
            "low": float(found.low[shown, 0]),
            "high": float(found.high[shown, 0]),
        },
        "inputs": question.inputs | predictor.case,
        "assumed": question.assumed,
        "extrapolated": bool(outside),
        "outside": outside,
        "notes": notes,
    }


def _fewest(met: NDArray[np.bool_], first: int) -> int | None:
    """The first team that does, looking below the data only while every team on the way does."""
    if not met[first:].any():
        return None
    index = first + int(met[first:].argmax())
    while 0 < index <= first and met[index - 1]:
        index -= 1
    return index + 1
