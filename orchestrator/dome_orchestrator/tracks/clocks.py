"""A table's time column as seconds: numbers in any unit, dates, or times of day."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_orchestrator.tracks.fixes import option
from dome_orchestrator.tracks.names import SECONDS
from dome_orchestrator.tracks.track import spread

Option = Callable[..., str]
"""Spells an option, with a value or without, for a message."""

DAY = 86400.0
EPOCH_SECONDS = (9e8, 4.2e9)
"""From 1998 to 2103, as seconds since 1970."""
FASTEST_VEHICLE = 400.0
FASTEST_ORBIT = 12_000.0

_CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
_STAMP = (
    rf"(?i)^(?P<date>.*?)[T_ ,]*(?:{_CLOCK}) ?(?P<half>[AP]M)? ?"
    r"(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?$"
)
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y:%m:%d", "%d.%m.%Y", "%d.%m.%y", "%d %b %Y"),
    *("%d-%b-%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%d/%m/%Y"),
    *("%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%Y%m%d"),
)


def offsets(column: pa.ChunkedArray) -> tuple[Floats, float]:
    """Numbers less an origin among them, and that origin. Integers lose no digits on the way."""
    starts = range(0, len(column), len(column) // 100 + 1)
    sample = np.array([cell for start in starts if (cell := column[start].as_py()) is not None])
    sample = sample[np.isfinite(sample)]
    origin = np.sort(sample)[len(sample) // 2] if len(sample) else 0
    if not pa.types.is_integer(column.type):
        return (floats(column) - origin, float(origin)) if origin > 1e6 else (floats(column), 0.0)
    whole = column.cast(pa.int64(), safe=False)
    if whole.null_count:
        return floats(pc.subtract(whole, int(origin))), float(origin)
    return (_filled(whole) - int(origin)).astype(np.float64), float(origin)


def floats(column: pa.ChunkedArray) -> Floats:
    """A numeric column with NaN for its nulls."""
    values = column.to_numpy() if column.null_count or not len(column) else _filled(column)
    return np.asarray(values, dtype=np.float64)


def _filled(column: pa.ChunkedArray) -> NDArray[Any]:
    """``to_numpy`` imports pandas where it is installed, which takes longer than most reads."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks if len(chunk)])


def infer_unit(path: Path, name: str, values: Floats, origin: float, axes: list[Floats]) -> str:
    """The unit of times whose name gives none, where only one is plausible. ``axes`` are metres."""
    order: NDArray[Any] = spread(len(values) - 1)
    after = order + 1
    if not (values[after] >= values[order]).all():
        ranked = np.argsort(values)
        order, after = ranked[order], ranked[after]
    steps = values[after] - values[order]
    distances = np.sqrt(sum((axis[after] - axis[order]) ** 2 for axis in axes[:2]))
    usable = (steps > 0) & np.isfinite(steps + distances)
    if not usable.any():
        return "s"
    step, speed = np.median(steps[usable]), np.median(distances[usable] / steps[usable])
    for unit in ("s", "ms", "us", "ns"):
        since_1970 = EPOCH_SECONDS[0] < origin * SECONDS[unit] < EPOCH_SECONDS[1]
        if since_1970 and step * SECONDS[unit] <= 600:
            return unit
    too_fast_for_ms = speed / SECONDS["ms"] > FASTEST_VEHICLE
    if step >= 2e-4 and speed < FASTEST_ORBIT and (step < 4 or too_fast_for_ms):
        return "s"
    choices = ", ".join(
        f"{unit} ({1 / (step * seconds):.3g} Hz, {speed / seconds:.3g} m/s)"
        for unit, seconds in SECONDS.items()
        if 1e-4 <= step * seconds <= 3600
    )
    raise BadInput(
        f"{path}: the time unit of column {name!r} is unclear, as it rises by {step:.6g} a row. "
        f"It could be {choices or ', '.join(SECONDS)}. Pick one with {option('time_unit', 'UNIT')}."
    )


def is_time_of_day(column: pa.ChunkedArray) -> bool:
    first = column.drop_null()[:1].to_pylist()
    return bool(first and re.fullmatch(rf"(?i){_CLOCK} ?([AP]M|Z)?", str(first[0])))


def unwrap_days(seconds: Floats) -> Floats:
    """Times of day, carried on past midnight."""
    known = np.isfinite(seconds)
    seconds[known] = np.unwrap(seconds[known], period=DAY)
    return seconds


def from_dates(path: Path, name: str, column: pa.ChunkedArray, spelling: str | None) -> Floats:
    """Seconds from dates with times, or from times of day. A time without a zone is UTC."""
    return read_dates(path, name, column, spelling, option)[0]


def read_dates(
    path: Path, name: str, column: pa.ChunkedArray, spelling: str | None, option: Option
) -> tuple[Floats, float]:
    """Also their origin, in seconds since 1970."""
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        (counts, origin), unit = offsets(column.cast(pa.int64())), SECONDS[column.type.unit]
        return counts * unit, origin * unit
    text = column.cast(pa.string())
    if spelling:
        return np.array([_timestamp(cell, spelling) for cell in text.to_pylist()]), 0.0
    parts = pc.extract_regex(text, _STAMP)

    def part(field: str) -> pa.ChunkedArray:
        return pc.struct_field(parts, field)

    def number(field: str) -> Floats:
        digits = pc.replace_substring(pc.utf8_lpad(part(field), 1, "0"), ",", ".")
        return floats(digits.cast(pa.float64()))

    hour = number("hour")
    half = pc.utf8_upper(part("half")).to_numpy()
    hour = np.where(half == "AM", hour % 12, np.where(half == "PM", hour % 12 + 12, hour))
    zone = number("zone_hour") * 3600 + number("zone_minute") * 60
    seconds = hour * 3600 + number("minute") * 60 + number("second")
    seconds -= np.where(part("sign").to_numpy() == "-", -zone, zone)
    dates = part("date").combine_chunks().dictionary_encode()
    spelled = dates.dictionary.to_pylist()
    if spelled == [""]:
        if not pc.any(pc.not_equal(part("second"), "")).as_py():
            raise BadInput(
                f"{path}: times like {text.drop_null()[0]} in column {name!r} could be hours or "
                f"minutes. Say which, as in {option('time_format', '%M:%S')}."
            )
        return unwrap_days(seconds), 0.0
    days = np.append(_midnights(path, name, spelled, text, option), np.nan)
    origin = float(np.nanmin(days))
    return seconds + (days - origin)[dates.indices.fill_null(len(spelled)).to_numpy()], origin


def _midnights(
    path: Path, name: str, dates: list[str], text: pa.ChunkedArray, option: Option
) -> Floats:
    """Each date's start, in seconds since 1970. Readings that only shift them all are alike."""
    readings = {form: np.array([_timestamp(date, form) for date in dates]) for form in _DATES}
    most = max(np.isfinite(days).sum() for days in readings.values())
    if most == 0:
        raise BadInput(
            f"{path}: column {name!r} holds {str(text.drop_null()[:1].to_pylist())[1:-1]}, which "
            f"is no number or known date. Give {option('time_format')}, or another column."
        )
    fitting = {form: days for form, days in readings.items() if np.isfinite(days).sum() == most}
    first, *others = (days - np.nanmin(days) for days in fitting.values())
    if not all(np.array_equal(first, other, equal_nan=True) for other in others):
        raise BadInput(
            f"{path}: dates like {dates[0]} in column {name!r} could be {' or '.join(fitting)}. "
            f"Pick one, as in {option('time_format', repr(next(iter(fitting)) + ' %H:%M:%S'))}."
        )
    return next(iter(fitting.values()))


def _timestamp(text: str | None, spelling: str) -> float:
    try:
        # strptime takes six decimals at most.
        moment = datetime.strptime(re.sub(r"(\.\d{6})\d+", r"\1", text or ""), spelling)
    except ValueError, re.error:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
