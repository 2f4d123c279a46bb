"""Which columns of a table make the track."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Frame, Target
from dome_orchestrator.files.tables import TextTable
from dome_orchestrator.tracks import names as vocabulary
from dome_orchestrator.tracks.fixes import option

_EUROC = ["px", "py", "pz", "qw", "qx", "qy", "qz"]
_FRAME = re.compile(r"frame(id|no|num|number|index|idx)?")
_PX4_SIGNS = ({"eph", "epv"}, {"xyvalid", "zvalid"}, {"timestampsample"}, {"timeutc"})


@dataclass
class Layout:
    kind: str
    position: tuple[int, ...]
    frame: Frame = "enu"
    time: list[int] = field(default_factory=list)
    """The time column, then any that adds to it: nanoseconds, or the date."""
    vehicle: list[int] = field(default_factory=list)
    """Columns that may tell vehicles apart."""
    fix_type: list[int] = field(default_factory=list)
    counts_frames: bool = False
    """Whether the time column holds a video's frame numbers."""
    hemispheres: dict[int, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def find_layout(path: Path, labels: list[str], text: TextTable | None, target: Target) -> Layout:
    # A comment above the rows may be a header, or just a remark with the right number of words.
    named = text is None or (text.has_header and not text.header_is_comment)
    names = [vocabulary.parse(label) for label in labels]
    joined = [name.joined for name in names]
    groups = vocabulary.position_groups(names)
    timeless = bool(target.times or target.rate)
    if target.columns:
        position = tuple(_index(path, labels, name) for name in target.columns.split(","))
        if len(position) not in (2, 3) or len(set(position)) < len(position):
            raise BadInput(f"{path}: {option('columns')} takes 2 or 3 different columns.")
        group = next((g for g in groups if set(g.columns[:2]) == set(position[:2])), None)
        layout = Layout("table", position)
        if group and group.frame != "enu":
            layout = Layout("table", group.columns[:2] + position[2:], group.frame)
    elif groups or named or text is None:
        layout = _by_name(path, labels, groups)
    else:
        layout = _by_count(text, timeless)
    if target.frame == "geodetic":
        layout.frame = "geodetic"
    if "timestamp" in joined and any(signs <= set(joined) for signs in _PX4_SIGNS):
        layout.kind = "PX4"
        layout.frame = "ned" if layout.frame == "enu" else layout.frame
    elif joined[1:8] == ["tx", "ty", "tz", "qx", "qy", "qz", "qw"]:
        layout.kind = "TUM"
    elif [name.replace("rsr", "").replace("rs", "") for name in joined[1:8]] == _EUROC:
        layout.kind = "EuRoC"
    if layout.frame == "geodetic":
        layout.hemispheres = vocabulary.hemisphere_columns(names)
        heights = vocabulary.qualified_heights(names)
        if len(layout.position) == 2 and heights and not target.columns:
            layout.position += (heights[0],)
            listed = ", ".join(labels[index] for index in heights)
            layout.notes.append(f"Of {listed}, the first is the height. See {option('columns')}.")
        layout.fix_type = [index for index, name in enumerate(joined) if name == "fixtype"][:1]

    if target.time_column and not timeless:
        layout.time = _with_companion(_index(path, labels, target.time_column), names)
        is_of_frames = _FRAME.fullmatch(joined[layout.time[0]]) or layout.counts_frames
        layout.counts_frames = bool(is_of_frames) and not target.time_unit
    elif frames := layout.time if layout.counts_frames else _frame_column(names, target):
        layout.time, layout.counts_frames = frames, True
    elif timeless:
        layout.time = []
    elif clocks := vocabulary.time_columns(names):
        layout.time = _with_companion(clocks[0], names)
        if others := [labels[index] for index in clocks if index not in layout.time]:
            layout.notes.append(
                f"Other time columns: {', '.join(others)}. {option('time_column')} picks one."
            )
    elif not named and target.columns and 0 not in layout.position:
        layout.time = [0]
    elif not layout.time and layout.kind != "KITTI":
        raise BadInput(
            f"{path}: no time column among {', '.join(labels)}. Name it with "
            f"{option('time_column', 'NAME')}, or give {option('rate', 'HZ')}."
        )

    if target.vehicle_column is None:
        layout.vehicle = vocabulary.vehicle_columns(names) if groups or named else layout.vehicle
    else:
        is_given = target.vehicle_column != "none"
        layout.vehicle = [_index(path, labels, target.vehicle_column)] if is_given else []
        if set(layout.vehicle) & {*layout.position, *layout.time}:
            raise BadInput(
                f"{path}: column {target.vehicle_column} cannot tell vehicles apart and be a time "
                f"or a position too. Give {option('columns', 'X,Y')} and {option('time_column')}."
            )
    return layout


def _frame_column(names: list[vocabulary.Name], target: Target) -> list[int]:
    """In a file of several vehicles that has no clock. A rate is then that of its frames."""
    has_vehicles = target.vehicle_column or vocabulary.vehicle_columns(names)
    if target.times or vocabulary.time_columns(names) or not has_vehicles:
        return []
    return [index for index, name in enumerate(names) if _FRAME.fullmatch(name.joined)][:1]


def _index(path: Path, labels: list[str], given: str | int) -> int:
    wanted = str(given).strip()
    for spell in (str, str.casefold, lambda label: vocabulary.parse(label).joined or label):
        spelled = [spell(label) for label in labels]
        if spell(wanted) in spelled:
            return spelled.index(spell(wanted))
    if wanted.isdecimal() and 1 <= int(wanted) <= len(labels):
        return int(wanted) - 1
    raise BadInput(f"{path}: there is no column {wanted!r}. It has {', '.join(labels)}.")


def _by_name(path: Path, labels: list[str], groups: list[vocabulary.PositionColumns]) -> Layout:
    def listed(some: list[vocabulary.PositionColumns]) -> str:
        return " or ".join(",".join(labels[index] for index in group.columns) for group in some)

    if not groups:
        raise BadInput(
            f"{path}: no x and y, or latitude and longitude, among the columns "
            f"{', '.join(labels)}. Name them with {option('columns', 'X,Y[,Z]')}."
        )
    best = [group for group in groups if group.plain] or groups
    if len(best) > 1:
        raise BadInput(
            f"{path}: it has several sets of position columns: {listed(groups)}. "
            f"Pick one with {option('columns', listed(best[:1]))}."
        )
    layout = Layout("table", best[0].columns, best[0].frame)
    if others := [group for group in groups if group is not best[0]]:
        layout.notes.append(
            f"Other position columns: {listed(others)}. {option('columns')} picks one set."
        )
    return layout


def _by_count(text: TextTable, timeless: bool) -> Layout:
    count = len(text.names)
    spelled_out = f"as in {option('time_column', '1')} and {option('columns', '2,3')}"
    if count == 4 and (layout := _of_pedestrians(_as_numbers(text.sample))):
        return layout
    if count == 4 and text.numbered and not timeless and _rises(text.sample, 1):
        raise BadInput(
            f"{text.path}: with no header, this could be time, x, y, z or row number, time, x, y. "
            f"Count the columns from 1, {spelled_out}."
        )
    first = int(text.numbered and count in (5, 9, 13, 18))
    count -= first
    if count in (12, 13):
        position = tuple(first + count - 12 + index for index in (3, 7, 11))
        return Layout("KITTI", position, "camera", [first] if count == 13 else [])
    if count in (8, 17):
        position = (first + 1, first + 2, first + 3)
        return Layout("TUM" if count == 8 else "EuRoC", position, time=[first])
    position = tuple(range(first + (not timeless), len(text.names)))
    if len(position) in (2, 3):
        note = f"There is no header, so columns were taken in order. See {option('columns')}."
        return Layout("table", position, time=[first], notes=[note])
    raise BadInput(
        f"{text.path}: it has {len(text.names)} columns and no header that fits them, which is not "
        f"TUM (8), KITTI (12) or time, x, y, z. Count the columns from 1, {spelled_out}."
    )


def _as_numbers(rows: list[list[str]]) -> Floats:
    """The first four cells of those rows that have no damage."""
    numbers = []
    for row in rows:
        with suppress(ValueError):
            numbers.append([float(cell.replace(",", ".")) for cell in row[:4]])
    table = np.array([row for row in numbers if len(row) == 4]).reshape(-1, 4)
    sound: Floats = table[np.isfinite(table).all(axis=1)]
    return sound


def _of_pedestrians(rows: Floats) -> Layout | None:
    """For rows of a time and a person, in either order, and then x and y.

    Were they time, x, y and z, time would stand still or go back. Of two columns of whole numbers,
    the person's is the one within which positions move least from one time to the next.
    """
    if (np.diff(rows[:, 0]) > 0).all() or len(np.unique(rows[:, :2], axis=0)) < 0.9 * len(rows):
        return None
    is_whole, strides = (rows[:, :2] % 1 == 0).all(axis=0).tolist(), {}
    for column in (1, 0):
        steps = np.diff(rows[np.lexsort([rows[:, 1 - column], rows[:, column]])], axis=0)
        is_same = steps[:, column] == 0
        if is_whole[column] and 0.5 < is_same.mean() < 1:
            strides[column] = float(np.median(np.hypot(*steps[is_same, 2:].T)))
    if not strides:
        return None
    ids = min(strides, key=strides.__getitem__)
    return Layout("pedestrians", (2, 3), time=[1 - ids], vehicle=[ids], counts_frames=all(is_whole))


def _rises(rows: list[list[str]], column: int) -> bool:
    try:
        values = [float(row[column].replace(",", ".")) for row in rows]
    except ValueError:
        return ":" in rows[0][column]
    return values == sorted(set(values))


def _with_companion(time: int, names: list[vocabulary.Name]) -> list[int]:
    """ROS splits a stamp into seconds and nanoseconds, and loggers split off the date."""
    for index, name in enumerate(names):
        if name.words == names[time].words and (names[time].unit, name.unit) == ("s", "ns"):
            return [time, index]
    dates = [index for index, name in enumerate(names) if name.joined == "date" and index != time]
    return [time, *dates[:1]]
