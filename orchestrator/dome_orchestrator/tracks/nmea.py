"""NMEA 0183 logs. A receiver repeats each fix in several sentences; one kind is followed."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pynmea2
from numpy.typing import NDArray

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_orchestrator.files.tables import read_bytes
from dome_orchestrator.tracks.clocks import DAY, unwrap_days
from dome_orchestrator.tracks.fixes import Fixes

SENTENCES = ("RMC", "GGA", "GNS", "GLL")
"""Those with a position, best first: RMC alone has the date."""
_POSITION = re.compile(rf"\$[A-OQ-Z][A-Z](?:{'|'.join(SENTENCES)}),[^$*]*(\*[0-9A-Fa-f]{{2}})?")


def read(path: Path, target: Target) -> Fixes:
    found: list[re.Match[str]] = []
    damaged = no_fix = 0
    for line in map(str.strip, read_bytes(path).decode("utf-8-sig", "replace").splitlines()):
        if line and not line.startswith("#"):
            found += _POSITION.finditer(line)
            damaged += "$" not in line and "!" not in line
    # Where the receiver writes checksums, a sentence without one was cut short.
    checksums = 2 * sum(bool(sentence[1]) for sentence in found) > len(found)
    rows = []
    for text in found:
        try:
            sentence = pynmea2.parse(text[0], check=checksums)
            if _has_fix(sentence):
                rows.append(_row(sentence))
            else:
                no_fix += 1
        except ValueError, TypeError, AttributeError:
            damaged += 1
    if not rows:
        raise BadInput(
            f"{path}: no {', '.join(SENTENCES)} sentence gives a position and a time "
            f"({damaged:,} damaged, {no_fix:,} without a fix)."
        )
    kinds, clock, days, *axes = np.array(rows).T
    times = np.round(_with_dates(clock, days), 6)
    kept = _one_kind(times, kinds)
    has_height = np.flatnonzero(np.isfinite(axes[2]))
    if 2 * len(has_height) >= len(kept):
        has_height = has_height[np.argsort(times[has_height])]
        axes[2] = np.interp(times, times[has_height], axes[2][has_height])
    taken = {
        "format": "NMEA",
        "time": "UTC",
        "position": ", ".join(SENTENCES[int(kind)] for kind in np.unique(kinds[kept])),
    }
    fixes = Fixes(times, axes, "geodetic", taken, damaged, no_fix, len(rows) - len(kept))
    fixes.keep(kept)
    return fixes


def _one_kind(times: Floats, kinds: Floats) -> NDArray[np.intp]:
    """One row for each time. Kinds of sentence may lag one another by a whole fix, which would
    make a mixed track jitter, so they are mixed only where no kind has nearly every fix."""
    order = np.lexsort((kinds, times))
    mixed = order[np.unique(times[order], return_index=True)[1]]
    for kind in np.unique(kinds):
        rows = np.flatnonzero(kinds == kind)
        rows = rows[np.unique(times[rows], return_index=True)[1]]
        if len(rows) >= 0.95 * len(mixed):
            return rows
    return mixed


def _has_fix(sentence: Any) -> bool:
    if not (sentence.lat and sentence.lon):
        return False
    if sentence.sentence_type == "GGA":
        return bool(sentence.gps_qual)
    if sentence.sentence_type == "GNS":
        return bool(sentence.mode_indicator.strip("N"))
    return bool(sentence.status == "A")


def _row(sentence: Any) -> tuple[float, ...]:
    if sentence.lat_dir not in ("N", "S") or sentence.lon_dir not in ("E", "W"):
        raise ValueError("no hemisphere")
    time, date = sentence.timestamp, getattr(sentence, "datestamp", None)
    height = getattr(sentence, "altitude", None)
    return (
        SENTENCES.index(sentence.sentence_type),
        time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6,
        date.toordinal() if date else np.nan,
        sentence.latitude,
        sentence.longitude,
        np.nan if height in (None, "") else float(height),
    )


def _with_dates(clock: Floats, days: Floats) -> Floats:
    """Only RMC has a date. The other sentences take it from the RMC nearest in time of day."""
    dated = np.flatnonzero(np.isfinite(days))
    if not len(dated):
        return unwrap_days(clock)
    after = np.searchsorted(dated, np.arange(len(clock)))
    beside = dated[np.clip([after, after - 1], 0, len(dated) - 1)]
    ahead = (clock - clock[beside] + DAY / 2) % DAY - DAY / 2
    times = (days[beside] - days[dated[0]]) * DAY + clock[beside] + ahead
    return np.asarray(times[np.abs(ahead).argmin(axis=0), np.arange(len(clock))])
