"""One data set's analysis, from start to end."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from dome_bus.errors import BadInput
from dome_orchestrator.analysis import curves, selection, units
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.band import CONFIDENCE, Band
from dome_orchestrator.analysis.data import Dataset
from dome_orchestrator.analysis.exponents import (
    FoundExponents,
    bootstrap,
    find_exponents,
    never_varied,
    paper_forms,
)
from dome_orchestrator.analysis.fitting import Fit, Problem
from dome_orchestrator.analysis.law import MOST_GROUPS, Law
from dome_orchestrator.analysis.measured import Measured
from dome_orchestrator.analysis.model import PlotSample, ResponseModel
from dome_orchestrator.analysis.space import Space
from dome_orchestrator.analysis.validation import (
    calibrate,
    log_regression,
    noise_floor,
    scores,
    typical_factor,
)

LEAST_R2 = 0.2
"""A law that explains less than this of the differences between configurations is no finding."""


@dataclass(frozen=True)
class Options:
    seed: int = 0
    """Chooses the test set."""
    groups: int | None = None
    curve: curves.Curve | None = None
    extrapolate: str | None = None
    """The input whose large values are held out to test extrapolation."""
    shared_seeds: bool = False
    """Whether every configuration ran in the same few worlds, as in a sweep."""

    @classmethod
    def checked(cls, seed: int, groups: int | None, curve: Any) -> Options:
        if seed < 0:
            raise BadInput(f"--seed cannot be negative, and is {seed}.")
        if groups is not None and not 1 <= groups <= MOST_GROUPS:
            raise BadInput(f"--groups must be from 1 to {MOST_GROUPS}, and is {groups}.")
        if curve not in (None, *curves.CURVES):
            raise BadInput(f"--curve must be one of {', '.join(curves.CURVES)}, and is {curve}.")
        return cls(seed, groups, curve)


@dataclass(frozen=True)
class _Learned:
    """All that is learned from some data: the form, the law and its intervals."""

    chosen: selection.ValidatedFit
    candidates: list[selection.ValidatedFit]
    problem: Problem
    fit: Fit
    law: Law
    band: Band

    @classmethod
    def of(cls, data: Dataset, options: Options) -> _Learned:
        chosen, candidates = selection.choose(data, options.groups, options.curve)
        problem, fit = selection.refit(chosen, data)
        law = problem.law(fit).corrected(data, problem.space.axes)
        band = calibrate(chosen, law.correction is not None, options.shared_seeds)
        return cls(chosen, candidates, problem, fit, law, band)


def analyze(data: Dataset, options: Options, case: dict[str, Any] | None = None) -> ResponseModel:
    """Learn from 70% of the configurations and test on the rest, then learn from them all."""
    notes = _check_groups(data)
    if options.curve and not data.is_curves:
        raise BadInput(f"--curve is for curves over time, and {data.response.name} is one value")
    with threadpool_limits(1):  # these matrices are too small to gain from threads
        train, test = data.split(options.seed)
        on_train, final = _Learned.of(train, options), _Learned.of(data, options)
        trained, law, problem, fit = on_train.law, final.law, final.problem, final.fit
        interpolation = _compare(trained, train, test)
        coverage = float(np.mean(on_train.band.excess(trained, test) <= 1))
        extrapolation, band = _extrapolate(data, options, final.band)
        explains = _explains(final.chosen)
        found = find_exponents(problem, bootstrap(problem, fit), explains)
        paper = best_paper_fit(train) if data.is_curves else None
        in_paper = describe_paper_fit(*paper, test) if paper else None
    if options.shared_seeds:
        notes.append(
            "With one seed, the law and its intervals describe that one world. Use more."
            if noise_floor(data) is None
            else "Held-out runs share their seeds with the rest, so the error can fall below the "
            "noise floor. The intervals are wider, to cover new seeds."
        )
    if not explains:
        notes.append("The variables explain too little of the response for exponents to be found.")
    elif law.form.groups == problem.space.rank > 1:
        notes.append(
            f"The data do not collapse: all {law.form.groups} groups that vary are needed, so "
            "the exponents follow from the units alone."
        )
    elif law.form.groups > 1:
        notes.append(
            "Several groups are fixed only up to their span: products of their powers fit as well. "
            "Each is shown with exponent 1 on a variable that the others lack."
        )
    names = [variable.name for variable in data.variables]
    spreads = dict(zip(names, np.ptp(data.logs, axis=0), strict=True))
    constants = [name for name in names if spreads[name] == 0]
    if constants:
        notes.append(never_varied(constants))
    if len(problem.space.frozen):
        held = "; ".join(units.formulas(names, problem.space.frozen))
        notes.append(
            f"The data hold {held} constant, so any power of that fits equally well. Where only a "
            "sum of exponents is known, a formula puts it on the first variable."
        )
    findings = {
        "response": data.response.name,
        "unit": data.response.unit,
        "case": case or {},
        "variables": {variable.name: variable.unit for variable in data.variables},
        "constants": constants,
        "configurations": {"train": len(train), "test": len(test)},
        **law.form.model_dump(include={"curve", "degree", "pure_counts", "link", "relative"}),
        "basis": [dict(zip(names, row, strict=True)) for row in problem.space.basis.tolist()],
        "explained": explains,
        "groups": found.groups,
        "scales": found.scales,
        "unidentifiable": found.unidentifiable,
        "train_mse": scores(train, trained.at(train))["mse"],
        "test_mse": interpolation["mse"],
        "test_r2": interpolation["r2"],
        "noise_floor": noise_floor(test),
        "interpolation": interpolation,
        "extrapolation": extrapolation,
        "interval": {"nominal": CONFIDENCE, "coverage": coverage},
        "candidates": [
            {"groups": one.form.groups, "pure_counts": one.form.pure_counts, "error": one.score}
            for one in final.candidates
        ],
        "paper": in_paper,
        "notes": notes,
    }
    return ResponseModel(
        case=case or {},
        variables=list(data.variables),
        law=law,
        band=band,
        ranges={name: (float(one.min()), float(one.max())) for name, one in data.inputs.items()},
        least=data.logs.min(axis=0),
        most=data.logs.max(axis=0),
        frozen=problem.space.frozen,
        duration=float(data.times.max()),
        sample=_sample(data.at_most(500), law, found),
        findings=findings,
        measured=Measured.of(data),
    )


def _sample(data: Dataset, law: Law, found: FoundExponents) -> PlotSample:
    centred = data.logs - law.centre
    groups = centred @ (found.mixing @ law.groups).T

    def short(values: Floats) -> list[float]:
        return [float(f"{value:.5g}") for value in values]

    def mean(values: Floats) -> list[float]:
        return short(np.bincount(data.owners, values) / np.bincount(data.owners))

    return PlotSample(
        groups=[short(np.exp(np.clip(column, -300, 300))) for column in groups.T],
        measured=mean(data.values),
        fitted=mean(law.model_copy(update={"correction": None}).at(data)),
        sizes=short(np.exp(centred @ law.size - groups @ found.size_in_groups)),
    )


def _check_groups(data: Dataset) -> list[str]:
    """Refuse data with no group to fit, and say where the units do not add up."""
    space = Space.of(data, pure_counts=True)
    listed = ", ".join(f"{v.name} [{v.unit or 1}]" for v in data.variables)
    if len(space.basis) == 0 and space.size is None and space.pace is None:
        raise BadInput(
            f"no dimensionless group can be formed from {listed}: each has a dimension that the "
            "others cannot cancel. A variable is missing, or a unit is wrong"
        )
    if space.rank == 0 and space.size is None and space.pace is None:
        names = [variable.name for variable in data.variables]
        groups = units.formulas(names, space.basis)
        raise BadInput(
            f"every dimensionless group is constant in the data ({'; '.join(groups)}), so none can "
            f"explain {data.response.name}. Vary one, or check the units of {listed}"
        )
    response = data.response
    if response.scaled and response.high is None and space.size is None:
        dimension = units.dimension_of(response.unit)
        if set(dimension) - {units.ITEM}:
            return [
                f"No product of the variables has the unit of {response.label}, so the law holds "
                "only while whatever sets that scale stays the same."
            ]
    return []


def _compare(law: Law, train: Dataset, test: Dataset) -> dict[str, Any]:
    def judge(predicted: Floats) -> dict[str, Any]:
        return {**scores(test, predicted), "factor": typical_factor(test, predicted)}

    baseline = log_regression(train, test, law.form.relative)
    alone = law.model_copy(update={"correction": None})
    return {
        **judge(law.at(test)),
        "uncorrected": judge(alone.at(test)) if law.correction else None,
        "log_regression": judge(baseline),
    }


def split_by_size(data: Dataset, name: str) -> tuple[Dataset, Dataset] | None:
    """The configurations with small values of an input and those with large, about 60 to 40."""
    column = data.inputs[name]
    levels = np.unique(column)
    if len(levels) < 3:
        return None
    limit = np.clip(np.quantile(column, 0.6, method="lower"), levels[1], levels[-2])
    small, large = np.flatnonzero(column <= limit), np.flatnonzero(column > limit)
    return (data.take(small), data.take(large)) if len(small) >= 7 else None


def _extrapolate(data: Dataset, options: Options, band: Band) -> tuple[dict[str, Any] | None, Band]:
    """Do it all again on small teams alone, choosing the form too, and test on the large ones."""
    for name in [options.extrapolate] if options.extrapolate in data.inputs else data.inputs:
        if halves := split_by_size(data, name):
            break
    else:
        return None, band
    small, large = halves
    try:
        learned = _Learned.of(small, options)
    except BadInput:
        return None, band
    summary = {
        "input": name,
        "trained_up_to": float(small.inputs[name].max()),
        "tested_up_to": float(large.inputs[name].max()),
        **_compare(learned.law, small, large),
    }
    growth = learned.band.widened(learned.law, small, large).growth
    return summary, band.model_copy(update={"growth": growth})


def _explains(chosen: selection.ValidatedFit) -> bool:
    """Whether the law clearly beats the same prediction for every configuration."""
    problem = chosen.problem
    flat = Problem(
        problem.data,
        problem.space.without_scales(),
        chosen.form.model_copy(update={"groups": 0, "degree": 0}),
    )
    baseline = selection.cross_validate(flat, selection.fit_afresh(flat))
    return chosen.score < (1 - LEAST_R2) * baseline.score and chosen.clearly_below(baseline)


def describe_paper_fit(problem: Problem, fit: Fit, test: Dataset) -> dict[str, Any]:
    law = problem.law(fit)
    names = [variable.name for variable in problem.data.variables]
    return {
        "curve": law.form.curve,
        "train_mse": scores(problem.data, law.at(problem.data))["mse"],
        **{f"test_{name}": value for name, value in scores(test, law.at(test)).items()},
        "basis": [dict(zip(names, row, strict=True)) for row in problem.space.basis.tolist()],
        **paper_forms(problem, bootstrap(problem, fit)),
    }


def best_paper_fit(train: Dataset) -> tuple[Problem, Fit] | None:
    """The paper's model with whichever of its two curves fits the training data better."""
    train = train.at_most(selection.MOST_CONFIGURATIONS)
    fits = [selection.fit_paper(train, curve) for curve in ("exponential", "sigmoid")]
    return min(filter(None, fits), key=lambda found: found[1].cost, default=None)
