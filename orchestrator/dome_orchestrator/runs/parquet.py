"""NumPy columns to Parquet files and back.

``pyarrow.array`` and ``to_numpy`` import pandas where it is installed, which takes longer than a
short run does, so these go through buffers.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from dome_bus.errors import BadInput
from dome_orchestrator.files.disk import damaged, draft_of


class Ragged(NamedTuple):
    """A column of lists: their lengths, and all their items end to end."""

    lengths: NDArray[Any]
    items: NDArray[Any]

    @property
    def offsets(self) -> NDArray[np.int32]:
        return np.concatenate([[0], np.cumsum(self.lengths)]).astype(np.int32)

    def take(self, order: NDArray[Any]) -> Ragged:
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


def part_name(number: int) -> str:
    return f"part-{number:08d}.parquet"


def write_columns(path: Path, columns: Mapping[str, Any]) -> None:
    """The file appears whole or not at all. Readers of a folder skip names with a leading dot."""
    table = pa.Table.from_arrays([_to_arrow(c) for c in columns.values()], names=list(columns))
    with draft_of(path) as draft, pa.OSFile(os.fsencode(draft), "wb") as file:
        pq.write_table(
            table, file, use_dictionary=False, write_statistics=["step"], write_page_checksum=True
        )


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    """Damage that reading in the block comes upon is reported with the file's name."""
    try:
        # Not a Python file, which Arrow's threads may drop during exit, and so abort the process.
        with pa.OSFile(os.fsencode(path)) as file:
            yield pq.ParquetFile(file, page_checksum_verification=True)
    except (FileNotFoundError, PermissionError) as error:
        raise BadInput(f"{path}: cannot be read: {os.strerror(error.errno or 0)}") from None
    except (OSError, ValueError, pa.ArrowException) as error:
        raise damaged(path, str(error).strip()) from None


def count_rows(path: Path) -> int:
    with open_parquet(path) as file:
        return int(file.metadata.num_rows)


def read_columns(path: Path, names: Sequence[str] | None = None) -> Columns:
    with open_parquet(path) as file:
        table = file.read(names, use_threads=False)
    return {
        name: _from_arrow(pa.concat_arrays(column.chunks))
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
