"""Tracks in tables: CSV, Parquet, TUM, EuRoC, KITTI and PX4's logs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.files import tables
from dome_orchestrator.tracks import clocks, names
from dome_orchestrator.tracks.fixes import Fixes, choose, option
from dome_orchestrator.tracks.layout import Layout, find_layout
from dome_orchestrator.tracks.track import spread

METRES_PER_DEGREE = 111_000.0
_USUAL_FRAMES = 10, 25.0
"""The pedestrian sets give every so many frames, of a video with so many a second."""
_OTHER_SPELLING = r"^[-+(]?\d[\d.,' \x{a0}\x{202f}]*([-)]| ?[a-zA-Z°]{1,7})?$"


@dataclass
class Cells:
    """The columns that were read, by their index in the file."""

    path: Path
    labels: list[str]
    columns: dict[int, pa.ChunkedArray]
    text: tables.TextTable | None

    def keep(self, rows: pa.ChunkedArray) -> None:
        self.columns = {index: column.filter(rows) for index, column in self.columns.items()}

    def parsed(self, index: int) -> pa.ChunkedArray:
        column = self.columns[index]
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return column
        decimal = self.text.decimal if self.text else "."
        return tables.parse_numbers(column.cast(pa.string()), decimal)

    def numbers(self, index: int) -> pa.ChunkedArray:
        """A stray cell is damage. Many numbers in a foreign spelling are for the user to mend."""
        column, numbers = self.columns[index], self.parsed(index)
        if numbers.null_count > column.null_count:
            unread = column.filter(pc.is_null(numbers)).drop_null().cast(pa.string())
            foreign = unread.filter(pc.match_substring_regex(unread, _OTHER_SPELLING))
            if len(foreign) > max(2, len(column) // 100) or 2 * len(unread) > len(column):
                cell = (foreign if len(foreign) else unread)[0].as_py()
                line = f", line {self.text.line_of(cell)}" if self.text else ""
                raise BadInput(
                    f"{self.path}{line}: {cell[:40]!r} in column {self.labels[index]!r} is not a "
                    "plain number. Write it like -1234.5, without thousands marks or units."
                )
        return numbers


def read(path: Path, target: Target, takes_all: bool = False) -> Fixes:
    """If it ``takes_all``, a file of several vehicles needs no choice."""
    cells, layout = _load(path, target)
    taken = {"format": layout.kind}
    damaged = len(cells.text.damaged) if cells.text else 0
    if all(cells.columns[index].null_count for index in cells.columns):
        filled = np.any([column.is_valid().to_numpy() for column in cells.columns.values()], axis=0)
        cells.keep(pa.array(filled))
    ids = _vehicle_column(cells, layout, target)
    if ids is not None and takes_all and target.vehicle is None:
        cells.keep(cells.columns[ids].is_valid())
    elif ids is not None:
        taken["vehicle"], ids = _pick_vehicle(cells, ids, target), None
    no_fix = _drop_unfixed(cells, layout)
    if not len(cells.columns[layout.position[0]]):
        raise BadInput(f"{path}: it has no rows with a position.")
    axes, position = _positions(cells, layout, target)
    vehicles, one_vehicle = None, slice(None)
    if ids is not None:
        vehicles = cells.columns[ids].combine_chunks().dictionary_encode().indices.to_numpy()
        one_vehicle = vehicles == np.bincount(vehicles).argmax()
    if layout.counts_frames:
        times, taken["time"] = _times_of_frames(cells, layout, target)
    elif layout.time:
        scale = METRES_PER_DEGREE if layout.frame == "geodetic" else 1.0
        times, taken["time"] = _times(cells, layout, target, axes, scale, one_vehicle)
    elif vehicles is not None:
        raise BadInput(f"{path}: several vehicles need a column of times or of frames.")
    else:
        times, taken["time"] = _outside_times(path, len(axes[0]), damaged, target)
    taken["position"] = position
    return Fixes(times, axes, layout.frame, taken, damaged, no_fix, 0, layout.notes, vehicles)


def _load(path: Path, target: Target) -> tuple[Cells, Layout]:
    if tables.is_parquet(path):
        table = tables.read_parquet(path)
        layout = find_layout(path, table.column_names, None, target)
        columns = {index: table.column(index) for index in _needed(layout)}
        return Cells(path, table.column_names, columns, None), layout
    text = tables.TextTable(path)
    layout = find_layout(path, text.names, text, target)
    needed = _needed(layout)
    columns = dict(zip(needed, text.read(needed).columns, strict=True))
    return Cells(path, text.names, columns, text), layout


def _needed(layout: Layout) -> list[int]:
    extras = [*layout.vehicle, *layout.fix_type, *layout.hemispheres.values()]
    return sorted({*layout.position, *layout.time, *extras})


def _drop_unfixed(cells: Cells, layout: Layout) -> int:
    """Drop rows that leave the position empty, or say that there is no fix. Returns how many."""
    if not layout.time:
        return 0  # Rows are matched to their times by number.
    first, second = (cells.columns[index] for index in layout.position[:2])
    fixed = pc.or_(first.is_valid(), second.is_valid())
    for index in layout.fix_type:
        # To PX4 and MAVLink, 0 and 1 are no fix. Other loggers count differently.
        lacking = pc.less(cells.parsed(index), 2 if layout.kind == "PX4" else 1)
        fixed = pc.and_not(fixed, lacking.fill_null(False))
    dropped = len(fixed) - int(pc.sum(fixed).as_py() or 0)
    if dropped:
        cells.keep(fixed)
    return dropped


def _vehicle_column(cells: Cells, layout: Layout, target: Target) -> int | None:
    for index in layout.vehicle:
        column = cells.columns[index]
        distinct = pc.count_distinct(column).as_py()
        # A column that hardly repeats numbers the rows.
        several = 1 < distinct <= len(column) / 2
        last_chance = target.vehicle is not None and index == layout.vehicle[-1]
        if distinct and (several or last_chance or target.vehicle_column):
            return index
    if target.vehicle is not None:
        raise BadInput(
            f"{cells.path}: no column names vehicles. Give {option('vehicle_column', 'NAME')}."
        )
    return None


def _pick_vehicle(cells: Cells, index: int, target: Target) -> str:
    ids = cells.columns[index].cast(pa.string())
    counts = {row["values"]: row["counts"] for row in ids.value_counts().to_pylist()}
    counts.pop(None, None)
    what = f"vehicles in column {cells.labels[index]!r}"
    vehicle = choose(cells.path, what, "vehicle", counts, target.vehicle)
    cells.keep(pc.equal(ids, vehicle))
    return f"{cells.labels[index]} {vehicle}"


def _positions(cells: Cells, layout: Layout, target: Target) -> tuple[list[Floats], str]:
    axes, described = [], []
    written = [names.parse(cells.labels[index]).unit for index in layout.position]
    columns = [clocks.floats(cells.numbers(index)) for index in layout.position]
    for axis, index in layout.hemispheres.items():
        negative = pc.match_substring_regex(cells.columns[index].cast(pa.string()), "(?i)^[SW]")
        columns[axis] = np.where(negative.fill_null(False), -np.abs(columns[axis]), columns[axis])
    scaled_integers = layout.frame == "geodetic" and any(map(_times_1e7, columns[:2]))
    for axis, index in enumerate(layout.position):
        values, label = columns[axis], cells.labels[index]
        unit: str | None
        if layout.frame == "geodetic" and axis < 2:
            factors, name = names.DEGREES, "angle_unit"
            unit = target.angle_unit or ("deg1e7" if scaled_integers else written[axis] or "deg")
            unit = "deg" if unit in ("n", "e", "degn", "dege", "wgs84") else unit
        else:
            factors, name = names.METRES, "length_unit"
            shared = None if layout.frame == "geodetic" else written[0]
            unit = target.length_unit or written[axis] or shared
            if unit is None and scaled_integers:
                unit = "mm"  # As PX4 and MAVLink pair them.
            if unit is None and layout.kind == "table":
                note = f"Lengths name no unit, so metres were assumed. See {option(name)}."
                if note not in layout.notes:
                    layout.notes.append(note)
            unit = unit or "m"
        if unit not in factors:
            raise BadInput(
                f"{cells.path}: column {label!r} is in {unit!r}, which is not one of "
                f"{', '.join(factors)}. Convert it, or give {option(name)}."
            )
        axes.append(values if factors[unit] == 1 else values * factors[unit])
        described.append(f"{_shown(label)} in {unit}")
    return axes, ", ".join(described)


def _times_1e7(degrees: Floats) -> bool:
    sample = degrees[spread(len(degrees))]
    sample = np.abs(sample[np.isfinite(sample) & (sample != 0)])
    return bool(len(sample) and np.median(sample) > 1e5 and (sample % 1 == 0).all())


def _shown(label: str) -> str:
    return f"column {label}" if label.isdecimal() else label


def _times(
    cells: Cells, layout: Layout, target: Target, axes: list[Floats], scale: float, one_vehicle: Any
) -> tuple[Floats, str]:
    """A unit that is not named is told from the rows of ``one_vehicle``."""
    index, *rest = layout.time
    column, label = cells.columns[index], cells.labels[index]
    companion = names.parse(cells.labels[rest[0]]) if rest else None
    is_dates = pa.types.is_temporal(column.type) or target.time_format
    if is_dates or 2 * (cells.parsed(index).null_count - column.null_count) > len(column):
        if not is_dates and not pc.any(pc.match_substring_regex(column, "[:/a-zA-Z]")).as_py():
            cells.numbers(index)
        if companion and companion.joined == "date" and clocks.is_time_of_day(column):
            dates = cells.columns[rest[0]].cast(pa.string())
            # Six bare digits could be in any order, and the time of day will do without them.
            if not pc.all(pc.match_substring_regex(dates, r"^\d{1,6}$")).as_py():
                column = pc.binary_join_element_wise(dates, column.cast(pa.string()), " ")
                label = f"{cells.labels[rest[0]]} and {label}"
        seconds = clocks.from_dates(cells.path, label, column, target.time_format)
        return seconds, f"{_shown(label)} as dates and times"

    values, origin = clocks.offsets(cells.numbers(index))
    if companion and companion.unit == "ns":
        nanoseconds = clocks.floats(cells.numbers(rest[0]))
        if np.nanmax(nanoseconds, initial=0) < 1e9 and not np.any(values % 1 > 0):
            return values + nanoseconds * 1e-9, f"{label} in s plus {cells.labels[rest[0]]} in ns"
    name = names.parse(label)
    unit: str | None = target.time_unit or (name.unit if name.unit in names.SECONDS else None)
    if unit is None and layout.kind == "PX4" and name.words[:1] == ("timestamp",):
        unit = "us"
    if unit is None and name.joined == "fieldheaderstamp":
        unit = "ns"  # As `rostopic echo -p` writes it.
    if unit is None:
        metres = axes if scale == 1 else [axis * scale for axis in axes[:2]]
        metres = [axis[one_vehicle] for axis in metres]
        unit = clocks.infer_unit(cells.path, label, values[one_vehicle], origin, metres)
        layout.notes.append(
            f"Times name no unit; {unit} fits their size and spacing. See {option('time_unit')}."
        )
    return values * names.SECONDS[unit] if unit != "s" else values, f"{_shown(label)} in {unit}"


def _times_of_frames(cells: Cells, layout: Layout, target: Target) -> tuple[Floats, str]:
    frames, rate = clocks.floats(cells.numbers(layout.time[0])), target.rate
    if rate is None:
        steps = np.diff(np.unique(frames[np.isfinite(frames)]))
        if not len(steps) or np.median(steps) != _USUAL_FRAMES[0]:
            raise BadInput(
                f"{cells.path}: its times are frame numbers. Give the video's frames a second "
                f"with {option('rate', 'HZ')}."
            )
        rate = _USUAL_FRAMES[1]
        layout.notes.append(
            f"Every tenth frame is given, so {rate:g} frames a second were assumed, as in the ETH "
            f"and UCY sets. See {option('rate')}."
        )
    return frames / rate, f"{_shown(cells.labels[layout.time[0]])} at {rate:g} frames a second"


def _outside_times(path: Path, count: int, damaged: int, target: Target) -> tuple[Floats, str]:
    """Times for a file of poses alone, from a rate or from the file beside it."""
    if damaged:
        raise BadInput(
            f"{path}: {damaged} damaged rows put the rest out of step with their times. Mend them."
        )
    if target.rate:
        return np.arange(count) / target.rate, f"{target.rate:g} rows a second"
    beside = [path.with_name(f"{path.stem}_times.txt"), path.with_name("times.txt")]
    source = Path(target.times) if target.times else next(filter(Path.exists, beside), None)
    if source is None:
        raise BadInput(
            f"{path}: KITTI poses have no times, and there is no {beside[0].name} or times.txt "
            f"beside them. Give {option('times', 'FILE')} or {option('rate', '10')}."
        )
    text = tables.TextTable(source)
    column = text.read([0]).column(0)
    if len(column) != count:
        raise BadInput(f"{source}: it has {len(column):,} times for the {count:,} poses of {path}.")
    cells = Cells(source, text.names, {0: column}, text)
    if target.time_format or cells.parsed(0).null_count == count or "timestamp" in str(column.type):
        return clocks.from_dates(source, "1", column, target.time_format), f"{source.name} as dates"
    unit = target.time_unit or "s"
    return clocks.offsets(cells.numbers(0))[0] * names.SECONDS[unit], f"{source.name} in {unit}"
