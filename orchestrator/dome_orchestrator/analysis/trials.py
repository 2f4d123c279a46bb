"""DOME's own runs as data sets. Scenario keys know their units, so this needs no set-up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.analysis import units
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.data import Dataset, Response, SourceData, Variable, gather
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.files import with_settings
from dome_orchestrator.scenario.mission import Laws
from dome_orchestrator.scenario.writing import declared_keys
from dome_orchestrator.studies.axes import is_number

TEAM = "swarm.robots"
MOST_CASES = 40
_NO_EFFECT = ("seed", "clock", "timeouts", "expect")
_ZERO_IS_NEVER = ("fusion.reset_every",)


@dataclass(frozen=True)
class Trial:
    settings: Mapping[str, Any]
    """By dotted key: at least those that differ between trials."""
    figures: Mapping[str, Any]
    times: Floats
    curves: Mapping[str, Floats]


@dataclass(frozen=True)
class Trials:
    trials: Sequence[Trial]
    scenario: dict[str, Any]
    """What the trials changed."""
    defaults: dict[str, Any]
    """Its every value, by dotted key."""
    notes: Sequence[str] = ()


def with_loss_rate(figures: Mapping[str, Any], scored_steps: float) -> Mapping[str, Any]:
    """Loss accumulates, so a law is sought for its rate: the mean loss in a step, from 0 to 1."""
    if figures.get("loss") is None:
        return figures
    return {"loss_rate": figures["loss"] / scored_steps, **figures}


def following_speed() -> dict[str, tuple[float, int]]:
    """The keys that follow the target's speed unless they are set."""
    return {
        key: item.metadata["scaled"] for key, item in declared_keys() if "scaled" in item.metadata
    }


def source_of(found: Trials, response: str | None) -> SourceData:
    trials, scenario, defaults = found.trials, found.scenario, found.defaults
    laws = laws_of(defaults)
    keys = dict.fromkeys(key for trial in trials for key in trial.settings)
    varied = [
        key
        for key in keys
        if key.partition(".")[0] not in _NO_EFFECT
        and (key != "steps" or _length_matters(response, trials[0], laws))
        and any(trial.settings.get(key) != trials[0].settings.get(key) for trial in trials)
    ]
    if "mission" in varied:
        raise BadInput("these runs mix searching and tracking. Analyze each mission on its own")
    fixed = {key: value for key, value in trials[0].settings.items() if key not in varied}
    fixed = {key: value for key, value in fixed.items() if defaults.get(key) != value}
    scenario, defaults = with_settings(scenario, fixed), defaults | fixed
    numeric = [key for key in varied if all(is_number(t.settings.get(key)) for t in trials)]
    if not numeric:
        raise BadInput("no numeric key differs between these runs, so there is no law to find")
    cases: dict[str, list[Trial]] = defaultdict(list)
    named = [key for key in varied if key not in numeric]
    for trial in trials:
        cases[repr([trial.settings.get(key) for key in named])].append(trial)
    if len(cases) > MOST_CASES:
        raise BadInput(
            f"{', '.join(named)} make {len(cases)} cases, each needing its own law, and the limit "
            f"is {MOST_CASES}. Pick some with --where KEY=VALUE"
        )
    figures = dict.fromkeys(k for t in trials for k, value in t.figures.items() if is_number(value))
    responses = list(trials[0].curves) or [name for name in laws.figures if name in figures]
    if response is not None or not responses:
        if response not in (choices := [*trials[0].curves, *figures]):
            raise BadInput(f"--response must be one that was measured: {', '.join(choices)}")
        responses = [str(response)]
    datasets, skipped = [], []
    for members in cases.values():
        case = {key: members[0].settings.get(key) for key in named}
        for name in responses:
            try:
                datasets.append((case, _dataset(members, numeric, defaults | case, name)))
            except BadInput as error:
                skipped.append(f"with {case}, {error}" if case else str(error))
    if not datasets:
        raise BadInput(skipped[0])
    notes = [*found.notes, *(f"Left out: {reason}." for reason in skipped)]
    following = [key for key in following_speed() if key not in defaults and key not in keys]
    if following and "target.speed" in numeric:
        notes.append(
            f"Left unset, these followed target.speed, so its effect includes theirs: "
            f"{', '.join(following)}."
        )
    return SourceData(datasets, notes, TEAM, scenario, defaults)


def laws_of(defaults: Mapping[str, Any]) -> Laws:
    return MISSIONS[defaults["mission"]].laws


def _length_matters(response: str | None, trial: Trial, laws: Laws) -> bool:
    responses = [response] if response else list(trial.curves) or laws.figures
    return any(name in laws.depend_on_length for name in responses)


def _dataset(
    trials: Sequence[Trial], keys: Sequence[str], defaults: Mapping[str, Any], name: str
) -> Dataset:
    inputs = {key: np.array([trial.settings[key] for trial in trials], dtype=float) for key in keys}
    if name in laws_of(defaults).curves:
        curves = [trial.curves[name] for trial in trials]
        rows = np.repeat(np.arange(len(trials)), [len(curve) for curve in curves])
        times = np.concatenate([trial.times for trial in trials])
        values = np.concatenate(curves).astype(float)
    else:
        values = np.array([trial.figures.get(name) for trial in trials], dtype=float)
        rows, times = np.arange(len(trials)), np.zeros(len(trials))
    known = np.isfinite(values)
    if not known.any():
        raise BadInput(f"{name} is undefined in every run")
    if not known.all():
        rows, times, values = rows[known], times[known], values[known]
    response = _response(name, inputs, defaults, values)
    return gather(_variables(inputs, defaults), response, inputs, rows, times, values)


def _response(
    name: str, inputs: Mapping[str, Floats], defaults: Mapping[str, Any], values: Floats
) -> Response:
    laws = laws_of(defaults)
    high = laws.upper_bounds.get(name)
    if isinstance(high, str):
        high = float(np.max(inputs.get(high, defaults[high])))
    in_metres = name.endswith(("ospa", "error", "distance"))
    return Response(
        name=name,
        unit="m" if in_metres else "",
        low=0.0 if values.min() >= 0 else None,
        high=high,
        time_unit="s" if name in laws.curves else None,
        scaled=in_metres and high is None,  # OSPA's length is its cutoff.
    )


def _variables(inputs: Mapping[str, Floats], defaults: Mapping[str, Any]) -> list[Variable]:
    """The keys that vary, and enough fixed ones to cancel their units."""
    declared: dict[str, Mapping[str, Any]] = {key: item.metadata for key, item in declared_keys()}
    laws = laws_of(defaults)

    def variable(key: str, name: str | None = None) -> Variable:
        name, about = name or key, declared.get(key, {})
        # Steps and robots are not of one kind, so only the paper's counts get its unit.
        unit = about.get("unit", "")
        unit = ("item" if key in laws.grid else "") if unit == "count" else unit
        if key not in inputs:
            return Variable(name=name, unit=unit, powers={}, factor=float(defaults[key]) or 1.0)
        values, plain = inputs[key], Variable(name=name, unit=unit, powers={key: 1})
        if about.get("le") == 1 and values.max() < 1:
            return plain.model_copy(update={"name": f"1 - {name}", "shift": 1.0, "factor": -1.0})
        if key in _ZERO_IS_NEVER:
            return plain.model_copy(update={"zero": float(defaults["steps"])})
        if values.min() > 0:
            return plain
        # Zero has no logarithm. Put it as far below the next value as that is from its double.
        gaps = values[values > values.min()] - values.min()
        shift = float(f"{np.quantile(gaps, 0.1, method='lower') if len(gaps) else 1:.2g}")
        shift -= float(values.min())
        return plain.model_copy(update={"name": f"{name} + {shift:g}", "shift": shift})

    def density(name: str, count: str, *areas: str) -> Variable:
        if count in inputs and inputs[count].min() == 0:
            raise BadInput(f"{count} is 0 in some runs, and a density of 0 has no logarithm")
        area = next(key for key in areas if key in inputs or defaults.get(key) is not None)
        powers = {key: power for key, power in ((count, 1.0), (area, -1.0)) if key in inputs}
        factor = (1 if count in inputs else defaults[count] or 1) / (
            1 if area in inputs else defaults[area]
        )
        return Variable(name=name, unit="item/m^2", powers=powers, factor=factor)

    found = [variable(key, key.partition(".")[2]) for key in laws.grid]
    found += [density(name, *keys) for name, keys in laws.densities.items()]
    if others := [key for key in inputs if key not in laws.grid]:
        in_densities = {key for keys in laws.densities.values() for key in keys}
        others = list(dict.fromkeys([*others, *laws.beyond_grid]))
        found += [variable(key) for key in others if key not in in_densities]
    needed = {base for one in found for base in units.dimension_of(one.unit)}
    for unit, key in laws.unit_keys.items():
        if not needed.intersection(units.dimension_of(unit)):
            continue
        if key not in inputs and key in defaults:
            found.append(variable(key))
        else:
            found.append(Variable(name=f"1 {unit}", unit=unit, powers={}))
    return found
