"""Refuses numbers that are within their keys' bounds, but that no run could compute with."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from dome_broker.faults.base import Fault
from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST, SMALLEST
from dome_bus.settings.scenario import Scenario

_SLOWEST, _FASTEST = 1e-6, 1e6
"""Some defaults go as the square of the target's speed."""


def refuse_extremes(scenario: Scenario, faults: Sequence[Fault]) -> None:
    if not _SLOWEST <= scenario.target.speed <= _FASTEST:
        raise BadInput(f"target.speed must be from {_SLOWEST:g} to {_FASTEST:g} m/s")
    if any(abs(seconds) > LARGEST for seconds in scenario.predictors.reassign_at):
        raise BadInput(f"predictors.reassign_at has a time beyond {LARGEST:g} s")
    _refuse_tiny_numbers(scenario, "")
    for index, fault in enumerate(faults):
        _refuse_tiny_numbers(fault, f"faults[{index}].")


def _refuse_tiny_numbers(table: Any, prefix: str) -> None:
    """A key must be above 0 because it divides, and 1e-300 does that no better than 0."""
    for item in fields(table):
        value = getattr(table, item.name)
        if is_dataclass(value):
            _refuse_tiny_numbers(value, f"{prefix}{item.name}.")
        elif item.metadata.get("gt") == 0 and value is not None and value < SMALLEST:
            raise BadInput(f"{prefix}{item.name} = {value!r}: it should be at least {SMALLEST:g}")
