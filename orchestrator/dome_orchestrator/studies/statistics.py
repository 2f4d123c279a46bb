"""What a comparison says of its figures. Runs in which a figure is undefined are left out."""

from typing import Any

import numpy as np

from dome_bus.draws import Floats

CONFIDENCE = 0.95


def spread(name: str, values: Floats) -> dict[str, Any]:
    known = values[np.isfinite(values)]
    if not len(known):
        return dict.fromkeys((name, f"median_{name}", f"{name}_quartiles"))
    low, median, high = np.percentile(known, [25, 50, 75]).tolist()
    return {name: float(known.mean()), f"median_{name}": median, f"{name}_quartiles": [low, high]}


def paired_difference(values: Floats, reference: Floats) -> dict[str, Any]:
    """The mean of the seed-by-seed differences, with Student's interval.

    >>> found = paired_difference(np.array([3.0, 5.0, 7.0]), np.array([1.0, 2.0, 3.0]))
    >>> found["mean"], round(found["low"], 2), round(found["high"], 2), found["higher"]
    (3.0, 0.52, 5.48, 3)
    """
    differences = values - reference
    differences = differences[np.isfinite(differences)]
    pairs = len(differences)
    found: dict[str, Any] = dict.fromkeys(("mean", "low", "high"))
    if pairs:
        found["mean"] = mean = float(differences.mean())
    if pairs > 1:
        from scipy.special import stdtrit

        reach = stdtrit(pairs - 1, (1 + CONFIDENCE) / 2) * differences.std(ddof=1) / pairs**0.5
        found |= {"low": mean - float(reach), "high": mean + float(reach)}
    lower, higher = int((differences < 0).sum()), int((differences > 0).sum())
    return found | {"pairs": pairs, "lower": lower, "higher": higher}


def verdict(difference: dict[str, Any]) -> str:
    """For a figure in which lower is better."""
    if difference.get("unlike"):
        return "not comparable"
    if difference["pairs"] and not difference["lower"] + difference["higher"]:
        return "the same"
    if difference["low"] is None or difference["low"] <= 0 <= difference["high"]:
        return "unclear"
    return "better" if difference["high"] < 0 else "worse"
