"""Writes files whole or not at all, reads records back, and explains what the disk refuses."""

import errno
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import UnionType
from typing import Any

from dome_bus.errors import BadInput, DomeError, RunFailed

RESERVE = ".reserve"
_RESERVE_BYTES = 8192
_DISK_FAULTS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO}

type Shape = Mapping[str, type | UnionType]
"""The keys that a record must have, with their types."""


class DiskError(RunFailed):
    """The disk is full or failing. The same command can succeed once that is mended."""


def write_error(path: Path, error: OSError) -> DomeError:
    """Any other cause, such as a read-only folder, means that the path was a bad choice."""
    kind = DiskError if error.errno in _DISK_FAULTS else BadInput
    # Arrow wraps the system's words in its own.
    return kind(f"{path}: cannot be written: {os.strerror(error.errno) if error.errno else error}")


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """An ``OSError`` in the block becomes a message that names ``path`` and the cause."""
    try:
        yield
    except OSError as error:
        raise write_error(path, error) from None


@contextmanager
def draft_of(path: Path, *, overwrite: bool = True, parents: bool = False) -> Iterator[Path]:
    """A hidden file to write in the block. It takes the name ``path`` if the block ends well.

    With ``parents``, missing folders are made.
    """

    def refuse_to_overwrite() -> None:
        if not overwrite and os.path.lexists(path):
            raise BadInput(f"{path}: it exists already; remove it, or name another file")

    with writing_to(path):
        refuse_to_overwrite()
        if path.is_symlink() or (path.exists() and not path.is_file()):
            yield path  # Such as /dev/stdout, which renaming would replace.
            return
        if parents and not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.draft")
        try:
            yield draft
            refuse_to_overwrite()
            draft.replace(path)
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise


def write_file(
    path: Path, content: str | bytes, *, overwrite: bool = True, parents: bool = False
) -> None:
    with draft_of(path, overwrite=overwrite, parents=parents) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def reserve_room(folder: Path) -> None:
    """Holds enough of the disk that a record can still say that the disk filled up."""
    # Random, as a file system may store zeros in no room at all.
    write_file(folder / RESERVE, os.urandom(_RESERVE_BYTES))


def release_room(folder: Path) -> None:
    with writing_to(folder):
        (folder / RESERVE).unlink(missing_ok=True)


def damaged(path: Path, cause: object) -> BadInput:
    return BadInput(f"{path}: it is damaged: {cause}")


def read_record(path: Path) -> dict[str, Any]:
    """A file that holds one JSON object."""
    try:
        content = path.read_bytes()
        record = json.loads(content)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is not JSON ({error})" if content else "it is empty") from None
    if not isinstance(record, dict):
        raise damaged(path, "it holds no JSON object")
    return record


def check_shape(path: Path, record: Mapping[str, Any], shape: Shape) -> None:
    for name, kind in shape.items():
        if name not in record:
            raise damaged(path, f"it has no {name}")
        if not isinstance(record[name], kind):
            raise damaged(path, f"its {name} cannot be {record[name]!r:.40}")


def read_versioned(path: Path, version: int, shape: Shape) -> dict[str, Any]:
    """The record that marks a folder as a run or a sweep."""
    record = read_record(path)
    check_shape(path, record, {"format": int})
    if record["format"] != version:
        raise BadInput(
            f"{path.parent}: it has format {record['format']}, and this DOME reads {version}; "
            "upgrade"
        )
    check_shape(path, record, shape)
    return record
