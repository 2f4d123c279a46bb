"""Which form of law the data support, by cross-validation over whole configurations."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.analysis import curves
from dome_orchestrator.analysis.arrays import Floats, Indices
from dome_orchestrator.analysis.data import Dataset
from dome_orchestrator.analysis.fitting import Fit, Problem
from dome_orchestrator.analysis.law import MOST_GROUPS, Form, Law, Link, monomials
from dome_orchestrator.analysis.space import Space, has_counts

FOLDS = 5
WORTHWHILE = 1.2
"""A further group must divide the error by this much, and by more where there are few data."""
DEGREES = {0: (0,), 1: (1, 2, 3, 4, 6, 8, 11), 2: (2, 3, 4, 6), 3: (2, 3, 4, 5), 4: (2, 3)}
MOST_CONFIGURATIONS = 1500
"""Searching and resampling use no more than this. The final fit uses all."""


@dataclass(frozen=True)
class ValidatedFit:
    problem: Problem
    fit: Fit
    held_out: list[Law]
    """For each fold, the law fitted without it."""
    errors: Floats
    """Each configuration's mean squared error when it was held out."""

    @property
    def form(self) -> Form:
        return self.problem.form

    @property
    def score(self) -> float:
        return float(self.errors.mean())

    def clearly_below(self, other: ValidatedFit) -> bool:
        """Whether the errors are smaller by more than chance, judged pair by pair.

        Their roots are compared, or one wild error would hide a gain on all the rest.
        """
        gains = np.sqrt(other.errors) - np.sqrt(self.errors)
        return bool(gains.mean() > 2.5 * gains.std() / np.sqrt(len(gains)))

    def beats(self, simpler: ValidatedFit) -> bool:
        exact = 1e-8 * self.problem.level**2
        margin = WORTHWHILE + 20 / len(self.errors)  # the best of many forms is partly lucky
        return simpler.score > margin * self.score + exact and self.clearly_below(simpler)


def folds_of(data: Dataset) -> Indices:
    return np.random.default_rng(0).permutation(len(data)) % FOLDS


def fit_afresh(problem: Problem, fewer: Floats | None = None) -> Fit:
    """The best of several starts. ``fewer`` are good directions for a law with one group less."""
    groups, rank = problem.form.groups, problem.space.rank
    likely = problem.likely_directions()
    starts = [likely[:groups]]
    if 0 < groups < rank:
        random = np.random.default_rng(0)
        kept = likely[: groups - 1] if fewer is None else fewer
        tries = min(rank - 1, 3) if problem.data.is_curves else 2 + rank
        for added in [likely[groups - 1], *random.normal(size=(tries, rank))]:
            starts.append(np.linalg.qr(np.vstack([kept, added]).T)[0].T)
        if len(kept) == 0:
            del starts[0]
    fits = []
    for bend in (-0.7, -0.3, 0.3, 0.7) if problem.form.paper else (0.0,):
        rough_fits = [problem.solve(problem.start(start, bend), steps=8) for start in starts]
        fits.append(problem.solve(problem.recentred(min(rough_fits, key=lambda fit: fit.cost))))
    return min(fits, key=lambda fit: fit.cost)


def cross_validate(problem: Problem, fit: Fit) -> ValidatedFit:
    data, folds = problem.data, folds_of(problem.data)
    bins, laws = data.bins, []
    predicted = np.empty_like(bins.values)
    for fold in range(FOLDS):
        held = folds == fold
        laws.append(problem.law(problem.solve(fit, 1.0 * ~held, steps=4), ~held))
        parameters = laws[-1].parameters(data.logs[held])[..., None]
        predicted[held] = curves.evaluate(problem.form.curve, parameters, bins.times[held])[0]
    predicted = data.response.clip(predicted)
    if problem.in_logs:
        # This factor makes the likelihoods of relative and of absolute errors comparable.
        errors = np.log(predicted / bins.values) * problem.level
    else:
        errors = predicted - bins.values
        errors *= problem.level / problem.error_unit if problem.form.relative else 1
    return ValidatedFit(
        problem, fit, laws, (bins.weights * np.clip(errors, -1e70, 1e70) ** 2).sum(1)
    )


def choose(
    data: Dataset, groups: int | None = None, curve: curves.Curve | None = None
) -> tuple[ValidatedFit, list[ValidatedFit]]:
    """The simplest form that none clearly beats, and the best for each number of groups."""
    data = data.at_most(MOST_CONFIGURATIONS)
    curve = curve or _best_curve(data)
    candidates: list[ValidatedFit] = []
    for pure_counts in (False, True) if has_counts(data) else (False,):
        space = Space.of(data, pure_counts)
        forms = [
            Form(curve=curve, groups=0, degree=0, pure_counts=pure_counts, link=link, relative=rel)
            for link, rel in _scales(data)
        ]
        candidates += _by_group_count(data, space, forms, groups)
    if not candidates:
        raise BadInput(
            f"the data allow no law with {groups} groups: that takes as many independent groups, "
            "and more configurations than the law has coefficients"
        )
    candidates.sort(key=lambda one: (one.form.groups, one.form.pure_counts))
    best = min(candidates, key=lambda one: one.score)
    return next(one for one in candidates if not best.beats(one)), candidates


def _by_group_count(
    data: Dataset, space: Space, forms: list[Form], only: int | None
) -> list[ValidatedFit]:
    """The best law for each number of groups, until a further group stops helping."""
    best: list[ValidatedFit] = []
    fewest = 1 if space.size is None and space.pace is None else 0
    for groups in range(fewest, min(space.rank, MOST_GROUPS if only is None else only) + 1):
        fewer = best[-1].fit.directions if best else None
        found = [
            candidate
            for form in forms
            for candidate in _by_degree(
                data, space, form.model_copy(update={"groups": groups}), fewer
            )
        ]
        if not found:
            break
        best.append(min(found, key=_penalised_score))
        forms = [best[-1].form] if groups > 1 else forms
        if only is None and groups > 1 and best[-1].score > 0.9 * best[-2].score:
            break
    return [one for one in best if only in (None, one.form.groups)]


def _penalised_score(candidate: ValidatedFit) -> float:
    """Each coefficient has to earn a little, and errors are absolute unless clearly relative."""
    share = len(candidate.fit.coefficients.T) / len(candidate.errors)
    return candidate.score * (1 + share / 2) * (2 if candidate.form.relative else 1)


def _by_degree(
    data: Dataset, space: Space, form: Form, fewer: Floats | None
) -> Iterator[ValidatedFit]:
    free = (form.groups + (space.size is not None)) * (space.rank - form.groups)
    affordable = [
        degree
        for degree in DEGREES[form.groups]
        if len(monomials(form.groups, degree)) + free <= 0.6 * len(data) or degree <= 1
    ]
    if not affordable:
        return

    def problem_of(degree: int) -> Problem:
        return Problem(data, space, form.model_copy(update={"degree": degree}))

    # Search with a cubic, which sees most shapes, and then walk the degree both ways.
    middle = max(index for index, degree in enumerate(affordable) if degree <= 3)
    problem = problem_of(affordable[middle])
    first = cross_validate(problem, fit_afresh(problem, fewer))
    yield first
    for degrees in (affordable[middle + 1 :], affordable[:middle][::-1]):
        last, stalls = first, 0
        for degree in degrees:
            problem = problem_of(degree)
            candidate = cross_validate(problem, problem.solve(problem.recentred(last.fit)))
            yield candidate
            stalls = 0 if candidate.score < 0.95 * last.score else stalls + 1
            # A symmetric law gains only from every other degree. Curves cost too much to wait.
            if stalls > (0 if data.is_curves else 1):
                break
            last = candidate


def _best_curve(data: Dataset) -> curves.Curve:
    if not data.is_curves:
        return "value"
    data = data.at_most(100)
    costs: dict[curves.Curve, float] = {}
    for curve in curves.CURVES:
        fitted = curves.evaluate(curve, curves.fit_each(curve, data)[..., None], data.bins.times)[0]
        errors = (fitted - data.bins.values) / (data.sizes[:, None] if _spans_decades(data) else 1)
        spare = max((data.bins.weights > 0).sum(axis=1).mean() - curves.PARAMETERS[curve], 1e-9)
        costs[curve] = float((data.bins.weights * errors**2).sum() / spare)
    costs["stretched"] = 1.2 * costs["stretched"] + 1e-8 * float((data.sizes**2).sum())
    return min(costs, key=costs.__getitem__)


def _spans_decades(data: Dataset) -> bool:
    return data.response.high is None and bool(data.sizes.max() > 30 * data.sizes.min())


def _scales(data: Dataset) -> list[tuple[Link, bool]]:
    """The links that suit the response's range, each with whether its errors are relative."""
    low, high = data.response.low, data.response.high
    positive = bool(data.values.min() > 0)
    if low is not None and high is not None:
        if low == 0 and positive and not data.is_curves:
            return [("logit", False), ("logit", True)]
        return [("logit", False)]
    if data.is_curves:
        wide = _spans_decades(data)
        return [("log" if wide and data.values.min() >= 0 else "plain", wide)]
    return [("log", False), ("log", True)] if positive else [("plain", False)]


def refit(candidate: ValidatedFit, data: Dataset) -> tuple[Problem, Fit]:
    """The candidate, fitted to data that include its own."""
    if data is candidate.problem.data:
        return candidate.problem, candidate.fit
    problem = Problem(data, Space.of(data, candidate.form.pure_counts), candidate.form)
    return problem, problem.solve(problem.resume(candidate.problem.law(candidate.fit)))


def fit_paper(data: Dataset, curve: curves.Curve) -> tuple[Problem, Fit] | None:
    """The paper's own model: counts have a unit, and the parameters are quartics in one group."""
    space = Space.of(data, pure_counts=False).without_scales()
    if space.rank == 0:
        return None
    problem = Problem(data, space, Form(curve=curve, groups=1, degree=4, paper=True))
    return problem, fit_afresh(problem)
