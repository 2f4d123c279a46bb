"""What makes a comparison one on a field run's recording: its jobs, its truth and its figures."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_bus.settings.tracking import DRIFT
from dome_bus.settings.validation import validate
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.runs.completeness import check_inputs
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.scenario.files import Settings, parse_settings, with_settings
from dome_orchestrator.scenario.job import Job, LiveRun, make_job
from dome_orchestrator.scenario.world_data import WorldData
from dome_orchestrator.studies.base import Base
from dome_orchestrator.studies.compare import Comparison
from dome_orchestrator.tracking.scores import true_path

_FREE_TABLES = ("fusion", "predictors", "sensors")
"""All else was decided in the field."""
_MORE_FIGURES = (
    "onboard_error",
    "robot_errors",
    "unscored_steps",
    "difference_from_live",
    "unmatched_predictions",
)


@dataclass(frozen=True, kw_only=True)
class RecordedBase(Base):
    live: LiveRun
    scale: float
    settings: Mapping[str, Any]
    truth_name: str
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls, run: Run, settings: Settings, truth: str | PathLike[str] | None, start: float | None
    ) -> RecordedBase:
        """``truth`` is a better track to score by, which began at ``start`` of the run."""
        if not run.scenario.field:
            scenario = run.folder / "scenario.toml"
            raise BadInput(f"{run.folder} is no field run; compare on its scenario, {scenario}")
        if start is not None and truth is None:
            raise BadInput("--truth-start places the track that --truth names")
        check_inputs(run)
        changes = parse_settings(settings)
        reading = {
            k.removeprefix("target."): changes.pop(k) for k in [*changes] if k.startswith("target.")
        }
        if not run.mission.reads("fusion"):
            raise BadInput(
                f"{run.folder}: a {run.mission.name} cannot be compared on its recording, as "
                "another strategy would have gone elsewhere"
            )
        path, notes = _truth(run, truth, start, reading)
        return cls(
            run.keys | {"steps": max(run.steps, 1)},
            str(run.folder),
            Path(run.record["scenario_folder"]),
            "comparison",
            stored=True,
            live=LiveRun(run.folder, run.scenario, path),
            scale=run.plan.scale,
            settings=changes,
            truth_name=str(truth or "live"),
            notes=tuple(notes),
        )

    def job(self, settings: Mapping[str, Any]) -> Job:
        changes, fusion = {**self.settings, **settings}, self.live.scenario.fusion
        for name in changes:
            if name.partition(".")[0] not in _FREE_TABLES:
                raise BadInput(
                    f"{name} cannot change on a recording; the keys of a method or a predictor can"
                )
        # The live method's options mean nothing to another.
        cleared: dict[str, Any] = {}
        if changes.get("fusion.method", fusion.method) != fusion.method:
            cleared["fusion.options"] = {}
        if "predictors.model" in changes:
            cleared |= {"predictors.options": {}, "predictors.overrides": []}
        keys, world = with_settings(self.keys, cleared | changes), WorldData(None, self.scale)
        job = make_job(keys, MISSIONS, self.origin, self.folder, world, stored=True)
        if job.scenario.fusion.loss_scale != fusion.loss_scale:
            raise BadInput(
                "fusion.loss_scale cannot change on a recording, as it scores the losses"
            )
        if job.scenario.predictors.model == DRIFT:
            raise BadInput("the drift predictor knows the future, so it cannot run on a recording")
        return replace(job, reruns=self.live, notes=self.notes)

    def about(self, comparison: Comparison) -> dict[str, Any]:
        methods = {
            name: comparison["methods"][name] | {key: one.figures[key] for key in _MORE_FIGURES}
            for name, [one] in comparison.outcomes.items()
        }
        return {
            "run": self.origin,
            "live_method": self.live.scenario.fusion.method,
            "truth": self.truth_name,
            "steps": len(self.live.truth),
            "steps_without_truth": int(np.isnan(self.live.truth[:, 0]).sum()),
            "methods": methods,
        }


def _truth(
    run: Run, file: str | PathLike[str] | None, start: float | None, reading: dict[str, Any]
) -> tuple[Floats, list[str]]:
    live = true_path(run)
    if file is None:
        if reading:
            raise BadInput(f"target.{min(reading)} is for reading the track that --truth names")
        return live, []
    from dome_orchestrator.studies.better_truth import better_truth

    target = validate(Target, reading | {"track": str(file)}, "target")
    return better_truth(run, target, start, live if np.isfinite(live).any() else _believed(run))


def _believed(run: Run) -> Floats:
    """With no live truth: the median of the robots' own predictions for each step."""
    names = [f"onboard_next_{axis}" for axis in "xyz"[: run.plan.dimensions]]
    places = np.full((run.steps + 1, run.scenario.swarm.robots, len(names)), np.nan)
    for rows in run.telemetry_parts(*names):
        places[rows["step"] + 1, rows["robot"]] = np.column_stack([rows[name] for name in names])
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.asarray(np.nanmedian(places[:-1], axis=1))
