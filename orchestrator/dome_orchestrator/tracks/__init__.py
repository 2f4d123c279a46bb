"""Recorded tracks, from the files that devices write.

A format is a module here with ``read(path, target) -> Fixes``, named in ``FORMATS`` and ``_read``.
It only says what the file holds; ``cleaning`` sorts, filters and projects the fixes of them all.
"""

import re
from pathlib import Path

import numpy as np

from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.tracks.cleaning import clean
from dome_orchestrator.tracks.fixes import Fixes, option
from dome_orchestrator.tracks.track import Track

__all__ = ["Track", "read_track"]

FORMATS = {
    "bag": rb"\A(#ROSBAG|\x89MCAP|SQLite format 3|rosbag2_bagfile_information)",
    "gpx": rb"<(\w+:)?gpx[\s>]",
    "nmea": rb"\$[A-Z]{2}(GGA|GNS|RMC|GLL|GSV|GSA|VTG|TXT|HDG),",
    "table": rb"",
}
"""Each module, with a pattern for the start of its files. The first match wins."""


def read_track(target: Target) -> Track:
    """Read ``target.track``. Anything unreadable or ambiguous raises ``BadInput``."""
    if not target.track:
        raise BadInput(f"No track was named: give {option('track', 'FILE')}.")
    path = Path(target.track).expanduser()
    name = target.format or _recognise(path)
    if name not in FORMATS:
        raise BadInput(f"{path}: {option('format')} is one of {', '.join(FORMATS)}, not {name!r}.")
    try:
        with np.errstate(all="ignore"):  # Infinities are damage, which cleaning drops and counts.
            return clean(path, _read(name, path, target), target)
    except ModuleNotFoundError as error:
        raise BadInput(
            f'{path}: reading it needs {error.name}. In a clone, run: pip install ".[tracks]"'
        ) from None


def _read(name: str, path: Path, target: Target) -> Fixes:
    """Each format has libraries of its own, which are slow to load or optional."""
    if name == "bag":
        from dome_orchestrator.tracks.bag import read
    elif name == "gpx":
        from dome_orchestrator.tracks.gpx import read
    elif name == "nmea":
        from dome_orchestrator.tracks.nmea import read
    else:
        from dome_orchestrator.tracks.table import read
    return read(path, target)


def _recognise(path: Path) -> str:
    from dome_orchestrator.files.tables import read_bytes

    if path.is_dir():
        return "bag"
    start = read_bytes(path, 1 << 14)
    if start.startswith(b"ULog"):
        raise BadInput(f"{path}: turn a PX4 ULog into CSV files first, with pyulog's ulog2csv.")
    return next(name for name, pattern in FORMATS.items() if re.search(pattern, start))
