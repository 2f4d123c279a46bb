"""Trials from a sweep's folder, or from any set of run folders."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.validation import suggestion, validate
from dome_orchestrator.analysis.data import SourceData
from dome_orchestrator.analysis.forecast import full_name
from dome_orchestrator.analysis.trials import (
    Trial,
    Trials,
    following_speed,
    source_of,
    with_loss_rate,
)
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.scenario.files import with_settings
from dome_orchestrator.scenario.writing import plain_keys
from dome_orchestrator.studies.axes import dotted
from dome_orchestrator.studies.folder import Sweep, is_sweep
from dome_orchestrator.studies.study import CASE


def read_runs(paths: Sequence[Path], response: str | None, where: Mapping[str, Any]) -> SourceData:
    if len(paths) > 1 and any(map(is_sweep, paths)):
        raise BadInput("Analyze one sweep at a time, or any number of run folders.")
    found = _read_sweep(Sweep(paths[0])) if is_sweep(paths[0]) else _read_folders(paths)
    try:
        return source_of(_only(found, where), response)
    except BadInput as error:
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        raise BadInput(f"{paths[0]}{more}: {error}.") from None


def _only(found: Trials, where: Mapping[str, Any]) -> Trials:
    trials, defaults = found.trials, found.defaults
    known = list(dict.fromkeys([*(key for trial in trials for key in trial.settings), *defaults]))
    for name, value in where.items():
        key = full_name(name, known, likely=trials[0].settings.keys() - {CASE})
        if key not in known:
            raise BadInput(f"--where {name}: there is no such key; {suggestion(name, known)}")
        trials = [trial for trial in trials if trial.settings.get(key, defaults.get(key)) == value]
        if not trials:
            raise BadInput(f"no run has {key} = {value!r}")
    return replace(found, trials=trials)


def _left_out(finished: int, total: int, where: Path) -> list[str]:
    if not finished:
        raise BadInput(f"{where}: none of its {total} runs finished.")
    return [f"Left out: {total - finished} runs that did not finish."] if finished < total else []


def _read_sweep(sweep: Sweep) -> Trials:
    rows = [row for row in sweep.results.to_pylist() if row["status"] == "finished"]
    notes = _left_out(len(rows), sweep.record["runs"], sweep.folder)
    varied = [key for key in sweep.varied if key != CASE]
    # The sweep resolved its first point. For a varied key we want the scenario's own value.
    base = validate(Scenario, sweep.keys)
    scale = sweep.scale if base.target.track or base.recording.path else base.target.speed
    own = dotted(plain_keys(with_scale(base, scale)))
    defaults = {key: value for key, value in dotted(sweep.resolved).items() if key not in varied}
    if any(key.startswith("target.") for key in varied):
        for key in following_speed().keys() - dotted(sweep.keys).keys():
            defaults.pop(key, None)
    defaults |= {key: own[key] for key in varied if key in own}

    curves: dict[str, Any] = {"run": np.empty(0), "time": np.empty(0)}
    names = sweep.mission.laws.curves
    if names and sweep.record["curve_every"]:
        table = sweep.read("curves", ["run", "time", *names])
        curves = {name: table[name].to_numpy() for name in table.column_names}
    starts = np.flatnonzero(np.diff(curves["run"], prepend=-1))
    ends = [*starts[1:], len(curves["run"])]
    spans = {int(curves["run"][a]): slice(a, b) for a, b in zip(starts, ends, strict=False)}

    @cache
    def steps_of(point: str) -> int:
        settings = json.loads(point)
        if "steps" in settings or not ({"target.track", "recording.path"} & {*defaults, *settings}):
            return int(settings.get("steps", defaults["steps"]))
        return sweep.job(settings).scenario.steps  # a track decides

    trials = []
    for row in rows:
        settings = {key: _from_cell(row[key]) for key in varied}
        figures: Mapping[str, Any] = {
            name: row[name] for name in sweep.mission.measures.figures if name in row
        }
        if "loss" in figures:
            scored = figures.get("scored_steps")
            if scored is None:  # Not every sweep has stored it.
                steps = steps_of(json.dumps({k: v for k, v in settings.items() if v is not None}))
                scored = steps - settings.get("horizon", base.horizon)
            figures = with_loss_rate(figures, scored)
        span = spans.get(row["run"], slice(0))
        kept = {name: curves[name][span] for name in names if name in curves}
        trials.append(Trial(settings, figures, curves["time"][span], kept))
    return Trials(trials, sweep.keys, defaults, notes)


def _from_cell(cell: Any) -> Any:
    """A sweep's table holds lists and tables as JSON text."""
    try:
        return json.loads(cell) if isinstance(cell, str) and cell[:1] in "[{" else cell
    except ValueError:
        return cell


def _read_folders(paths: Sequence[Path]) -> Trials:
    records = [record.resolve() for path in paths for record in sorted(path.rglob("run.json"))]
    if not records:
        raise BadInput(f"{paths[0]}: there is no sweep here, and no run folder.")
    folders = dict.fromkeys(record.parent for record in records)
    trials, scales, settings = [], [], []
    for run in (Run(folder, MISSIONS) for folder in folders):
        if run["status"] != "finished":
            continue
        scenario = run.scenario
        # Scoring a run again reads all its telemetry, so do that only for curves.
        curves = {name: run.outcome.curves[name] for name in run.mission.laws.curves}
        figures = with_loss_rate(run.summary, run.steps - run.summary.get("unscored_steps", 0))
        settings.append(dotted(run.keys))
        scales.append(run.record["scale"])
        trials.append(Trial(settings[-1], figures, np.arange(run.steps) * scenario.dt, curves))
    notes = _left_out(len(trials), len(folders), paths[0])
    # A run records even the lengths that only follow the target's speed. They are no variables.
    for key, (factor, power) in following_speed().items() if len(set(scales)) > 1 else ():
        if all(one[key] == factor * s**power for one, s in zip(settings, scales, strict=True)):
            for one in settings:
                del one[key]
    shared = {
        key: value
        for key, value in settings[0].items()
        if key in ("mission", "steps") or all(one.get(key) == value for one in settings)
    }
    return Trials(trials, with_settings({}, shared), shared, notes)
