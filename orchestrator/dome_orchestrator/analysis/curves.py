"""The curves over time. Each is ``end + (start - end) * shape(rate * t)``.

- ``exponential``, eq. 4, has a = start - end, b = rate and c = end.
- ``sigmoid``, eq. 5, has L = 2 (start - end), k = -rate and d = end. That fixes the branch k < 0.
- ``stretched`` has the shape exp(-(rate t)^p), which can start late or trail off slowly.
"""

from typing import Literal

import numpy as np

from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.data import BinnedCurves, Dataset

Curve = Literal["value", "exponential", "sigmoid", "stretched"]
CURVES: tuple[Curve, ...] = ("exponential", "sigmoid", "stretched")
PARAMETERS: dict[Curve, int] = {"value": 1, "exponential": 3, "sigmoid": 3, "stretched": 4}


def evaluate(curve: Curve, parameters: Floats, times: Floats) -> tuple[Floats, list[Floats]]:
    """The values, and their slopes by each of start, end, rate and p, along the first axis."""
    if curve == "value":
        return parameters[0] + 0 * times, [np.ones_like(times)]
    start, end, rate = parameters[:3]
    age = np.clip(rate * times, -30, 1e30)
    more = []
    if curve == "exponential":
        shape = np.exp(-np.minimum(age, 60))
        by_rate = -shape * times
    elif curve == "sigmoid":
        shape = 2 / (1 + np.exp(np.minimum(age, 60)))
        by_rate = -shape * (1 - shape / 2) * times
    else:
        log_age = np.log(np.maximum(age, 1e-100))
        stretched = np.exp(np.clip(parameters[3] * log_age, -60, 4))
        shape = np.exp(-stretched)
        by_rate = -shape * stretched * parameters[3] / rate
        more = [(end - start) * shape * stretched * log_age]
    return end + (start - end) * shape, [shape, 1 - shape, (start - end) * by_rate, *more]


def rough_parameters(curve: Curve, bins: BinnedCurves) -> Floats:
    """Parameters read straight off each curve, to start a fit from."""
    first = bins.values[:, 0]
    if curve == "value":
        return first[None]
    rows = np.arange(len(first))
    final = np.where(bins.weights > 0, bins.times, -1).argmax(axis=1)
    last, duration = bins.values[rows, final], bins.times[rows, final]
    duration = np.where(duration > 0, duration, duration.max())
    # The area between a decay and its end is its height over its rate.
    steps = np.where(bins.weights > 0, np.diff(bins.times, prepend=0), 0)
    area = (steps * (bins.values - last[:, None])).sum(axis=1)
    lifetime = np.divide(area, first - last, out=duration / 3, where=first != last)
    rate = 1 / np.clip(lifetime, np.maximum(bins.times[:, 1] / 2, duration * 1e-6), duration)
    return np.array([first, last, rate, np.ones_like(rate)][: PARAMETERS[curve]])


def fit_each(curve: Curve, data: Dataset) -> Floats:
    """Fit every configuration's curve on its own (section V-A1): parameters by configurations.

    These are Levenberg-Marquardt steps on all the curves at once, since a call of SciPy for each
    would take longer than the joint fit.
    """
    bins = data.bins
    root = np.sqrt(bins.weights) / data.sizes[:, None]

    def linearise(parameters: Floats) -> tuple[Floats, Floats]:
        values, slopes = evaluate(curve, parameters[:, :, None], bins.times)
        return (values - bins.values) * root, np.stack(slopes, axis=1) * root[:, None]

    best = rough_parameters(curve, bins)
    errors, slopes = linearise(best)
    damping = np.full(len(data), 1e-2)
    for _ in range(30):
        # Levels move in units of the curve's size, and the rate and p by factors.
        unit = np.vstack([data.sizes, data.sizes, best[2:]])
        scaled = slopes * unit.T[:, :, None]
        normal = scaled @ scaled.transpose(0, 2, 1) + damping[:, None, None] * np.eye(len(best))
        step = -np.linalg.solve(normal, scaled @ errors[:, :, None])[:, :, 0].T
        trial = best + step * unit
        trial[2:] = best[2:] * np.exp(np.clip(step[2:], -1, 1))
        new_errors, new_slopes = linearise(trial)
        better = (new_errors**2).sum(axis=1) < (errors**2).sum(axis=1)
        best[:, better] = trial[:, better]
        errors[better], slopes[better] = new_errors[better], new_slopes[better]
        damping = np.maximum(np.where(better, damping / 5, damping * 5), 1e-10)
    return best


def values_of(curve: Curve, parameters: Floats, data: Dataset) -> Floats:
    """Curves with parameters for each configuration, at the data's points."""
    return evaluate(curve, parameters[:, data.owners], data.times)[0]


def in_paper_symbols(curve: Curve, parameters: Floats) -> dict[str, Floats]:
    start, end, rate = parameters[:3]
    if curve == "sigmoid":
        return {"L": 2 * (start - end), "k": -rate, "d": end}
    return {"a": start - end, "b": rate, "c": end}
