"""What the data say about the exponents, and what they cannot say.

A fit's raw exponents are arbitrary in three ways. Any power of a group that is constant in the
data can be multiplied in. A group's scale and sign are free, since the polynomial absorbs them.
And several groups can be mixed. Only what survives all three is reported. A variable that never
varied has whatever exponent cancels the others' units, which is no finding either.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dome_orchestrator.analysis.arrays import Floats, row_reduce
from dome_orchestrator.analysis.fitting import Fit, Problem
from dome_orchestrator.analysis.law import Law
from dome_orchestrator.analysis.selection import MOST_CONFIGURATIONS
from dome_orchestrator.analysis.space import principal_axes
from dome_orchestrator.analysis.units import formula

RESAMPLES = 100
TOLERANCE = 0.01
WIDEST = 1.5
"""An exponent is undetermined if its interval is wider than this, and than its own size."""


@dataclass(frozen=True)
class IdentifiableSums:
    """The sums of exponents that the design of the data can determine."""

    names: Sequence[str]
    labels: list[str]
    """A name, or for variables that move together a sum such as ``robots + robot_density``."""
    weights: Floats
    """Labels by names."""
    factors: list[str]
    """The variable that stands for each label in a formula."""
    varying: NDArray[np.bool_]
    """By label."""

    @classmethod
    def of(cls, names: Sequence[str], logs: Floats, frozen: Floats) -> IdentifiableSums:
        tied = np.linalg.norm(frozen, axis=0) > TOLERANCE
        rows = {index: np.eye(len(names))[index] for index in np.flatnonzero(~tied).tolist()}
        columns = logs[:, tied] - logs[:, tied].mean(axis=0)
        spreads, directions = principal_axes(columns)
        reduced, pivots = row_reduce(directions[: len(spreads)], TOLERANCE)
        for row, pivot in zip(reduced, pivots, strict=True):
            rows[np.flatnonzero(tied)[pivot]] = row @ np.eye(len(names))[tied]
        order = sorted(rows)
        weights = np.array([rows[index] for index in order]).reshape(len(order), len(names))
        labels, varying = [_sum(names, row) for row in weights], np.ptp(logs, axis=0)[order] > 0
        return cls(names, labels, weights, [names[i] for i in order], varying)

    def describe(self, samples: Floats, shown: bool = True) -> dict[str, Any]:
        """One product, from its exponents by label: the best fit's, then the resamples'."""
        best = samples[0]
        low, high = np.quantile(samples[1:], [0.025, 0.975], axis=0)
        low, high = np.minimum(low, best), np.maximum(high, best)
        narrow = shown & (high - low <= np.maximum(WIDEST, np.abs(best)))
        known = np.flatnonzero(narrow & self.varying)
        values = {self.labels[i]: round(float(best[i]), 4) + 0.0 for i in known}
        intervals = {
            self.labels[i]: [round(float(x[i]), 4) + 0.0 for x in (low, high)] for i in known
        }
        fractions = {label: simple_fraction(values[label], *intervals[label]) for label in values}
        factors = {self.factors[i]: self.labels[i] for i in np.flatnonzero(self.varying)}
        return {
            "exponents": {name: values.get(name) for name in self.names},
            "sums": {label: values[label] for label in values if label not in self.names},
            "intervals": intervals,
            "fractions": fractions,
            "formula": formula({name: values.get(label, "?") for name, label in factors.items()}),
        }


def _sum(names: Sequence[str], weights: Floats) -> str:
    parts = [
        ("- " if weight < 0 else "+ ") + f"{abs(round(weight, 2)):g} ".removeprefix("1 ") + name
        for name, weight in zip(names, weights, strict=True)
        if weight
    ]
    return " ".join(parts).removeprefix("+ ")


def simple_fraction(value: float, low: float, high: float) -> str:
    """The simplest fraction in the interval, down to quarters, or else the nearest of those."""
    near = [Fraction(round(value * below), below) for below in (1, 2, 3, 4)]
    inside = [fraction for fraction in near if low <= fraction <= high]
    return str(inside[0] if inside else min(near, key=lambda fraction: abs(fraction - value)))


def bootstrap(problem: Problem, fit: Fit) -> list[Law]:
    """The law, and then the law fitted again to configurations drawn with replacement."""
    law = problem.law(fit)
    if problem.form.groups == problem.space.rank:
        return [law, law]  # the groups span everything, so no exponent is fitted
    some = problem.data.at_most(MOST_CONFIGURATIONS)
    sample, size = Problem(some, problem.space, problem.form), len(some)
    sample.level, sample.rate = problem.level, problem.rate
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    steps = 3 if some.is_curves else 8
    return [law, *(problem.law(sample.solve(fit, 1.0 * counts, steps)) for counts in draws)]


def canonical(
    groups: Floats,
    varying: NDArray[np.bool_] | bool = True,
    preferred: NDArray[np.bool_] | bool = False,
) -> tuple[Floats, list[int]]:
    """How to mix each span's groups so that each has exponent 1 on a column that the rest lack.

    ``groups`` are samples by groups by columns, the best fit first. The columns taken are the
    first ``varying`` ones with a large and well-determined exponent, ``preferred`` ones first.
    """
    spans = np.linalg.qr(groups.transpose(0, 2, 1))[0]
    projections = spans @ spans.transpose(0, 2, 1)
    rest = spans[0].T.copy()
    doubt = np.linalg.norm((rest @ projections - rest).std(axis=0), axis=0)
    pivots: list[int] = []
    for _ in range(groups.shape[1]):
        weight = np.linalg.norm(rest, axis=0)
        clarity = weight / (doubt + 1e-6) * np.where(varying, 1, 1e-7)
        clear = clarity >= min(8, clarity.max() / 2)
        suitable = clear & (weight >= 0.25 * weight[clear].max())
        pivots.append(int(np.argmax(suitable * np.where(preferred, 2, 1))))
        pivot = rest[:, pivots[-1]] / weight[pivots[-1]]
        rest -= np.outer(pivot, pivot @ rest)
    pivots.sort()
    return np.linalg.pinv(groups[:, :, pivots]), pivots


@dataclass(frozen=True)
class FoundExponents:
    groups: list[dict[str, Any]]
    scales: dict[str, dict[str, Any]]
    """The products that the response's size and its pace go with, where the variables set them."""
    unidentifiable: list[str]
    mixing: Floats
    """The reported groups in terms of the law's own."""
    size_in_groups: Floats
    """The power of each reported group that was taken out of the law's own size."""


def find_exponents(problem: Problem, laws: Sequence[Law], shown: bool = True) -> FoundExponents:
    """The w form, eq. 9a, of ``laws[0]``, with intervals from the rest."""
    sums = _by_variable(problem)
    raw = np.array([law.groups for law in laws]) @ sums.weights.T
    kept = {name: _unit_to_keep(sums, getattr(problem.space, name)) for name in ("size", "pace")}
    mixing, pivots = canonical(raw, sums.varying, preferred=kept["size"] != 0)
    groups = mixing @ raw
    described = [sums.describe(groups[:, row], shown) for row in range(len(pivots))]
    scales, taken_out = {}, {}
    for name in ("size", "pace"):
        products = np.array([getattr(law, name) for law in laws]) @ sums.weights.T
        # Any power of a group could move between a scale and the polynomial: take it out.
        taken_out[name] = (products - kept[name])[:, pivots]
        if products.any():
            products -= np.einsum("sg,sgc->sc", taken_out[name], groups)
            scales[name] = sums.describe(products, shown)
    unknown = undetermined([*described, *scales.values()])
    return FoundExponents(described, scales, unknown, mixing[0], taken_out["size"][0])


def _unit_to_keep(sums: IdentifiableSums, product: Floats | None) -> Floats:
    """The exponents that a scale keeps, or a constant would carry its unit and not be shown."""
    if product is None or sums.varying.all():
        return np.zeros(len(sums.labels))
    return np.asarray(sums.weights @ product)


def paper_forms(problem: Problem, laws: Sequence[Law]) -> dict[str, Any]:
    """One group in the w form and the gamma form (eqs. 9a and 9b), on the same scale."""
    basis, by_variable = problem.space.basis, _by_variable(problem)
    to_gammas = np.linalg.pinv(basis)
    by_gamma = IdentifiableSums.of(
        [f"gamma{i + 1}" for i in range(len(basis))],
        problem.data.logs @ basis.T,
        np.linalg.qr((problem.space.frozen @ to_gammas).T)[0].T,
    )
    raw = np.array([law.groups for law in laws])
    mixing, _ = canonical(raw @ to_gammas @ by_gamma.weights.T)
    group = (mixing @ raw)[:, 0]
    w = by_variable.describe(group @ by_variable.weights.T)
    gamma = by_gamma.describe(group @ to_gammas @ by_gamma.weights.T)
    del gamma["formula"]
    return {"w": w, "gamma": gamma, "unidentifiable": undetermined([w]) + undetermined([gamma])}


def undetermined(products: Sequence[dict[str, Any]]) -> list[str]:
    names = products[0]["exponents"] if products else []
    return [name for name in names if any(p["exponents"][name] is None for p in products)]


def never_varied(constants: Sequence[str]) -> str:
    return (
        f"Never varied: {', '.join(constants)}. A constant only supplies its unit, so it has "
        "no exponent here, and the law is known only at its one value."
    )


def _by_variable(problem: Problem) -> IdentifiableSums:
    names = [variable.name for variable in problem.data.variables]
    return IdentifiableSums.of(names, problem.data.logs, problem.space.frozen)
