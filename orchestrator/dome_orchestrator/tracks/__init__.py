"""Recorded tracks, from the files that devices write.

A format is a module here with ``read(path, target) -> Fixes``, named in ``FORMATS`` and ``_read``.
It only says what the file holds; ``cleaning`` sorts, filters and projects the fixes of them all.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.tracks.cleaning import clean, clean_each
from dome_orchestrator.tracks.fixes import Fixes, option
from dome_orchestrator.tracks.track import Track

__all__ = ["Track", "read_track", "read_tracks"]

FORMATS = {
    "bag": rb"\A(#ROSBAG|\x89MCAP|SQLite format 3|rosbag2_bagfile_information)",
    "gpx": rb"<(\w+:)?gpx[\s>]",
    "nmea": rb"\$[A-Z]{2}(GGA|GNS|RMC|GLL|GSV|GSA|VTG|TXT|HDG),",
    "table": rb"",
}
"""Each module, with a pattern for the start of its files. The first match wins."""


def read_track(target: Target) -> Track:
    """Read ``target.track``. Anything unreadable or ambiguous raises ``BadInput``."""
    with _reading(target, takes_all=False) as (path, fixes):
        return clean(path, fixes, target)


def read_tracks(target: Target) -> tuple[list[tuple[float, Track]], list[str]]:
    """Every vehicle's, each after the seconds at which it starts; and notes on them all."""
    with _reading(target, takes_all=True) as (path, fixes):
        return clean_each(path, fixes, target)


@contextmanager
def _reading(target: Target, takes_all: bool) -> Iterator[tuple[Path, Fixes]]:
    if not target.track:
        raise BadInput(f"No track was named: give {option('track', 'FILE')}.")
    path = Path(target.track).expanduser()
    name = target.format or _recognise(path)
    if name not in FORMATS:
        raise BadInput(f"{path}: {option('format')} is one of {', '.join(FORMATS)}, not {name!r}.")
    try:
        with np.errstate(all="ignore"):  # Infinities are damage, which cleaning drops and counts.
            yield path, _read(name, path, target, takes_all)
    except ModuleNotFoundError as error:
        raise BadInput(
            f'{path}: reading it needs {error.name}. In a clone, run: pip install ".[tracks]"'
        ) from None


def _read(name: str, path: Path, target: Target, takes_all: bool) -> Fixes:
    """Each format has libraries of its own, which are slow to load or optional."""
    if name == "bag":
        from dome_orchestrator.tracks import bag

        return bag.read(path, target)
    if name == "nmea":
        from dome_orchestrator.tracks import nmea

        return nmea.read(path, target)
    if name == "gpx":
        from dome_orchestrator.tracks.gpx import read
    else:
        from dome_orchestrator.tracks.table import read
    return read(path, target, takes_all)


def _recognise(path: Path) -> str:
    from dome_orchestrator.files.tables import read_bytes

    if path.is_dir():
        return "bag"
    start = read_bytes(path, 1 << 14)
    if start.startswith(b"ULog"):
        raise BadInput(f"{path}: turn a PX4 ULog into CSV files first, with pyulog's ulog2csv.")
    return next(name for name, pattern in FORMATS.items() if re.search(pattern, start))
