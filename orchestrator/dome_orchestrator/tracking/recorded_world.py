"""A recording as a scenario's world, with the keys that follow from its data."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Any

from dome_agents.sensing.geometry import FIXES
from dome_bus.settings.recording import RECORDED, RecordingSettings
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.recordings import read_recording
from dome_orchestrator.recordings.chase import Chase
from dome_orchestrator.scenario.files import version_of
from dome_orchestrator.scenario.mission import Mission
from dome_orchestrator.scenario.world_data import WorldData


def world_of(scenario: Scenario, mission: Mission) -> WorldData:
    settings = scenario.recording
    files = [one for one in (settings.path, settings.landmarks) if isinstance(one, str)]
    versions = repr([(Path(one).absolute(), version_of(Path(one).expanduser())) for one in files])
    return _world(settings, scenario.dt, mission, versions)


@lru_cache(maxsize=4)
def _world(settings: RecordingSettings, dt: float, mission: Mission, versions: str) -> WorldData:
    """Cached, for comparisons. ``versions`` tells changed files from those that were read."""
    chase = Chase(read_recording(settings, {mission.name: mission}), settings)
    track, playback = chase.on_steps(dt)
    return WorldData(track, chase.speed, tuple(notes_on(chase)), playback, _defaults(chase))


def notes_on(chase: Chase) -> list[str]:
    log, observers = chase.recording.log, chase.observers
    notes = [*log.notes, *(f"Skipped {count:,} {what}." for what, count in log.skipped.items())]
    if observers != list(map(str, range(len(observers)))):
        names = ", ".join(name[:40] for name in observers)
        notes.append(f"Robots count from 0 here. In the recording they are {names}.")
    if chase.truth is None:
        notes.append("The recording has no true path of the target, so nothing is scored.")
    return notes


def _defaults(chase: Chase) -> dict[str, dict[str, Any]]:
    sheets = chase.data_sheets
    kinds = Counter(sheet["kind"] for sheet in sheets)
    team: dict[str, Any] = {"kind": max(kinds, key=lambda kind: (kind in FIXES, kinds[kind]))}
    if ranges := [sheet["range"] for sheet in sheets if "range" in sheet]:
        team["range"] = max(ranges)
    overrides = [{"robots": [robot], **sheet} for robot, sheet in enumerate(sheets)]
    return {
        "swarm": {"robots": len(sheets), "topology": "complete"},
        "network": {"drop": 0.0},
        "truth": {"source": "none"},
        "fusion": {"hold": True},
        "control": {"body": RECORDED},
        "sensors": team | {"overrides": overrides},
    }
