"""Compares methods and predictors on what the robots of one field run recorded."""

import json
import time
import warnings
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from dome_agents.fusion import RULES
from dome_agents.robot import telemetry_columns
from dome_agents.tracking.tracker import Tracker, tracker_columns
from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Target
from dome_bus.settings.tracking import DRIFT
from dome_bus.settings.validation import validate
from dome_orchestrator.engines.rerun import Rerun, turns_of
from dome_orchestrator.files.disk import draft_of, write_file
from dome_orchestrator.files.interrupts import starting_workers
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.runs.completeness import check_inputs
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import Columns
from dome_orchestrator.runs.writer import claim_folder
from dome_orchestrator.scenario.files import Settings, parse_settings, with_settings
from dome_orchestrator.scenario.job import Job, Recording, make_job
from dome_orchestrator.studies.variants import Choices, Varied, parse_varied, variants_of
from dome_orchestrator.tracking.scores import score_run

_FREE_TABLES = ("fusion", "predictors", "sensors")
"""All else was decided in the field."""
_SHOWN = (
    *("loss", "mean_error", "one_step_loss", "one_step_error", "onboard_error"),
    *("availability", "radius_coverage", "robot_errors", "unscored_steps"),
)
_WORTH_PROCESSES = 20_000
"""Robot-steps."""


def compare_on_recording(
    run: Run,
    methods: Choices,
    predictors: Choices,
    vary: Varied,
    settings: Settings,
    truth: str | PathLike[str] | None,
    truth_start: float | None,
    workers: int | None,
) -> dict[str, Any]:
    if not run.scenario.field:
        raise BadInput(
            f"{run.folder} is a simulated run; compare on its scenario, "
            f"{run.folder / 'scenario.toml'}"
        )
    if truth_start is not None and truth is None:
        raise BadInput("--truth-start places the track that --truth names")
    check_inputs(run)
    changes = parse_settings(settings)
    reading = {
        k.removeprefix("target."): changes.pop(k) for k in [*changes] if k.startswith("target.")
    }
    live = run.scenario.fusion.method
    asked = [("fusion.method", methods), ("predictors.model", predictors), *parse_varied(vary)]
    axes = [(key, values) for key, values in asked if values is not None]
    variants = variants_of(axes or [("fusion.method", list(dict.fromkeys([live, *RULES])))])
    jobs = {name: _job(run, changes | variant.keys) for name, variant in variants.items()}
    path, notes = _truth(run, truth, truth_start, reading)

    from joblib import Parallel, delayed

    started, robot_steps = time.perf_counter(), len(jobs) * run.steps * run.scenario.swarm.robots
    processes = min(workers or len(jobs), len(jobs)) if robot_steps > _WORTH_PROCESSES else 1
    with Parallel(-1 if workers is None and processes > 1 else processes) as rerun:
        if processes > 1:
            with starting_workers():
                rerun([delayed(int)()])  # The first task starts them all.
        figures = rerun(delayed(_figures)(run.folder, job, path) for job in jobs.values())
    return {
        "run": str(run.folder),
        "live_method": live,
        "truth": str(truth or "live"),
        "steps": run.steps,
        "steps_without_truth": int(np.isnan(path[:, 0]).sum()),
        "methods": dict(zip(jobs, figures, strict=True)),
        "robot_steps_per_second": robot_steps / (time.perf_counter() - started),
        "notes": notes,
    }


def save_table(result: dict[str, Any], out: str | PathLike[str]) -> dict[str, Any]:
    """As CSV and JSON, in a folder of their own."""
    import pyarrow.csv

    folder = claim_folder(out, "comparison")
    rows = [
        {"method": name} | {figure: each[figure] for figure in _SHOWN if figure != "robot_errors"}
        for name, each in result["methods"].items()
    ]
    with draft_of(folder / "comparison.csv") as draft:
        pyarrow.csv.write_csv(pyarrow.Table.from_pylist(rows), draft)
    write_file(folder / "comparison.json", json.dumps(result, indent=2) + "\n")
    (folder / "logs").rmdir()  # It was only the claim.
    return result | {"table": str(folder / "comparison.csv")}


def _job(run: Run, changes: dict[str, Any]) -> Job:
    for name in changes:
        if name.partition(".")[0] not in _FREE_TABLES:
            raise BadInput(
                f"{name} cannot change on a recording; the keys of a method or a predictor can"
            )
    # The live method's options mean nothing to another.
    cleared: dict[str, Any] = {}
    if changes.get("fusion.method", run.scenario.fusion.method) != run.scenario.fusion.method:
        cleared["fusion.options"] = {}
    if "predictors.model" in changes:
        cleared |= {"predictors.options": {}, "predictors.overrides": []}
    keys = with_settings(run.keys, cleared | changes | {"steps": max(run.steps, 1)})
    folder, recording = Path(run.record["scenario_folder"]), Recording(None, run.plan.scale)
    job = make_job(keys, MISSIONS, str(run.folder), folder, recording, stored=True)
    if job.scenario.fusion.loss_scale != run.scenario.fusion.loss_scale:
        raise BadInput("fusion.loss_scale cannot change on a recording, as losses are scored by it")
    if job.scenario.predictors.model == DRIFT:
        raise BadInput("the drift predictor knows the future, so it cannot run on a recording")
    return job


def _truth(
    run: Run, file: str | PathLike[str] | None, start: float | None, reading: dict[str, Any]
) -> tuple[Floats, list[str]]:
    axes, world = "xyz"[: run.plan.dimensions], run.world_columns()
    live = np.column_stack([world[axis][: run.steps] for axis in axes])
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


def _figures(folder: Path, job: Job, truth: Floats) -> dict[str, Any]:
    run, scenario = Run(folder, MISSIONS, check=False), job.scenario
    predicts = (scenario.predictors, scenario.sensors) != (
        run.scenario.predictors,
        run.scenario.sensors,
    )
    is_live = not predicts and scenario.fusion == run.scenario.fusion
    names, lists = telemetry_columns(tracker_columns(job.plan.dimensions), Tracker.list_columns)
    fused = [name for name in names if name.startswith("social")]
    recorded = run.telemetry_columns(*fused) if is_live else {}
    recorded |= {"key": _keys(recorded)} if recorded else {}
    differences, parts = [0.0], []
    for robot, parcel in Rerun(job, predicts, is_live).run(turns_of(folder, job)):
        values = np.frombuffer(parcel["values"]).reshape(-1, len(names) + len(lists))
        rows = dict(zip(names, values.T, strict=False))
        parts.append(
            rows | {"step": values[:, 0].astype(int), "robot": np.full(len(values), robot)}
        )
        if recorded:
            differences.append(_difference(parts[-1], recorded, fused))

    def telemetry_parts(*wanted: str) -> Iterator[Columns]:
        return ({name: part[name] for name in ("step", "robot", *wanted)} for part in parts)

    world = dict(zip("xyz", truth.T, strict=False))
    stand_in: Any = SimpleNamespace(
        scenario=scenario,
        steps=run.steps,
        world_columns=lambda: world,
        telemetry_parts=telemetry_parts,
    )
    figures = score_run(stand_in).figures
    shown = {"median_loss": figures["loss"]} | {name: figures[name] for name in _SHOWN}
    return shown | {"difference_from_live": max(differences) if is_live else None}


def _keys(rows: Columns) -> Any:
    return rows["step"].astype(np.int64) << 32 | rows["robot"]


def _difference(rows: Columns, recorded: Columns, names: list[str]) -> float:
    """The largest, in metres, between rerun predictions and those that were made live."""
    then = np.searchsorted(recorded["key"], _keys(rows)).clip(max=len(recorded["key"]) - 1)
    gaps = [np.nan_to_num(rows[name]) - np.nan_to_num(recorded[name][then]) for name in names]
    return float(np.abs(gaps).max(initial=0.0))
