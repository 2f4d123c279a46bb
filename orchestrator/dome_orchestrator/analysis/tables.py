"""A user's own table of measurements, with a file that gives its columns' units."""

import difflib
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dome_bus.errors import BadInput
from dome_orchestrator.analysis import units
from dome_orchestrator.analysis.arrays import Floats
from dome_orchestrator.analysis.data import (
    FEWEST_TIMES,
    Response,
    SourceData,
    Variable,
    gather,
    number_rows,
)
from dome_orchestrator.files.tables import (
    TextTable,
    is_parquet,
    parse_numbers,
    read_bytes,
    read_table,
)

TIME_NAMES = ("t", "time", "time_s", "t_s", "seconds", "elapsed")
TEAM_NAMES = ("robots", "n_r", "nr", "n_robots", "num_robots", "team", "team_size", "agents")


def read_units(path: Path) -> dict[str, str]:
    try:
        found = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise BadInput(
            f'{path}: not a units file: {error}. Each line is like: speed = "m/s"'
        ) from None
    return _flatten(found["units"] if isinstance(found.get("units"), dict) else found)


def _flatten(table: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """TOML reads a column named with a dot as a table."""
    flat: dict[str, str] = {}
    for name, unit in table.items():
        if isinstance(unit, dict):
            flat |= _flatten(unit, f"{prefix}{name}.")
        else:
            flat[prefix + name.strip()] = str(unit).strip()
    return flat


def read_measurements(
    path: Path,
    given: Path | Mapping[str, str],
    response: str,
    time: str | None = None,
    bounds: Sequence[float] | None = None,
    only: Mapping[str, Any] | None = None,
) -> SourceData:
    """The columns that have a unit are the variables, but for the response and the time."""
    where = str(given) if isinstance(given, Path) else "units"
    unit_of = read_units(given) if isinstance(given, Path) else dict(given)
    for name, unit in unit_of.items():
        if not unit:
            raise BadInput(f'{where}: the unit of {name} is missing. Write "1" for a pure number.')
        try:
            units.dimension_of(unit)
        except BadInput as error:
            raise BadInput(f"{where}: {name}: {error}.") from None
    if bounds and not -1e100 < bounds[0] < bounds[1] < 1e100:
        raise BadInput(f"--bounds must be two finite numbers, the lower first, and is {bounds}.")
    columns = _Columns(path)
    for name, value in (only or {}).items():
        columns.keep(name, value)
    spelled = {columns.find(name): name for name in unit_of}
    response = spelled.get(columns.find(response), response)
    names = [name for name in unit_of if name != response]
    if time is not None:
        if columns.find(time) not in spelled:
            raise BadInput(f'{where}: the unit of {time} is missing. Add a line like {time} = "s".')
        time = spelled[columns.find(time)]
    else:
        time = _time_column(columns, {name: unit_of[name] for name in names})
    names = [name for name in names if name != time]
    if not names:
        raise BadInput(f'{where}: no variable has a unit. Each line is like: speed = "m/s"')

    inputs = {name: columns.numbers(name) for name in names}
    for name, column in inputs.items():
        columns.require(
            name,
            column > 0,
            "a variable must be positive, as it is raised to powers. Remove the row, or use a "
            "quantity that is, such as 1 - p for a probability p",
        )
    values = columns.numbers(response)
    times = np.zeros(len(values)) if time is None else columns.numbers(time)
    if time is not None:
        from_start = (times >= 0) & (times.min() <= 10 * np.ptp(times))
        columns.require(time, from_start, "time must count from 0 at the start of each curve")
    low, high = bounds or (0.0 if values.min() >= 0 else None, None)
    if bounds:
        inside = (bounds[0] <= values) & (values <= bounds[1])
        columns.require(response, inside, f"that is outside the bounds {low:g} to {high:g}")

    used = {*spelled, columns.find(response)}
    unused = [name for index, name in enumerate(columns.table.column_names) if index not in used]
    notes = []
    if unused:
        notes.append(f"Left out, as they have no unit in {where}: {', '.join(unused)}.")
    if response not in unit_of:
        notes.append(f"{response} has no unit in {where}, so it is taken as a pure number.")
    notes += [
        f"{name} is constant, so the data cannot tell what it does."
        for name, column in inputs.items()
        if np.ptp(column) == 0
    ]
    described = Response(
        name=response,
        unit=unit_of.get(response, ""),
        low=low,
        high=high,
        time_unit=None if time is None else unit_of[time],
        scaled=True,
    )
    variables = [Variable(name=name, unit=unit_of[name], powers={name: 1}) for name in names]
    try:
        data = gather(variables, described, inputs, np.arange(len(values)), times, values)
    except BadInput as error:
        raise BadInput(f"{path}: {error}.") from None
    counts = [name for name in names if units.dimension_of(unit_of[name]) == {units.ITEM: 1}]
    only_count = counts[0] if len(counts) == 1 else None
    team = next((name for name in names if name.lower() in TEAM_NAMES), only_count)
    return SourceData([({}, data)], notes, team)


def _time_column(columns: _Columns, unit_of: Mapping[str, str]) -> str | None:
    """A column named as the time, along which the other variables mostly stay the same."""
    for name, unit in unit_of.items():
        if name.lower() in TIME_NAMES and units.dimension_of(unit) == units.TIME:
            others = [columns.numbers(other) for other in unit_of if other != name]
            curves = number_rows(others).max() + 1 if others else np.inf
            if number_rows([*others, columns.numbers(name)]).max() + 1 >= FEWEST_TIMES * curves:
                return name
    return None


class _Columns:
    """A table's columns, found by name however it is capitalised, with errors that say where."""

    def __init__(self, path: Path) -> None:
        self.path, self.table = path, read_table(path)
        if self.table.num_rows == 0:
            raise BadInput(f"{path}: too few rows: the table is empty.")
        self.rows = np.arange(self.table.num_rows)

    def keep(self, name: str, value: Any) -> None:
        cells = self.table.column(self.find(name)).to_pylist()
        self.rows = self.rows[[cells[row] in (value, str(value)) for row in self.rows]]
        if not len(self.rows):
            raise BadInput(f"{self.path}: no row has {name} = {value}.")

    def find(self, name: str) -> int:
        headers = self.table.column_names

        def plain(text: str) -> str:
            return re.sub(r"[\s_]+", " ", text).casefold()

        def bare(text: str) -> str:
            return re.sub(r"\s*[(\[].*[)\]]$", "", text)

        for spell in (str, bare, plain, lambda text: plain(bare(text))):
            found = [index for index, header in enumerate(headers) if spell(header) == spell(name)]
            if len(found) == 1:
                return found[0]
            if found:
                raise BadInput(f"{self.path}: {len(found)} columns are named {name}. Rename one.")
        near = difflib.get_close_matches(name, headers, 1)
        hint = f"Did you mean {near[0]}?" if near else f"It has: {', '.join(headers[:40])}."
        raise BadInput(f"{self.path}: there is no column {name}. {hint}")

    def numbers(self, name: str) -> Floats:
        column = self.table.column(self.find(name))
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            comma = not is_parquet(self.path) and TextTable(self.path).decimal == ","
            column = parse_numbers(column, "," if comma else ".")
        elif pa.types.is_temporal(column.type) or pa.types.is_nested(column.type):
            raise BadInput(f"{self.path}: {name} holds {column.type}, and it must hold numbers.")
        cells = pa.concat_arrays(column.cast(pa.float64(), safe=False).chunks)
        # `to_numpy` would import pandas, which takes about as long as the whole fit.
        every = cells.to_pylist() if cells.null_count else np.from_dlpack(cells)
        values = np.asarray(every, dtype=float)[self.rows]
        self.require(name, np.abs(values) < 1e100, "a number is needed. Mend or remove the row")
        return values

    def require(self, name: str, good: np.ndarray, reason: str) -> None:
        if not good.all():
            row = int(self.rows[good.argmin()])
            cell = self.table.column(self.find(name))[row].as_py()
            shown = "empty" if cell is None else repr(cell)
            raise BadInput(f"{self.path}, data row {row + 1}: {name} is {shown}, but {reason}.")
