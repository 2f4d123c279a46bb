"""NumPy columns to Parquet files and back.

``pyarrow.array`` and ``to_numpy`` import pandas where it is installed, which takes longer than a
short run does, so these go through buffers.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray


class Ragged(NamedTuple):
    """A column of lists: their lengths, and all their items end to end."""

    lengths: NDArray[Any]
    items: NDArray[Any]

    @property
    def offsets(self) -> NDArray[np.int32]:
        return np.concatenate([[0], np.cumsum(self.lengths)]).astype(np.int32)

    def take(self, order: NDArray[Any]) -> "Ragged":
        taken = Ragged(self.lengths[order], self.items)
        shifts = np.repeat(self.offsets[order] - taken.offsets[:-1], taken.lengths)
        return Ragged(taken.lengths, self.items[shifts + np.arange(len(shifts))])

    def split(self) -> list[NDArray[Any]]:
        return np.split(self.items, self.offsets[1:-1])


Columns = dict[str, Any]
"""By name: an array, or a ``Ragged``."""


def concatenate(pieces: Sequence[Columns]) -> Columns:
    joined: Columns = {}
    for name, first in pieces[0].items():
        parts = [piece[name] for piece in pieces]
        if isinstance(first, Ragged):
            joined[name] = Ragged(*map(np.concatenate, zip(*parts, strict=True)))
        else:
            joined[name] = np.concatenate(parts)
    return joined


def _to_arrow(column: Any) -> Any:
    if isinstance(column, Ragged):
        return pa.ListArray.from_arrays(_to_arrow(column.offsets), _to_arrow(column.items))
    buffer = pa.py_buffer(np.ascontiguousarray(column))
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [None, buffer])


def _from_arrow(array: Any) -> Any:
    if pa.types.is_list(array.type):
        return Ragged(np.diff(_from_arrow(array.offsets)), _from_arrow(array.values))
    # pandas saves NaN as null, which a buffer does not show.
    return array.to_numpy(zero_copy_only=False) if array.null_count else np.from_dlpack(array)


def write_columns(path: Path, columns: Mapping[str, Any]) -> None:
    """The file appears whole or not at all. Readers of a folder skip names with a leading dot."""
    draft = path.with_name(f".{path.name}")
    table = pa.Table.from_arrays([_to_arrow(c) for c in columns.values()], names=list(columns))
    with pa.OSFile(str(draft), "wb") as file:
        pq.write_table(table, file, use_dictionary=False, write_statistics=["step"])
    draft.replace(path)


def read_columns(path: Path, names: Sequence[str] | None = None) -> Columns:
    # Not a Python file, which Arrow's threads may drop during exit, and so abort the process.
    with pa.OSFile(str(path)) as file:
        table = pq.ParquetFile(file).read(names, use_threads=False)
    return {
        name: _from_arrow(pa.concat_arrays(column.chunks))
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
