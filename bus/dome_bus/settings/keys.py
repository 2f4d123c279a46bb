"""How a scenario key is declared.

The orchestrator checks these dataclasses with pydantic, which reads the bounds from each field's
metadata. Robots use them as they are, so boards need no pydantic.
"""

import math
import operator
from collections.abc import Mapping
from dataclasses import MISSING, Field, field, fields, is_dataclass, replace
from typing import Any, ClassVar, TypeVar

Settings = TypeVar("Settings")

LARGEST = 1e12
"""No setting or coordinate is larger, so squares and sums of them stay finite."""
SMALLEST = 1e-12
"""No setting that must be above 0 is smaller, so dividing by one stays finite."""
_BOUNDS = {
    "ge": (operator.ge, "at least"),
    "gt": (operator.gt, "above"),
    "le": (operator.le, "at most"),
}


class Section:
    """A table of a scenario file."""

    __pydantic_config__: ClassVar[Any] = {
        "extra": "forbid",
        "allow_inf_nan": False,
        "defer_build": True,
    }


def key(default: Any, doc: str, unit: str = "", **bounds: float) -> Any:
    """Declare a key. ``unit`` is in pint's spelling; ``bounds`` are ge, gt, le and lt."""
    metadata = {"description": doc, "unit": unit, **bounds}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def required(doc: str, unit: str = "", **bounds: float) -> Any:
    """Declare a key that has no default."""
    return key(MISSING, doc, unit, **bounds)


def probability(default: float, doc: str) -> Any:
    return key(default, doc, ge=0, le=1)


def scaled(factor: float, doc: str, unit: str = "m", power: int = 1, **bounds: float) -> Any:
    """Declare a key that, left unset, is ``factor * S**power``.

    S is the distance that the target covers in a second.
    """
    metadata = {"description": doc, "unit": unit, "scaled": (factor, power), "le": LARGEST}
    return field(default=math.nan, metadata=metadata | bounds)


def out_of_bounds(item: "Field[Any]", value: float) -> str | None:
    """The bound that a value breaks, in words. It is for robots, which have no pydantic."""
    for bound, (holds, words) in _BOUNDS.items():
        if bound in item.metadata and not holds(value, item.metadata[bound]):
            return f"{words} {item.metadata[bound]:g}"
    return None


def with_scale(settings: Settings, scale: float) -> Settings:
    """Fill in the ``scaled`` keys that were left unset, in this table and those inside it."""
    table: Any = settings
    filled = {}
    for item in fields(table):
        value = getattr(table, item.name)
        if is_dataclass(value):
            filled[item.name] = with_scale(value, scale)
        elif "scaled" in item.metadata and math.isnan(value):
            factor, power = item.metadata["scaled"]
            filled[item.name] = factor * scale**power
    resolved: Settings = replace(table, **filled)
    return resolved


def without_numpy(value: Any) -> Any:
    """Settings given from Python, with NumPy's numbers and arrays as Python's own."""
    if isinstance(value, Mapping):
        return {name: without_numpy(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_numpy(item) for item in value]
    return value.tolist() if type(value).__module__ == "numpy" else value
