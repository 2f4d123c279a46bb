"""Measurements, arranged by configuration so that no split can put one on both sides."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_orchestrator.analysis.arrays import Floats, Indices, Saved

FEWEST_CONFIGURATIONS = 12
FEWEST_TIMES = 4
MOST_VARIABLES = 24
BINS = 24


class Variable(Saved):
    """One entry of the paper's theta: ``shift + factor * product of inputs ** powers``.

    Most variables are one input as it is. A density is a count over an area, and an input that
    may be zero is shifted, since zero has no logarithm. A constant has no inputs.
    """

    name: str
    unit: str
    powers: dict[str, float]
    shift: float = 0.0
    factor: float = 1.0
    zero: float = 0.0
    """What an input of 0 stands for, where it means "never"."""

    def of(self, inputs: Mapping[str, Floats]) -> Floats:
        product = np.array(self.factor)
        for key, power in self.powers.items():
            product = product * np.where(inputs[key] == 0, self.zero, inputs[key]) ** power
        return np.asarray(self.shift + product)


class Response(Saved):
    """What is predicted, and the range that it cannot leave."""

    name: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    time_unit: str | None = None
    """None for single values."""
    scaled: bool = False
    """Whether the variables set its size and pace. In a sweep, only an error in metres is so."""

    def clip(self, values: Floats) -> Floats:
        largest = np.finfo(float).max
        return np.clip(
            values,
            -largest if self.low is None else self.low,
            largest if self.high is None else self.high,
        )

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit not in ("", "1") else self.name


@dataclass(frozen=True)
class BinnedCurves:
    """Curves averaged over a few spans of time: configurations by spans.

    The curves that we fit are smooth, so this changes a fit little and makes it far cheaper.
    """

    times: Floats
    values: Floats
    weights: Floats
    """Each row sums to 1."""


@dataclass(frozen=True)
class Dataset:
    """The median of the trials, for each configuration and time. A single value has time 0."""

    variables: tuple[Variable, ...]
    response: Response
    inputs: dict[str, Floats]
    """By name, with an entry for each configuration."""
    owners: Indices
    """The configuration of each point. Points are in order of configuration, then time."""
    times: Floats
    values: Floats
    noise: Floats
    """An estimate of each point's variance, or NaN where it had one trial."""
    trials: Indices
    standard_errors: Floats
    """Each median's standard error, from the spread of all its trials."""

    def __len__(self) -> int:
        return int(self.owners[-1]) + 1

    @property
    def is_curves(self) -> bool:
        return self.response.time_unit is not None

    @cached_property
    def logs(self) -> Floats:
        return logs_of(self.variables, self.inputs)

    @cached_property
    def bins(self) -> BinnedCurves:
        lengths = np.bincount(self.owners)
        count = min(BINS, int(lengths.max()))
        place = np.arange(len(self.owners)) - (np.cumsum(lengths) - lengths)[self.owners]
        # Early spans are shorter, because that is where the curves bend.
        span = np.minimum(place, (count * np.sqrt(place / lengths[self.owners])).astype(np.intp))
        cell = self.owners * count + np.where(lengths[self.owners] <= count, place, span)
        points, times, values = (
            np.bincount(cell, weights, len(self) * count).reshape(-1, count).astype(float)
            for weights in (None, self.times, self.values)
        )
        filled = np.maximum(points, 1)
        return BinnedCurves(times / filled, values / filled, points / lengths[:, None])

    @cached_property
    def sizes(self) -> Floats:
        """The root mean square of each configuration's values."""
        sizes: Floats = np.sqrt((self.bins.weights * self.bins.values**2).sum(axis=1))
        return np.where(sizes > 0, sizes, sizes[sizes > 0].min(initial=1.0))

    def take(self, chosen: Indices) -> Dataset:
        """These configurations, in their present order."""
        keep = np.zeros(len(self), dtype=bool)
        keep[chosen] = True
        points = keep[self.owners]
        return replace(
            self,
            inputs={name: column[keep] for name, column in self.inputs.items()},
            owners=(np.cumsum(keep) - 1)[self.owners[points]],
            times=self.times[points],
            values=self.values[points],
            noise=self.noise[points],
            trials=self.trials[points],
            standard_errors=self.standard_errors[points],
        )

    def split(self, seed: int, test_share: float = 0.3) -> tuple[Dataset, Dataset]:
        """Training and test sets. Of 500 configurations, the paper's 350 and 150."""
        order = np.random.default_rng(seed).permutation(len(self))
        held = round(test_share * len(self))
        return self.take(order[held:]), self.take(order[:held])

    def at_most(self, count: int) -> Dataset:
        if len(self) <= count:
            return self
        return self.take(np.random.default_rng(0).permutation(len(self))[:count])


@dataclass(frozen=True)
class SourceData:
    """What was read from a table, a sweep or run folders."""

    datasets: list[tuple[dict[str, Any], Dataset]]
    """One for each response and each case: the settings that are not numbers."""
    notes: list[str]
    team: str | None = None
    scenario: dict[str, Any] | None = None
    defaults: dict[str, Any] = field(default_factory=dict)


def logs_of(variables: Sequence[Variable], inputs: Mapping[str, Floats]) -> Floats:
    """The logarithm of theta: configurations by variables."""
    columns = np.broadcast_arrays(*(variable.of(inputs) for variable in variables))
    return np.asarray(np.log(np.column_stack(columns)))


def number_rows(columns: Sequence[Floats]) -> Indices:
    """A number from 0 up for each row, the same for rows that are equal."""
    numbers = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        levels, level = np.unique(column, return_inverse=True)
        numbers = np.unique(numbers * len(levels) + level, return_inverse=True)[1]
    return numbers


def gather(
    variables: Sequence[Variable],
    response: Response,
    inputs: Mapping[str, Floats],
    rows: Indices,
    times: Floats,
    values: Floats,
) -> Dataset:
    """Join repeated trials. Point ``i`` was measured with the inputs in row ``rows[i]``."""
    if len(variables) > MOST_VARIABLES:
        raise BadInput(f"there are {len(variables)} variables, and the limit is {MOST_VARIABLES}")
    configuration = number_rows(list(inputs.values()))
    moments = np.unique(times)
    cell = configuration[rows] * len(moments) + np.searchsorted(moments, times)
    order = np.argsort(cell, kind="stable")
    starts = np.flatnonzero(np.diff(cell[order], prepend=-1))
    medians, noise, trials, standard_errors = _medians(values[order], starts)
    first = order[starts]
    _, example, owners = np.unique(
        configuration[rows[first]], return_index=True, return_inverse=True
    )
    if len(example) < FEWEST_CONFIGURATIONS:
        constant = ", ".join(name for name, column in inputs.items() if np.ptp(column) == 0)
        raise BadInput(
            f"too few rows: {response.name} has {len(example)} different configurations, and "
            f"fitting and testing a law takes at least {FEWEST_CONFIGURATIONS}"
            + (f" ({constant}: constant)" if constant else "")
        )
    if np.ptp(medians) == 0:
        raise BadInput(
            f"{response.name} is constant at {medians[0]:g}: there is nothing to predict"
        )
    if response.time_unit is not None and np.median(np.bincount(owners)) < FEWEST_TIMES:
        raise BadInput(
            f"too few rows: most curves of {response.name} have under {FEWEST_TIMES} times. "
            "The variables must stay the same along a curve"
        )
    chosen = {name: column[rows[first[example]]] for name, column in inputs.items()}
    return Dataset(
        tuple(variables),
        response,
        chosen,
        owners,
        times[first],
        medians,
        noise,
        trials,
        standard_errors,
    )


def _medians(values: Floats, starts: Indices) -> tuple[Floats, Floats, Indices, Floats]:
    """For each stretch: the median, its variance from two halves, the size, the standard error."""

    def median(trials: Floats) -> Floats:
        # Several times faster than np.median on many short rows.
        ordered, count = np.sort(trials), trials.shape[1]
        return (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2

    counts = np.diff(starts, append=len(values))
    medians, noise = np.empty(len(starts)), np.full(len(starts), np.nan)
    standard_errors = np.zeros(len(starts))
    for count in np.unique(counts):
        alike = counts == count
        trials = values[starts[alike, None] + np.arange(count)]
        medians[alike] = median(trials)
        if count > 1:
            noise[alike] = (median(trials[:, ::2]) - median(trials[:, 1::2])) ** 2 / 4
            standard_errors[alike] = _standard_error(trials)
    return medians, noise, counts, standard_errors


def _standard_error(trials: Floats) -> Floats:
    """Of each row's median (Maritz and Jarrett). Among many trials, wild ones hardly count."""
    from scipy.special import betainc

    ordered, count = np.sort(trials), trials.shape[1]
    weights = np.diff(betainc((count + 1) / 2, (count + 1) / 2, np.linspace(0, 1, count + 1)))
    return np.asarray(np.sqrt((ordered - (ordered @ weights)[:, None]) ** 2 @ weights))
