"""One table of a recording: its columns by their roles, in metres, radians and seconds."""

import math
import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.recording import RecordingSettings
from dome_orchestrator.files import tables
from dome_orchestrator.tracks import clocks, names
from dome_orchestrator.tracks.table import Cells

_SPELLINGS = {
    "time": "t timestamp stamp datetime ts",
    "robot": "robotid robotname observer observerid agent agentid",
    "subject": "subjectid target targetid object objectid tag tagid marker markerid barcode",
    "landmark": "landmarkid subject subjectid tag tagid marker markerid barcode id name",
    "x": "posx px east",
    "y": "posy py north",
    "z": "posz pz height",
    "heading": "yaw theta orientation",
    "range": "distance",
    "bearing": "azimuth",
    **{f"q{part}": f"quat{part} orientation{part}" for part in "xyzw"},
}
_RADIANS = {"rad": 1.0, "deg": math.pi / 180}
_FULL_TURN = 6.3


def _key(name: str, value: str = "") -> str:
    return f"recording.{name}" + (f" = {value}" if value else "")


class Columns:
    """Empty rows are left out."""

    def __init__(self, path: Path, settings: RecordingSettings) -> None:
        self.path, self._settings = path, settings
        text = None if tables.is_parquet(path) else tables.TextTable(path)
        table = text.read() if text else tables.read_parquet(path)
        self.damaged = len(text.damaged) if text else 0
        self._cells = Cells(path, table.column_names, dict(enumerate(table.columns)), text)
        self._names = list(map(names.parse, table.column_names))
        if all(column.null_count for column in table.columns):
            filled = np.any([column.is_valid().to_numpy() for column in table.columns], axis=0)
            self._cells.keep(pa.array(filled))
        self.count = len(self._cells.columns[0])
        self._used: set[int] = set()
        self.names_time_unit = True
        """False once its times were taken for seconds without a sign that they are."""

    @property
    def unused(self) -> list[str]:
        """The columns that were not asked for."""
        return [label for n, label in enumerate(self._cells.labels) if n not in self._used]

    def has(self, role: str) -> bool:
        return self._index(role) is not None

    def require(self, *roles: str) -> None:
        for role in roles:
            if not self.has(role):
                held = ", ".join(label[:40] for label in self._cells.labels[:20])
                raise BadInput(
                    f"{self.path}: it needs the columns {', '.join(roles)}, and has no {role}. "
                    f"Its columns are {held}."
                )

    def labels(self, role: str) -> Any:
        """Names in lower case. A number is the same name however it is written."""
        index = self._index(role)
        if index is None:
            return np.full(self.count, "")
        text = self._cells.columns[index].cast(pa.string()).combine_chunks()
        coded = pc.fill_null(text, "").dictionary_encode()
        distinct = np.array([plain_name(one) for one in coded.dictionary.to_pylist()], str)
        return distinct[np.from_dlpack(coded.indices).astype(int)]

    def lengths(self, *roles: str) -> Floats:
        """A column for each role, NaN where there is none. One may name the unit for all."""
        shared = next(filter(None, map(self._unit, roles)), self._settings.length_unit or "m")
        scaled = (self._scaled(role, self._unit(role) or shared, names.METRES) for role in roles)
        return np.column_stack(list(scaled))

    def angles(self, role: str) -> Floats:
        unit = self._unit(role) or self._settings.angle_unit
        values = self._scaled(role, unit or "rad", _RADIANS)
        finite = np.abs(values[np.isfinite(values)])
        # A heading may be unwrapped, if it says so. A few wild values are only damage.
        may_be_large = unit is not None and role == "heading"
        if not may_be_large and (finite > _FULL_TURN).sum() > 0.01 * len(finite):
            label = self._cells.labels[self._index(role) or 0]
            raise BadInput(
                f"{self.path}: column {label!r} reaches {finite.max():.4g} rad, over a full turn. "
                f"If it is in degrees, name it {role}_deg, or set {_key('angle_unit', 'deg')}."
                + (" If it counts whole turns, name it heading_rad." * (role == "heading"))
            )
        return values

    def headings(self) -> Floats:
        """From a column of them, or else from a quaternion."""
        if self.has("heading") or not all(self.has(f"q{part}") for part in "xyzw"):
            return self.angles("heading")
        x, y, z, w = (self._scaled(f"q{part}", "", {"": 1.0}) for part in "xyzw")
        return np.asarray(np.arctan2(2 * (x * y + w * z), w * w + x * x - y * y - z * z))

    def times(self) -> Floats:
        """Dates are seconds since 1970, and a time without a zone is UTC."""
        index, settings = self._index("time") or 0, self._settings
        column, label = self._cells.columns[index], self._cells.labels[index]
        is_dates = pa.types.is_temporal(column.type)
        if is_dates or 2 * (self._cells.parsed(index).null_count - column.null_count) > self.count:
            if (date := self._index("date")) is not None and clocks.is_time_of_day(column):
                parts = (one.cast(pa.string()) for one in (self._cells.columns[date], column))
                column = pc.binary_join_element_wise(*parts, " ")
            seconds, origin = clocks.read_dates(
                self.path, label, column, settings.time_format, _key
            )
            return seconds + origin
        values = clocks.floats(self._cells.numbers(index))
        unit = self._unit("time") or settings.time_unit or _epoch_unit(values)
        self.names_time_unit = unit is not None
        return self._scaled("time", unit or "s", names.SECONDS)

    def _index(self, role: str) -> int | None:
        for spelling in (role, *_SPELLINGS.get(role, "").split()):
            found = [n for n, name in enumerate(self._names) if name.joined == spelling]
            if len(found) > 1:
                raise BadInput(f"{self.path}: {len(found)} columns are called {spelling}; keep one")
            if found:
                self._used.add(found[0])
                return found[0]
        return None

    def _unit(self, role: str) -> str | None:
        return None if (index := self._index(role)) is None else self._names[index].unit

    def _scaled(self, role: str, unit: str, factors: dict[str, float]) -> Floats:
        if (index := self._index(role)) is None:
            return np.full(self.count, np.nan)
        if unit not in factors:
            raise BadInput(
                f"{self.path}: column {self._cells.labels[index]!r} is in {unit!r}, which is not "
                f"one of {', '.join(factors)}"
            )
        return clocks.floats(self._cells.numbers(index)) * factors[unit]


def plain_name(name: object) -> str:
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", unicodedata.normalize("NFKC", str(name)))
    text = text.strip().strip("/").casefold()
    whole = re.fullmatch(r"0*(\d+)([.,]0*)?", text)
    return whole[1] if whole else text


def _epoch_unit(values: Floats) -> str | None:
    finite = values[np.isfinite(values)]
    middle, (first, last) = np.median(finite) if len(finite) else 0.0, clocks.EPOCH_SECONDS
    return next(
        (u for u in ("s", "ms", "us", "ns") if first < middle * names.SECONDS[u] < last), None
    )
