"""How much of a run had the target in some robot's sight."""

from typing import Any

import numpy as np

_LINGERS = 1.0
"""Seconds after a sighting for which a step counts as in contact."""


def in_contact(is_seen: Any, dt: float) -> Any:
    """Both are masks whose first axis is the steps."""
    steps = np.arange(len(is_seen)).reshape(-1, *[1] * (is_seen.ndim - 1))
    last_seen = np.maximum.accumulate(np.where(is_seen, steps, -np.inf))
    return steps - last_seen <= _LINGERS / dt + 1e-9
