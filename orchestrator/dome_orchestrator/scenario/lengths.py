"""Lengths that a scenario gives in units of S, as in ``range = "4 S"``."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from dome_broker.faults import KINDS
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario

_IN_S = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*\*?\s*S(\^2)?\s*")
_POWERS = {"m": 1, "m/s": 1, "m^2/s": 2}


def in_metres(keys: Any, scale: float, name: str = "") -> Any:
    """The keys with each such length as a number. A plug-in's options are its own business."""
    if isinstance(keys, Mapping):
        return {
            inner: value if inner == "options" else in_metres(value, scale, inner)
            for inner, value in keys.items()
        }
    if isinstance(keys, list):
        return [in_metres(item, scale, name) for item in keys]
    if not (isinstance(keys, str) and name in _powers() and (match := _IN_S.fullmatch(keys))):
        return keys
    power = _powers()[name]
    if bool(match[2]) != (power == 2):
        raise BadInput(f'{name} = "{keys}": its unit is {"S^2" if power == 2 else "S"}')
    return float(match[1]) * scale**power


@cache
def _powers() -> dict[str, int]:
    """By the name of a key in any table: the power of S that it may be given in."""
    tables = [item.type for item in fields(Scenario) if is_dataclass(item.type)]
    return {
        item.name: _POWERS[item.metadata["unit"]]
        for table in (*tables, *KINDS.values())
        for item in fields(table)
        if item.metadata.get("unit") in _POWERS
    }
