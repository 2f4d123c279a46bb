"""The columns of a robot's telemetry: those of its mission, and those that every robot has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

COUNTS = ("received", "late", "duplicated", "rejected")
"""Of the shares that arrived in a step."""


class Row(NamedTuple):
    """One step's numbers and lists of numbers, or the names of their columns."""

    values: Sequence[Any]
    lists: Sequence[Any]


def whole_row(
    mission: Row, step: Any, counts: Sequence[Any], latency: Any, heard: Any, ages: Any
) -> Row:
    return Row((step, *mission.values, *counts, latency), (heard, ages, *mission.lists))


def telemetry_columns(columns: Sequence[str], list_columns: Sequence[str]) -> Row:
    return whole_row(Row(columns, list_columns), "step", COUNTS, "latency", "heard", "ages")
