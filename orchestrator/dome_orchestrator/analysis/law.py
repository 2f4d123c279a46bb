"""A law: a curve whose parameters are polynomials in a few dimensionless groups (eqs. 9, 10)."""

from functools import cache
from itertools import combinations_with_replacement, product
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from dome_orchestrator.analysis import curves
from dome_orchestrator.analysis.arrays import Floats, Indices, Saved, SavedFloats
from dome_orchestrator.analysis.correction import MOST_ANCHORS, Correction, fit_correction
from dome_orchestrator.analysis.data import Dataset, Response

MOST_GROUPS = 4
CHORD = 0.7
"""Outside the data a law goes on along a chord over this share of the way from the centre."""
Link = Literal["plain", "log", "logit"]


class Form(Saved):
    """The choices that are made before a fit."""

    curve: curves.Curve
    groups: int = Field(ge=0, le=MOST_GROUPS)
    degree: int = Field(ge=0, le=12)
    pure_counts: bool = False
    link: Link = "plain"
    """What the polynomials give: the start and end themselves, their logarithms or their logits."""
    relative: bool = False
    """Whether errors count in proportion to the response's size."""
    paper: bool = False
    """Eq. 10 as printed: polynomials in the group, not its logarithm, and the rate left free."""


@cache
def monomials(groups: int, degree: int) -> Indices:
    """The powers in each term of a polynomial, the constant first: terms by groups."""
    powers = [
        [factors.count(group) for group in range(groups)]
        for order in range(degree + 1)
        for factors in combinations_with_replacement(range(groups), order)
    ]
    return np.array(powers, dtype=np.intp).reshape(len(powers), groups)


def terms(points: Floats, degree: int, by: int | None = None) -> Floats:
    """Each term of the polynomial at each point, or its derivative by one coordinate.

    Terms are products of Hermite polynomials, which stay well conditioned where raw powers don't.
    """
    powers = monomials(points.shape[1], degree)
    result = np.ones((len(powers), len(points)))
    for axis, x in enumerate(points.T):
        table = np.ones((degree + 1, len(points)))
        for n in range(degree):
            table[n + 1] = (x * table[n] - n**0.5 * table[n - 1]) / (n + 1) ** 0.5
        power = powers[:, axis]
        result *= np.sqrt(power)[:, None] * table[power - 1] if axis == by else table[power]
    return result


def bent(points: Floats, bend: float) -> Floats:
    """(Pi - 1) / bend, for Pi = exp(bend * point).

    A polynomial in this is one in Pi, and stays well behaved as the exponents shrink to zero.
    """
    return np.expm1(np.clip(bend * points, -30, 30)) / bend if bend else points


def unlink(form: Form, response: Response, level: float, raw: Floats) -> tuple[Floats, Floats]:
    """The curve's parameters from the polynomials' values, and the slope of each."""
    values = np.exp(np.clip(raw, -200, 200))
    slopes = values.copy()
    if form.link == "logit":
        assert response.low is not None and response.high is not None
        share, width = values[:2] / (1 + values[:2]), response.high - response.low
        values[:2], slopes[:2] = response.low + width * share, width * share * (1 - share)
    elif form.link == "log":
        values[:2] *= level
        slopes[:2] *= level
    else:
        values[:2], slopes[:2] = level * raw[:2], level
    if form.paper:
        values[2:], slopes[2:] = raw[2:], 1
    return values, slopes


@cache
def compass(groups: int) -> Floats:
    """Directions along and between the axes. The data's reach along each outlines the data."""
    directions = [d for d in product((-1.0, 0.0, 1.0), repeat=groups) if any(d)]
    return np.array(directions).reshape(len(directions), groups)


class Law(Saved):
    form: Form
    response: Response
    centre: SavedFloats
    """The mean logarithm of each variable. Variables are measured against it."""
    exponents: SavedFloats
    """w of eq. 9a for each group, in an arbitrary basis of their span. Not a finding."""
    bend: float
    coefficients: SavedFloats
    """Beta of eq. 10: the curve's parameters by ``terms``."""
    level: float
    rate: float
    size: SavedFloats
    """The exponents of a product that multiplies the response."""
    pace: SavedFloats
    """The exponents of a product that multiplies the rate."""
    reach: SavedFloats
    """How far the data go along each direction of ``compass``."""
    correction: Correction | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        form, variables = self.form, self.centre.size
        shape = (curves.PARAMETERS[form.curve], len(monomials(form.groups, form.degree)))
        if not (
            self.exponents.size == form.groups * variables
            and self.coefficients.shape == shape
            and self.centre.shape == self.size.shape == self.pace.shape == (variables,)
            and self.reach.shape == (len(compass(form.groups)),)
            and (self.correction is None or self.correction.axes.shape[1] == variables)
            and (form.link != "logit" or None not in (self.response.low, self.response.high))
        ):
            raise ValueError("the law's arrays do not match its form")
        return self

    @property
    def groups(self) -> Floats:
        return self.exponents.reshape(self.form.groups, len(self.centre))

    def overshoot(self, logs: Floats) -> Floats:
        """1 inside the data's outline; outside, how many times further out than the outline."""
        along = (logs - self.centre) @ self.groups.T @ compass(self.form.groups).T
        return np.asarray((along / self.reach).max(axis=1, initial=1.0))

    def parameters(self, logs: Floats) -> Floats:
        """Phi: the curve's parameters by configurations."""

        def polynomials(points: Floats) -> Floats:
            return self.coefficients @ terms(bent(points, self.bend), self.form.degree)

        points = (logs - self.centre) @ self.groups.T
        if self.form.paper:
            raw = polynomials(points)
        else:
            # Polynomials swing wildly outside their data, so go on in a straight line from there.
            overshoot = self.overshoot(logs)
            edge = points / overshoot[:, None]
            raw = polynomials(edge)
            raw += (raw - polynomials((1 - CHORD) * edge)) * (overshoot - 1) / CHORD
        values = unlink(self.form, self.response, self.level, raw)[0]
        values[:2] *= np.exp(np.clip((logs - self.centre) @ self.size, -300, 300))
        values[2:3] *= self.rate * np.exp(np.clip((logs - self.centre) @ self.pace, -300, 300))
        return values

    def predict(self, logs: Floats, owners: Indices, times: Floats) -> Floats:
        """The response of configuration ``owners[i]`` at ``times[i]``."""
        values = curves.evaluate(self.form.curve, self.parameters(logs)[:, owners], times)[0]
        if self.correction:
            values += self.correction.at(logs, owners, times) * self.error_unit(logs)[owners]
        return self.response.clip(values)

    def corrected(self, data: Dataset, axes: Floats) -> Law:
        """With a local correction, where its errors on the data have a pattern."""
        data = data.at_most(MOST_ANCHORS)
        bins, parameters = data.bins, self.parameters(data.logs)[..., None]
        fitted = self.response.clip(curves.evaluate(self.form.curve, parameters, bins.times)[0])
        errors = np.clip((bins.values - fitted) / self.error_unit(data.logs)[:, None], -1e99, 1e99)
        return self.model_copy(update={"correction": fit_correction(data.logs, axes, bins, errors)})

    def at(self, data: Dataset) -> Floats:
        return self.predict(data.logs, data.owners, data.times)

    def error_unit(self, logs: Floats) -> Floats:
        """What each configuration's errors are in proportion to."""
        if not self.form.relative:
            return np.ones(len(logs))
        return np.asarray(np.maximum(np.abs(self.parameters(logs)[:2]).max(axis=0), 1e-300))
