"""How well a law predicts configurations that it has not seen."""

from typing import Any

import numpy as np

from dome_orchestrator.analysis.arrays import Floats, Indices
from dome_orchestrator.analysis.band import CONFIDENCE, Band
from dome_orchestrator.analysis.data import Dataset
from dome_orchestrator.analysis.law import terms
from dome_orchestrator.analysis.selection import ValidatedFit, folds_of


def scores(data: Dataset, predicted: Floats) -> dict[str, Any]:
    mse, variance = np.mean(np.clip(predicted - data.values, -1e150, 1e150) ** 2), data.values.var()
    return {"mse": float(mse), "r2": float(1 - mse / variance) if variance else None}


def typical_factor(data: Dataset, predicted: Floats) -> float | None:
    """The root mean square error as a factor, which suits values that span decades."""
    if data.is_curves or min(data.values.min(), predicted.min()) <= 0:
        return None
    return float(np.exp(min(np.sqrt(np.mean(np.log(predicted / data.values) ** 2)), 700)))


def noise_floor(data: Dataset) -> float | None:
    """The MSE that chance alone gives, judged from repeated trials. None without repeats."""
    known = data.noise[~np.isnan(data.noise)]
    return float(known.mean()) if 2 * len(known) > len(data.noise) else None


def log_regression(train: Dataset, test: Dataset, relative: bool = False) -> Floats:
    """The baseline: least squares on the variables' logarithms, with no regard to units.

    For curves each coefficient is a quintic in the logarithm of time. It fits the response and,
    where that is positive, its logarithm, and keeps whichever does better on the training data.
    Where errors are ``relative``, that is the logarithm.
    """
    bins, centre = train.bins, train.logs.mean(axis=0)
    soon = 0.05 * bins.times.max() or 1.0
    clock = np.log(bins.times[bins.weights > 0] + soon)

    def by_time(times: Floats) -> Floats:
        moments = (np.log(times + soon) - clock.mean()) / (clock.std() or 1)
        return terms(moments[:, None], 5 if train.is_curves else 0)

    def by_variables(data: Dataset) -> Floats:
        return np.column_stack([np.ones(len(data)), data.logs - centre])

    owners = np.repeat(np.arange(len(train)), bins.times.shape[1])
    root, times, values = np.sqrt(bins.weights.ravel()), bins.times.ravel(), bins.values.ravel()
    design = by_variables(train)[owners][:, :, None] * by_time(times).T[:, None]
    design = design.reshape(len(times), -1) * root[:, None]
    inverse = np.linalg.pinv(design.T @ design, rcond=1e-9, hermitian=True)

    def predict(in_logs: bool, data: Dataset, owners: Indices, times: Floats) -> Floats:
        target = np.log(np.where(root > 0, values, 1)) if in_logs else values
        coefficients = (inverse @ (design.T @ (target * root))).reshape(len(centre) + 1, -1)
        fitted = ((by_variables(data) @ coefficients)[owners] * by_time(times).T).sum(axis=1)
        return train.response.clip(np.exp(np.minimum(fitted, 300)) if in_logs else fitted)

    def misfit(in_logs: bool) -> float:
        return float(np.linalg.norm((predict(in_logs, train, owners, times) - values) * root))

    in_logs = bool(train.values.min() > 0) and (relative or misfit(True) < misfit(False))
    return predict(in_logs, test, test.owners, test.times)


def calibrate(candidate: ValidatedFit, corrected: bool, shared_seeds: bool) -> Band:
    """Intervals that cover the errors that the candidate made in cross-validation.

    Where all configurations ran on the same seeds, the law has learned those worlds' luck, and
    held-out errors do not show it. The medians' standard errors are then added, to cover new
    worlds. More configurations repeat the same luck, so only the seeds count in Student's t.
    """
    from scipy.special import stdtrit

    data, folds = candidate.problem.data, folds_of(candidate.problem.data)
    levels, errors, noises = [], [], []
    for fold, law in enumerate(candidate.held_out):
        if corrected:
            rest = data.take(np.flatnonzero(folds != fold))
            law = law.corrected(rest, candidate.problem.space.axes)
        held = data.take(np.flatnonzero(folds == fold))
        predicted, unit = law.at(held), law.error_unit(held.logs)[held.owners]
        levels.append(predicted / unit)
        errors.append(np.abs(held.values - predicted) / unit)
        student = stdtrit(np.maximum(held.trials - 1, 1), (1 + CONFIDENCE) / 2)
        noises.append((student * held.standard_errors / unit) ** 2 if shared_seeds else 0 * unit)
    level, error, noise = (np.concatenate(parts) for parts in (levels, errors, noises))
    count = int(np.clip(len(data) // (25 if data.is_curves else 50), 1, 12))
    if np.ptp(level) < 1e-9 * np.abs(level).max():
        count = 1
    # The conformal correction: a quantile of few configurations has to aim a little high.
    each = len(data) if data.is_curves else len(data) / count
    aim = min(1.0, CONFIDENCE * (1 + 1 / each))
    parts = np.array_split(np.argsort(level), count)
    seen = [np.quantile(error[part], aim, method="higher") for part in parts]
    luck = np.sqrt([noise[p].mean() for p in parts])
    return Band(
        levels=np.array([np.median(level[part]) for part in parts]), widths=np.hypot(seen, luck)
    )
