"""Recordings of real robots: their poses, their sightings, and any true paths and landmarks.

A format is a module here with a ``read`` that returns a ``Log``. It only says what the files hold.
``recording`` checks and places the sightings of them all, and ``chase`` lays them out for a run.
"""

from pathlib import Path

import numpy as np

from dome_bus.errors import BadInput
from dome_bus.settings.recording import RecordingSettings
from dome_orchestrator.recordings import mrclam, tables
from dome_orchestrator.recordings.log import Log
from dome_orchestrator.recordings.recording import Recording, checked
from dome_orchestrator.scenario.mission import Missions

_TABLE_KEYS = "time_unit", "time_format", "length_unit", "angle_unit"
_BAG_KEYS = "pose_topic", "detection_topic", "truth_topic", "stamp"
_BAG_FILES = ".bag", ".mcap", ".db3", ".yaml"


def read_recording(settings: RecordingSettings, missions: Missions) -> Recording:
    """Anything unreadable or ambiguous raises ``BadInput``."""
    path = Path(settings.path or "").expanduser()
    if not settings.path or not path.exists():
        raise BadInput(f"{settings.path}: no such recording")
    with np.errstate(all="ignore"):  # Infinities are damage, which is dropped and counted.
        log = _read(path, settings, missions)
        if isinstance(settings.landmarks, str):
            log.landmarks = tables.read_landmarks(Path(settings.landmarks).expanduser(), settings)
        return checked(path, log, settings)


def _read(path: Path, settings: RecordingSettings, missions: Missions) -> Log:
    if (path / "run.json").exists():
        from dome_orchestrator.recordings import field_run

        _refuse(settings, "a field run", *_TABLE_KEYS, *_BAG_KEYS)
        return field_run.read(path, missions)
    if mrclam.is_mrclam(path):
        _refuse(settings, "an MRCLAM folder", *_TABLE_KEYS, *_BAG_KEYS)
        return mrclam.read(path)
    if path.suffix.lower() in _BAG_FILES or (path / "metadata.yaml").exists():
        _refuse(settings, "a bag", *_TABLE_KEYS)
        return _read_bag(path, settings)
    _refuse(settings, "tables", *_BAG_KEYS)
    return tables.read(path, settings)


def _read_bag(path: Path, settings: RecordingSettings) -> Log:
    try:
        from dome_orchestrator.recordings import bag
    except ModuleNotFoundError as error:
        raise BadInput(
            f'{path}: reading it needs {error.name}. In a clone, run: pip install ".[tracks]"'
        ) from None
    return bag.read(path, settings)


def _refuse(settings: RecordingSettings, what: str, *keys: str) -> None:
    # A table of landmarks may stand beside any format, and has lengths of its own.
    allowed = ("length_unit",) if isinstance(settings.landmarks, str) else ()
    for key in keys:
        if getattr(settings, key) is not None and key not in allowed:
            raise BadInput(f"{settings.path}: recording.{key} has no meaning for {what}")
