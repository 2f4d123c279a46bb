"""The joint fit of the groups' exponents and the polynomials' coefficients: eq. 11."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.optimize import leastsq

from dome_orchestrator.analysis import curves
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.data import Dataset
from dome_orchestrator.analysis.law import Form, Law, bent, compass, monomials, terms, unlink
from dome_orchestrator.analysis.space import Space

RIDGE = 1e-4
"""A faint pull on the coefficients, which holds those that the data leave free."""
STIFFNESS = 0.02
"""A cost on bending towards the edge of the data. A curve whose end is near zero barely feels its
polynomial, which would otherwise be free to swing there."""
IMPROVEMENT = 1e-4
"""A fit stops when a step gains less than this share. Algorithm 1's fixed MSE is never reached."""


@dataclass(frozen=True)
class Fit:
    """A law in the coordinates of a ``Space``."""

    directions: Floats
    """Gamma of eq. 9b, on the space's axes: groups by axes."""
    coefficients: Floats
    size: Floats
    pace: Floats
    bend: float
    cost: float = np.inf


class Problem:
    """One form of law, to be fitted to one data set."""

    def __init__(self, data: Dataset, space: Space, form: Form) -> None:
        self.data, self.space, self.form = data, space, form
        centred = data.logs - space.centre
        self.points = centred @ space.axes.T
        self.log_size, self.log_pace = (
            np.zeros(len(data)) if product is None else centred @ product
            for product in (space.size, space.pace)
        )
        self.rough = curves.rough_parameters(form.curve, data.bins)
        self.level = float(np.exp(np.log(data.sizes).mean()))
        self.rate = float(np.exp(np.log(self.rough[2]).mean())) if data.is_curves else 1.0
        self.in_logs = form.relative and not data.is_curves
        self.error_unit = data.sizes[:, None] if form.relative else data.bins.values.std() or 1.0

    def start(self, directions: Floats, bend: float = 0.1) -> Fit:
        """Coefficients that suit these groups, by regression on each curve's rough parameters."""
        return self._regress(directions, *self._rough_polynomials, bend * self.form.paper)

    def recentred(self, fit: Fit) -> Fit:
        """Nearly the same law, in this problem's degree and with orthonormal directions."""
        if self.form.paper:
            return fit
        degree = next(
            d for d in count() if len(monomials(self.form.groups, d)) == fit.coefficients.shape[1]
        )
        raw = fit.coefficients @ terms(self.points @ fit.directions.T, degree)
        return self._regress(np.linalg.qr(fit.directions.T)[0].T, raw, fit.size, fit.pace, 0.0)

    def resume(self, law: Law) -> Fit:
        """A start that predicts nearly what a law of the same curve and link does."""
        centred = self.data.logs - law.centre
        directions = np.linalg.qr(self._power_law(centred @ law.groups.T))[0].T
        size, pace = self._scales(centred @ law.size, centred @ law.pace)
        raw = self._raw(law.parameters(self.data.logs), size, pace, margin=1e-9)
        return self._regress(directions, raw, size, pace, 0.0)

    def likely_directions(self) -> Floats:
        """Axes by how much the response changes along each, from a quadratic in all of them."""
        raw, size, pace = self._rough_polynomials
        rank = self.space.rank
        if rank == 0:
            return np.zeros((0, 0))
        degree = 2 if rank * rank < len(self.data) else 1
        fit = self._regress(np.eye(rank), raw, size, pace, 0.0, degree)
        slopes = np.array(
            [(fit.coefficients @ terms(self.points, degree, by)).ravel() for by in range(rank)]
        )
        return np.asarray(np.linalg.eigh(slopes @ slopes.T)[1].T[::-1])

    def _regress(
        self,
        directions: Floats,
        raw: Floats,
        size: Floats,
        pace: Floats,
        bend: float,
        degree: int | None = None,
    ) -> Fit:
        basis = terms(bent(self.points @ directions.T, bend), degree or self.form.degree)
        normal = basis @ basis.T + 1e-5 * np.eye(len(basis))
        return Fit(directions, np.linalg.solve(normal, basis @ raw.T).T, size, pace, bend)

    @cached_property
    def _rough_polynomials(self) -> tuple[Floats, Floats, Floats]:
        """What the polynomials should roughly give, after power laws for the size and the pace."""
        rates = self.rough[2] if self.data.is_curves else np.ones(len(self.data))
        size, pace = self._scales(np.log(self.data.sizes), np.log(rates))
        return self._raw(self.rough, size, pace, 0.01 if self.data.is_curves else 1e-9), size, pace

    def _scales(self, log_sizes: Floats, log_rates: Floats) -> tuple[Floats, Floats]:
        """Power laws for the size and the pace, where the variables set them."""
        none = np.zeros(self.space.rank)
        return (
            none if self.space.size is None else self._power_law(log_sizes - self.log_size),
            none if self.space.pace is None else self._power_law(log_rates - self.log_pace),
        )

    def _raw(self, parameters: Floats, size: Floats, pace: Floats, margin: float) -> Floats:
        """The polynomials' values that give these parameters, kept ``margin`` inside the range."""
        raw, response = parameters / self._factors(size, pace), self.data.response
        if not self.form.paper:
            raw[2:] = np.log(raw[2:])
        if self.form.link == "logit":
            assert response.low is not None and response.high is not None
            share = (raw[:2] - response.low) / (response.high - response.low)
            share = np.clip(share, margin, 1 - margin)
            raw[:2] = np.log(share / (1 - share))
        elif self.form.link == "log":
            raw[:2] = np.log(
                np.maximum(raw[:2], margin * raw[:2].max(axis=0) + 1e-200) / self.level
            )
        else:
            raw[:2] /= self.level
        return raw

    def _factors(self, size: Floats, pace: Floats) -> Floats:
        factors = np.ones_like(self.rough)
        factors[:2] = np.exp(np.clip(self.log_size + self.points @ size, -100, 100))
        factors[2:3] = self.rate * np.exp(np.clip(self.log_pace + self.points @ pace, -100, 100))
        return factors

    def _power_law(self, logs: Floats) -> Floats:
        return np.asarray(np.linalg.lstsq(self.points, logs - logs.mean(axis=0), rcond=None)[0])

    def errors(self, fit: Fit) -> tuple[Floats, Floats, Floats]:
        """Weighted errors (configurations by bins), their slopes, and the polynomial's terms.

        The slopes are by each polynomial's value and then by the logarithm of the size.
        """
        bins = self.data.bins
        basis = terms(bent(self.points @ fit.directions.T, fit.bend), self.form.degree)
        values, slopes = unlink(self.form, self.data.response, self.level, fit.coefficients @ basis)
        factors = self._factors(fit.size, fit.pace)
        predicted, by = curves.evaluate(self.form.curve, (values * factors)[..., None], bins.times)
        if self.in_logs:
            errors, weight = np.log(predicted / bins.values), 1 / predicted
        else:
            weight = np.sqrt(bins.weights) / self.error_unit
            errors = (predicted - bins.values) * weight
        chain = np.vstack([slopes * factors, np.ones(len(errors))]).T[:, :, None]
        return errors, np.stack([*by, predicted], axis=1) * weight[:, None] * chain, basis

    def solve(self, start: Fit, counts: Floats | None = None, steps: int = 60) -> Fit:
        """The nearest best fit. Each configuration counts ``counts`` times, by default once."""
        unknowns = _Unknowns(self, start, np.ones(len(self.data)) if counts is None else counts)
        with np.errstate(all="ignore"):  # a wild trial step overflows, and is then refused
            # MINPACK's Levenberg-Marquardt, through the wrapper that costs least for each call.
            best, _, outcome, *_ = leastsq(
                lambda x: unknowns.linearised(x)[0],
                unknowns.first,
                Dfun=lambda x: unknowns.linearised(x)[1],
                full_output=True,
                ftol=IMPROVEMENT,
                maxfev=steps,
                diag=np.ones(len(unknowns.first)),
            )
        return replace(unknowns.unpack(best), cost=float(outcome["fvec"] @ outcome["fvec"]))

    def law(self, fit: Fit, seen: NDArray[np.bool_] | slice = slice(None)) -> Law:
        """The fit as a law, whose data are the configurations ``seen``."""
        space = self.space
        along = self.points[seen] @ fit.directions.T @ compass(self.form.groups).T
        return Law(
            form=self.form,
            response=self.data.response,
            centre=space.centre,
            exponents=fit.directions @ space.axes,
            bend=fit.bend,
            coefficients=fit.coefficients,
            level=self.level,
            rate=self.rate,
            size=fit.size @ space.axes + (0 if space.size is None else space.size),
            pace=fit.pace @ space.axes + (0 if space.pace is None else space.pace),
            reach=np.maximum(along.max(axis=0), 1e-9),
        )


class _Unknowns:
    """A fit as the flat vector that SciPy moves.

    Groups can only tilt out of their starting span. Rescaling or mixing them would change no
    prediction, and would leave the problem singular.
    """

    def __init__(self, problem: Problem, start: Fit, counts: Floats) -> None:
        self.problem, self.start, self.counts = problem, start, counts
        form, space = problem.form, problem.space
        self.across = np.linalg.qr(start.directions.T, mode="complete")[0].T[form.groups :]
        parts = [
            start.coefficients.ravel(),
            np.zeros(form.groups * len(self.across)),
            start.size[: 0 if space.size is None else None],
            start.pace[: 0 if space.pace is None else None],
            np.array([start.bend] if form.paper else []),
        ]
        ends = np.cumsum([len(part) for part in parts])
        self.parts = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]
        self.first = np.concatenate(parts)
        order = monomials(form.groups, form.degree).sum(axis=1)
        self.penalty = np.eye(len(self.first)) * RIDGE * 1e-3
        stiffness = np.diag(RIDGE * (order > 1) * order)
        if problem.data.is_curves and not form.paper:
            points = problem.points @ start.directions.T
            inner, middle, outer = (terms(points * far, form.degree) for far in (0.9, 1.05, 1.2))
            bending = inner - 2 * middle + outer
            stiffness += STIFFNESS * bending @ bending.T
        self.penalty[self.parts[0], self.parts[0]] += np.kron(
            np.eye(len(start.coefficients)), stiffness
        )
        self.last: tuple[bytes, tuple[Floats, Floats]] | None = None

    def unpack(self, x: Floats) -> Fit:
        start = self.start
        coefficients, tilt, size, pace, bend = (x[part] for part in self.parts)
        return Fit(
            start.directions + tilt.reshape(len(start.directions), len(self.across)) @ self.across,
            coefficients.reshape(start.coefficients.shape),
            size if len(size) else start.size,
            pace if len(pace) else start.pace,
            float(bend[0]) if len(bend) else 0.0,
        )

    def linearised(self, x: Floats) -> tuple[Floats, Floats]:
        """Residuals and a Jacobian with one row more than there are unknowns.

        They have the same sum of squares, gradient and normal matrix as the thousands of real
        residuals, so the solver takes the same steps at a fraction of the cost.
        """
        if self.last is None or self.last[0] != x.tobytes():
            cost, gradient, normal = self._normal_equations(x)
            normal[np.diag_indices_from(normal)] *= 1 + 1e-11
            root, failed = lapack.dpotrf(normal)
            if failed or not np.isfinite(cost + root.sum()):
                root, head, cost = np.eye(len(x)), np.zeros(len(x)), 1e200
            else:
                head = lapack.dtrtrs(root, gradient, trans=1)[0]
            residuals = np.append(head, np.sqrt(np.maximum(cost - head @ head, 0)))
            self.last = x.tobytes(), (residuals, np.vstack([root, np.zeros(len(x))]))
        return self.last[1]

    def _normal_equations(self, x: Floats) -> tuple[float, Floats, Floats]:
        fit = self.unpack(x)
        errors, slopes, basis = self.problem.errors(fit)
        chain = self._chain(fit, basis)
        counted = slopes * self.counts[:, None, None]
        flat = chain.reshape(-1, len(x))
        normal = flat.T @ (counted @ slopes.transpose(0, 2, 1) @ chain).reshape(flat.shape)
        gradient = flat.T @ (counted @ errors[:, :, None]).ravel()
        cost = self.counts @ (errors**2).sum(axis=1) + x @ self.penalty @ x
        return float(cost), gradient + self.penalty @ x, normal + self.penalty

    def _chain(self, fit: Fit, basis: Floats) -> Floats:
        """How each configuration's polynomials and size move with each unknown."""
        points, form = self.problem.points, self.problem.form
        _, tilt, size, pace, bend = self.parts
        rows, width = fit.coefficients.shape
        chain = np.zeros((len(points), rows + 1, len(self.first)))
        for row in range(rows):
            chain[:, row, row * width : (row + 1) * width] = basis.T
        if size.stop > size.start:
            chain[:, rows, size] = points
        if pace.stop > pace.start:
            chain[:, 2, pace] = points
        logs, across = points @ fit.directions.T, points @ self.across.T
        curved = bent(logs, fit.bend)
        for group in range(form.groups if across.size or form.paper else 0):
            slope = (fit.coefficients @ terms(curved, form.degree, by=group)).T
            if form.paper:
                by_bend = (bent(logs, fit.bend + 1e-6) - curved) / 1e-6
                chain[:, :rows, bend.start] = slope * by_bend
                slope = slope * (1 + fit.bend * curved)
            first = tilt.start + group * len(self.across)
            chain[:, :rows, first : first + len(self.across)] = slope[..., None] * across[:, None]
        return chain
