"""The second paper's twenty fits, on our own search data, and its tables of errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from dome_orchestrator.analysis import curves
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.data import Dataset
from dome_orchestrator.analysis.exponents import bootstrap, paper_forms
from dome_orchestrator.analysis.fitting import Fit, Problem
from dome_orchestrator.analysis.law import Law
from dome_orchestrator.analysis.runs import read_runs
from dome_orchestrator.analysis.selection import fit_paper
from dome_orchestrator.analysis.validation import scores
from dome_orchestrator.report.page import Table
from dome_orchestrator.reproduce.entry import Check, Finding, Setup
from dome_orchestrator.reproduce.search import STRATEGIES, data_set

PAPER_CURVES: tuple[curves.Curve, ...] = ("exponential", "sigmoid")
OWN_DATA = (
    "The data differ from the paper's, which are not published: these come from our simulator, "
    "and four of the five strategies are our own designs."
)


@dataclass(frozen=True)
class PaperFit:
    """One strategy, metric and curve, as in section V."""

    data: Dataset
    curve: curves.Curve

    @cached_property
    def singles(self) -> Floats:
        """Each configuration's own parameters."""
        return curves.fit_each(self.curve, self.data)

    @cached_property
    def _joint(self) -> tuple[Problem, Fit]:
        with threadpool_limits(1):
            found = fit_paper(self.data.split(0)[0], self.curve)
        assert found, "the study varies robots for each target"
        return found

    @cached_property
    def law(self) -> Law:
        problem, fit = self._joint
        return problem.law(fit)

    @cached_property
    def forms(self) -> dict[str, Any]:
        with threadpool_limits(1):
            return paper_forms(self._joint[0], bootstrap(*self._joint))

    @property
    def errors(self) -> list[float]:
        """The MSE of the single fits, and of the joint fit on the training and the test set."""
        alone = scores(self.data, curves.values_of(self.curve, self.singles, self.data))
        joint = [scores(part, self.law.at(part)) for part in self.data.split(0)]
        return [found["mse"] for found in (alone, *joint)]


def paper_fit(setup: Setup, strategy: str, metric: str, curve: curves.Curve) -> PaperFit:
    if "paper-fits" not in setup.kept:
        source = read_runs([data_set(setup).folder], None, {})
        setup.kept["paper-fits"] = {
            (case["search.method"], data.response.name, shape): PaperFit(data, shape)
            for case, data in source.datasets
            for shape in PAPER_CURVES
        }
    kept: PaperFit = setup.kept["paper-fits"][strategy, metric, curve]
    return kept


def trials(setup: Setup) -> int:
    sweep = data_set(setup)
    return int(sweep["runs"] // sweep["points"])


def error_table(
    setup: Setup, metric: str, published: Mapping[str, Mapping[str, Sequence[float]]]
) -> Finding:
    """``published`` has the paper's three errors by curve and strategy."""
    ours: dict[str, dict[str, list[float]]] = {
        curve: {name: paper_fit(setup, name, metric, curve).errors for name in STRATEGIES}
        for curve in PAPER_CURVES
    }
    checks = [
        Check(
            f"{name}, {curve}: {kind} MSE",
            published[curve][name][i] if curve in published else None,
            errors[i],
        )
        for curve, by_name in ours.items()
        for name, errors in by_name.items()
        for i, kind in enumerate(("single-fit", "training", "test"))
    ]
    ratios = [ours[c][name][2] / published[c][name][2] for c in published for name in STRATEGIES]
    single, _, test = (np.array([list(ours[c].values()) for c in PAPER_CURVES])).transpose(2, 0, 1)
    train, held = map(len, paper_fit(setup, STRATEGIES[0], metric, "sigmoid").data.split(0))
    verdict = (
        f"On {train} training and {held} test configurations, our test errors are "
        f"{min(ratios):.2f} to {max(ratios):.2f} times the paper's. The sigmoid fits single curves "
        f"better for {(single[1] < single[0]).sum()} of the 5 strategies, and predicts better for "
        f"{(test[1] < test[0]).sum()}. {OWN_DATA}"
    )
    columns = [f"{curve}: {kind}" for curve in ours for kind in ("single", "train", "test")]
    rows = [[name, *(e for curve in ours for e in ours[curve][name])] for name in STRATEGIES]
    table = Table(["Strategy", *columns], rows, f"Our MSE of {metric.upper()}")
    return Finding(verdict, trials(setup), checks, [table], {"mse": ours})
