"""A run as users have it: its folder, checked, with its figures."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from dome_orchestrator.runs.completeness import check_tables
from dome_orchestrator.runs.stored import StoredRun
from dome_orchestrator.runs.summary import outcome_of, summarise
from dome_orchestrator.scenario.job import Job, make_job
from dome_orchestrator.scenario.mission import Missions
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.scenario.world_data import WorldData


class Run(StoredRun):
    """``run["loss"]`` is short for ``run.summary["loss"]``.

    A folder that has lost a part is refused. ``check=False`` saves looking at every part.
    """

    def __init__(self, folder: str | PathLike[str], missions: Missions, check: bool = True) -> None:
        super().__init__(folder, missions)
        if check:
            check_tables(self)

    def __getitem__(self, name: str) -> Any:
        return self.summary[name]

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def job(self) -> Job:
        """For running it again. This does import the plug-ins that the scenario names."""
        plan = self.plan
        world = WorldData(plan.track, plan.scale, playback=plan.playback, crowd=plan.crowd)
        origin, beside = str(self.folder / "scenario.toml"), Path(self.record["scenario_folder"])
        return make_job(self.keys, self._missions, origin, beside, world, stored=True)

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.saved_summary or summarise(self, self.outcome)
