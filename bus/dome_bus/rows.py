"""Telemetry on the wire: rows of 64-bit floats, which the receiver reads without a copy."""

from array import array
from collections.abc import Sequence
from typing import Any

FULL_BYTES = 1 << 16


class RowWriter:
    """Each row has fixed columns and list columns. The lists' lengths follow the fixed ones."""

    def __init__(self, columns: Sequence[str], list_columns: Sequence[str] = ()) -> None:
        self.columns, self.list_columns = columns, list_columns
        self._values: list[float] = []
        self._lists: list[list[float]] = [[] for _ in list_columns]
        self._numbers = 0

    def __bool__(self) -> bool:
        return bool(self._values)

    @property
    def is_full(self) -> bool:
        return 8 * (len(self._values) + self._numbers) >= FULL_BYTES

    def add(self, values: Sequence[float], lists: Sequence[Sequence[float]] = ()) -> None:
        self._values += values
        for column, items in zip(self._lists, lists, strict=True):
            column += items
            self._values.append(len(items))
            self._numbers += len(items)

    def take(self) -> dict[str, Any]:
        """The rows so far, ready for a parcel."""
        rows = {
            "values": array("d", self._values).tobytes(),
            "lists": {
                name: array("d", items).tobytes()
                for name, items in zip(self.list_columns, self._lists, strict=True)
            },
        }
        self._values, self._lists = [], [[] for _ in self.list_columns]
        self._numbers = 0
        return rows
