"""Predictions from a saved model, with intervals and with word of where they leave the data."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.band import CONFIDENCE, distance_outside
from dome_orchestrator.analysis.data import logs_of
from dome_orchestrator.analysis.model import Model, ResponseModel
from dome_orchestrator.analysis.units import formulas

MOST_CONSTANT_CHANGE = 0.03
"""How far a group that the data held constant may move, for rounding's sake."""
MOST_OVERSHOOT = 1.02
"""The factor by which a question may pass the data's edge and still count as inside."""


@dataclass(frozen=True)
class Question:
    """A configuration, put to one of a model's predictors."""

    predictor: ResponseModel
    inputs: dict[str, float]
    assumed: dict[str, Any]
    """What the question left unsaid, and the values taken."""


@dataclass(frozen=True)
class Forecast:
    """Arrays of configurations by times."""

    values: Floats
    low: Floats
    high: Floats


def full_name(name: str, known: Sequence[str], likely: Collection[str] = ()) -> str:
    """The key that a name stands for: ``targets`` will do for ``search.targets``."""
    matches = [key for key in known if key == name] or [
        key for key in known if name.casefold() in (key.casefold(), key.rpartition(".")[2])
    ]
    matches = [key for key in matches if key in likely] or matches
    if len(matches) > 1:
        raise BadInput(f"{name} could be {' or '.join(matches)}. Give the full name.")
    return matches[0] if matches else name


def ask(
    model: Model, settings: Mapping[str, Any], response: str | None = None, free: str | None = None
) -> list[Question]:
    """A question for each response of the case that the settings pick. ``free`` needs no value."""
    known = list(dict.fromkeys(key for p in model.predictors for key in (*p.ranges, *p.case)))
    given = {
        full_name(name, known): value.item() if isinstance(value, np.generic) else value
        for name, value in settings.items()
    }
    for name, value in given.items():
        if name in known:
            continue
        key = full_name(name, list(model.defaults))
        if key not in model.defaults:
            near = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean {near[0]}?" if near else f"It has: {', '.join(known)}."
            raise BadInput(f"The model has no input {name}. {hint}")
        if value != model.defaults[key]:
            raise BadInput(
                f"The model cannot tell what {key} does: it was {model.defaults[key]!r} in every "
                "run. Sweep over it, and analyze again."
            )
    responses = list(dict.fromkeys(p.law.response.name for p in model.predictors))
    if response is not None:
        response = full_name(response, responses)
        if response not in responses:
            raise BadInput(f"The model predicts {', '.join(responses)}, and not {response}.")
    predictors = [p for p in model.predictors if response in (None, p.law.response.name)]
    assumed: dict[str, Any] = {}
    for key in dict.fromkeys(key for p in predictors for key in p.case):
        value = given.get(key, model.defaults.get(key))
        matching = [p for p in predictors if p.case.get(key) == value]
        if not matching:
            choices = ", ".join(dict.fromkeys(str(p.case.get(key)) for p in predictors))
            raise BadInput(f"Set {key} to one of the model's cases: {choices}.")
        predictors = matching
        assumed |= {} if key in given else {key: value}
    return [_question(model, predictor, given, assumed, free) for predictor in predictors]


def _question(
    model: Model,
    predictor: ResponseModel,
    given: Mapping[str, Any],
    assumed: Mapping[str, Any],
    free: str | None,
) -> Question:
    inputs, assumed = {}, dict(assumed)
    for name, (least, most) in predictor.ranges.items():
        if name == free:
            continue
        value = given.get(name, least if least == most else model.defaults.get(name))
        if value is None or (name not in given and not least <= value <= most):
            raise BadInput(f"Give a value for {name}. The data have {least:g} to {most:g}.")
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise BadInput(f"{name} must be a number, in the data's own unit, and is {value!r}.")
        if not -1e100 < value < 1e100:
            raise BadInput(f"{name} must be a finite number, and is {value!r}.")
        if value < 0 and model.scenario is not None:
            raise BadInput(f"{name} cannot be negative, and is {value!r}.")
        if name not in given and least < most:
            assumed[name] = value
        inputs[name] = float(value)
    return Question(predictor, inputs, assumed)


def _logs(predictor: ResponseModel, inputs: Mapping[str, Any]) -> Floats:
    columns = {name: np.atleast_1d(value).astype(float) for name, value in inputs.items()}
    with np.errstate(all="ignore"):
        logs = logs_of(predictor.variables, columns)
    names = [variable.name for variable in predictor.variables]
    for name, column in zip(names, logs.T, strict=True):
        if not np.isfinite(column).all():
            raise BadInput(f"{name} must be positive, as the law raises it to a power.")
    frozen = predictor.frozen.reshape(-1, len(names))
    if np.abs((logs - predictor.law.centre) @ frozen.T).max(initial=0) > MOST_CONSTANT_CHANGE:
        raise BadInput(
            f"The data held {'; '.join(formulas(names, frozen))} constant, and this question "
            "changes that, so any answer would be arbitrary. Add data in which it varies."
        )
    return logs


def forecast(predictor: ResponseModel, inputs: Mapping[str, Any], times: Floats) -> Forecast:
    """Each input is a number, or an array with an entry for each configuration."""
    law, logs = predictor.law, _logs(predictor, inputs)
    owners, moments = np.repeat(np.arange(len(logs)), len(times)), np.tile(times, len(logs))
    values = law.predict(logs, owners, moments)
    outside = distance_outside(law, logs, predictor.least, predictor.most)[owners]
    if predictor.duration:
        outside += np.log(np.maximum(moments / predictor.duration, 1))
    half = predictor.band.half_widths(values, law.error_unit(logs)[owners], outside)
    return Forecast(
        *(law.response.clip(values + side * half).reshape(len(logs), -1) for side in (0, -1, 1))
    )


def departures(predictor: ResponseModel, inputs: Mapping[str, float], latest: float) -> list[str]:
    """Each way in which a question lies outside the data."""
    found = [
        f"{name} = {inputs[name]:g} is outside the data's {least:g} to {most:g}"
        for name, (least, most) in predictor.ranges.items()
        if not least - 1e-9 * abs(least) <= inputs[name] <= most + 1e-9 * abs(most)
    ]
    if not found and predictor.law.overshoot(_logs(predictor, inputs))[0] > MOST_OVERSHOOT:
        found.append("each input is in range, but the data have no such combination")
    if latest > predictor.duration * MOST_OVERSHOOT:
        found.append(f"time {latest:g} is past the data's end at {predictor.duration:g}")
    return found


def doubts(predictor: ResponseModel) -> list[str]:
    """A warning where the model did badly even inside its data."""
    r2 = predictor.findings.get("test_r2") or 0
    if predictor.findings.get("explained") and r2 >= 0.5:
        return []
    name = predictor.law.response.name
    return [f"The model of {name} is weak: its held-out R² was {r2:.2f}. It needs more data."]


def times_for(predictor: ResponseModel, times: Sequence[float]) -> Floats:
    response = predictor.law.response
    if response.time_unit is None:
        if times:
            raise BadInput(f"{response.name} is a single value in this model, so it takes no time.")
        return np.zeros(1)
    if not all(0 <= time < 1e100 for time in times):
        raise BadInput(f"Times must be finite and at least 0, and are {list(times)}.")
    return np.array(times, dtype=float) if times else np.linspace(0, predictor.duration, 11)


def predict(
    model: Model, settings: Mapping[str, Any], times: Sequence[float], response: str | None
) -> dict[str, Any]:
    questions = ask(model, settings, response)
    predictions, outside = {}, []
    for question in questions:
        predictor, described = question.predictor, question.predictor.law.response
        moments = times_for(predictor, times)
        found = forecast(predictor, question.inputs, moments)
        rows = {"value": found.values[0], "low": found.low[0], "high": found.high[0]}
        predictions[described.name] = {
            "unit": described.unit,
            **({"times": moments.tolist()} if described.time_unit is not None else {}),
            **{
                name: row.item() if described.time_unit is None else row.tolist()
                for name, row in rows.items()
            },
            "coverage": predictor.findings.get("interval", {}).get("coverage"),
        }
        outside += departures(predictor, question.inputs, float(moments.max()))
    return {
        "inputs": questions[0].inputs | questions[0].predictor.case,
        "assumed": questions[0].assumed,
        "confidence": CONFIDENCE,
        "predictions": predictions,
        "extrapolated": bool(outside),
        "outside": list(dict.fromkeys(outside)),
        "notes": [doubt for question in questions for doubt in doubts(question.predictor)],
    }
