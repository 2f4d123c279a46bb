"""The table of missions. Jobs and runs get theirs here, and carry it to the layers below."""

from dataclasses import replace
from os import PathLike

from dome_orchestrator.scenario.files import CONFIGS, Given, Settings, Source, read_scenario
from dome_orchestrator.scenario.job import Job, make_job
from dome_orchestrator.scenario.mission import Missions
from dome_orchestrator.search.mission import Searching
from dome_orchestrator.tracking.mission import Tracking

MISSIONS: Missions = {mission.name: mission for mission in (Tracking(), Searching())}


def load_job(
    source: Source = None, track: str | PathLike[str] | None = None, settings: Settings = None
) -> Job:
    """Read, change and check a scenario. Every error names the file."""
    return job_from(read_scenario(source, track, settings))


def job_from(given: Given) -> Job:
    origin = "the scenario"
    if path := given.path:
        origin = str(path.relative_to(CONFIGS.parent) if path.is_relative_to(CONFIGS) else path)
    if given.changed:
        origin += " with --set"
    job = make_job(given.keys, MISSIONS, origin, given.folder, changed=given.changed)
    return replace(job, name=given.name)


def missions_that_read(key: str) -> str:
    """As a scenario would ask for one, for a message."""
    return " or ".join(f'mission = "{name}"' for name, one in MISSIONS.items() if one.reads(key))
