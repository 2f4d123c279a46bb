"""A folder of "The UTIAS Multi-Robot Cooperative Localization and Mapping Dataset"."""

import re
import warnings
from pathlib import Path

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_orchestrator.recordings.log import Log, Sightings

_OF_A_ROBOT = re.compile(r"robot(\d+)_(groundtruth|measurement)\.dat")


def is_mrclam(path: Path) -> bool:
    return path.is_dir() and any(_OF_A_ROBOT.fullmatch(name) for name in _files(path))


def read(path: Path) -> Log:
    files = _files(path)

    def table(name: str, width: int) -> Floats:
        if name.lower() not in files:
            raise BadInput(f"{path}: it has no {name}, which an MRCLAM folder needs")
        return _numbers(files[name.lower()], width)

    subjects = {barcode: f"{subject:.0f}" for subject, barcode in table("Barcodes.dat", 2).tolist()}
    poses, parts, unknown = {}, [], 0
    for robot in sorted({match[1] for match in map(_OF_A_ROBOT.fullmatch, files) if match}):
        poses[robot] = np.insert(table(f"Robot{robot}_Groundtruth.dat", 4), 3, 0.0, axis=1)
        # The header calls the second column the subject, but it holds the barcode.
        rows = table(f"Robot{robot}_Measurement.dat", 4)
        is_known = np.isin(rows[:, 1], list(subjects))
        rows, unknown = rows[is_known], unknown + int((~is_known).sum())
        polar = np.column_stack([rows[:, 2:], np.full(len(rows), np.nan)])
        seen = [subjects[barcode] for barcode in rows[:, 1].tolist()]
        parts.append(Sightings.of(rows[:, 0], robot, seen, polar=polar))
    log = Log("MRCLAM", poses, Sightings.joined(parts))
    log.skipped["sightings of unknown barcodes"] += unknown
    if "landmark_groundtruth.dat" in files:
        for subject, x, y in table("Landmark_Groundtruth.dat", 3).tolist():
            log.landmarks[f"{subject:.0f}"] = np.array([x, y, 0.0])
    return log


def _files(path: Path) -> dict[str, Path]:
    return {file.name.lower(): file for file in path.iterdir()}


def _numbers(file: Path, width: int) -> Floats:
    try:
        with warnings.catch_warnings(action="ignore"):  # A robot may have seen nothing.
            return np.loadtxt(file, usecols=range(width), ndmin=2, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise BadInput(f"{file}: it should have {width} numbers a row: {error}") from None
