"""Telemetry on the wire: rows of 64-bit floats, which the receiver reads without a copy."""

import struct
from array import array
from collections.abc import Sequence
from typing import Any

FULL_BYTES = 1 << 16


class RowWriter:
    """Each row has fixed columns and list columns. The lists' lengths follow the fixed ones."""

    def __init__(self, columns: Sequence[str], list_columns: Sequence[str] = ()) -> None:
        self.columns, self.list_columns = columns, list_columns
        self._pack = struct.Struct(f"<{len(columns) + len(list_columns)}d").pack
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._values = bytearray()
        self._lists = [array("d") for _ in self.list_columns]
        self._sightings = array("d")
        self._items = 0

    def __bool__(self) -> bool:
        return bool(self._values)

    @property
    def is_full(self) -> bool:
        return len(self._values) + 8 * self._items >= FULL_BYTES

    def add(self, values: Sequence[float], lists: Sequence[Sequence[float]] = ()) -> None:
        self._values += self._pack(*values, *map(len, lists))
        for index, items in enumerate(lists):
            self._lists[index].extend(items)
            self._items += len(items)

    def add_sighting(self, values: Sequence[float]) -> None:
        """A row of ``sighting_rows``, of the step that is added next."""
        self._sightings.extend(values)
        self._items += len(values)

    def take(self) -> dict[str, Any]:
        """The rows so far, ready for a parcel."""
        lists = dict(zip(self.list_columns, map(bytes, self._lists), strict=True))
        rows = {"values": bytes(self._values), "lists": lists}
        if self._sightings:
            rows["sightings"] = bytes(self._sightings)
        self._start_afresh()
        return rows
