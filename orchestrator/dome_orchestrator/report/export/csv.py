"""One CSV table with a row for each robot and step. Lists are spaced, and NaN is left empty."""

from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dome_orchestrator.report.export.rows import scored_rows
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import Ragged


def write(run: Run, file: BinaryIO) -> None:
    for index, rows in enumerate(scored_rows(run, run.mission.view.export(run))):
        table = pa.table({name: _cells(column) for name, column in rows.items()})
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=index == 0))


def _cells(column: Any) -> Any:
    if isinstance(column, Ragged):
        items = pa.array(column.items).cast(pa.string())
        return pc.binary_join(pa.ListArray.from_arrays(column.offsets, items), " ")
    return pa.array(column, from_pandas=True)
