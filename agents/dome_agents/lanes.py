"""The few functions that let one piece of code run on a robot's floats and on stacked arrays.

An array holds one lane for each robot and run. Code that uses only operators and these functions,
and never branches on a value, gives each lane the very bits that it gives one robot. That is why
floats go through NumPy's functions here: those of ``math`` can differ in the last bit.
"""

import math
from typing import Any

import numpy as np

from dome_bus.vectors import Number, Vec

_ARRAY = np.ndarray
NEVER = -(1 << 40)
"""The step of something that has not happened."""


class LanesDiffer(Exception):
    """The lanes cannot go on together, so the engine must run their robots one by one."""


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Choose between numbers, or between tuples of them such as vectors, matrices and shares."""
    if type(condition) is not _ARRAY:
        return if_true if condition else if_false
    kind = type(if_true)
    if not isinstance(if_true, tuple | list):
        if if_true is not None and if_false is not None and not isinstance(if_false, tuple):
            return np.where(condition, if_true, if_false)
    elif isinstance(if_false, tuple | list):
        parts = [where(condition, a, b) for a, b in zip(if_true, if_false, strict=True)]
        return parts if kind is list else tuple.__new__(kind, parts)
    if if_true is not if_false:
        raise LanesDiffer  # Such as a covariance that is a matrix in one lane, and None in another.
    return None


def negated(condition: Any) -> Any:
    return condition ^ True


def any_lane(condition: Any) -> bool:
    """For skipping work that no lane needs. A lane's result must not depend on the answer."""
    return bool(condition.any() if type(condition) is _ARRAY else condition)


def minimum(a: Number, b: Number) -> Number:
    if type(a) is _ARRAY or type(b) is _ARRAY:
        return np.minimum(a, b)
    return a if a < b else b


def maximum(a: Number, b: Number) -> Number:
    if type(a) is _ARRAY or type(b) is _ARRAY:
        return np.maximum(a, b)
    return a if a > b else b


def clip(value: Number, bound: Number) -> Number:
    """Keep a value between ``-bound`` and ``bound``."""
    if type(value) is _ARRAY:
        return np.clip(value, -bound, bound)
    return bound if value > bound else -bound if value < -bound else value


def sqrt(value: Number) -> Number:
    return np.sqrt(value) if type(value) is _ARRAY else math.sqrt(value)


def norm(vector: Vec) -> Number:
    return sqrt(vector.dot(vector))


def capped(vector: Vec, length: Number) -> Vec:
    """No longer than this."""
    own = norm(vector)
    part: float = where(own > length, length / (own + 1e-300), 1.0)
    return vector * part


def distance(a: Vec, b: Vec) -> Number:
    """``norm(a - b)``, in a third of the time on floats."""
    x, y = a[0] - b[0], a[1] - b[1]
    square = x * x + y * y
    if len(a) == 3:
        z = a[2] - b[2]
        square = square + z * z
    return np.sqrt(square) if type(square) is _ARRAY else math.sqrt(square)


def add_scaled(a: Vec, b: Vec, weight: Number) -> Vec:
    """``a + b * weight``, in half the time on floats."""
    x, y = a[0] + b[0] * weight, a[1] + b[1] * weight
    return Vec((x, y) if len(a) == 2 else (x, y, a[2] + b[2] * weight))


def blend(a: Vec, a_weight: Number, b: Vec, b_weight: Number) -> Vec:
    """``a * a_weight + b * b_weight``, in half the time on floats."""
    x, y = a[0] * a_weight + b[0] * b_weight, a[1] * a_weight + b[1] * b_weight
    return Vec((x, y) if len(a) == 2 else (x, y, a[2] * a_weight + b[2] * b_weight))


def exp(value: Number) -> Number:
    if type(value) is _ARRAY:
        return np.exp(value)
    return float(np.exp(value)) if value else 1.0


def log(value: Number) -> Number:
    return np.log(value) if type(value) is _ARRAY else float(np.log(value))


def cos_sin(angle: Number) -> tuple[Number, Number]:
    if type(angle) is _ARRAY:
        return np.cos(angle), np.sin(angle)
    return float(np.cos(angle)), float(np.sin(angle))


def atan2(y: Number, x: Number) -> Number:
    angle = np.arctan2(y, x)
    return angle if type(angle) is _ARRAY else float(angle)


def wrapped(angle: Number) -> Number:
    """Within half a turn of 0."""
    return (angle + math.pi) % math.tau - math.pi


def rotate(vector: Vec, cos: Number, sin: Number) -> Vec:
    """Turn about the vertical axis."""
    x, y = cos * vector[0] - sin * vector[1], sin * vector[0] + cos * vector[1]
    return Vec((x, y) if len(vector) == 2 else (x, y, vector[2]))
