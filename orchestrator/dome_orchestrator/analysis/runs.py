"""Trials from a sweep's folder, or from any set of run folders."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dome_broker.validation import suggestion
from dome_bus.errors import BadInput
from dome_orchestrator.analysis.data import Source
from dome_orchestrator.analysis.forecast import full_name
from dome_orchestrator.analysis.trials import Trial, source_of
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.scenario.files import with_settings
from dome_orchestrator.scenario.writing import declared_keys


def dotted(keys: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys, as ``--set`` spells them."""
    flat: dict[str, Any] = {}
    for name, value in keys.items():
        if isinstance(value, Mapping):
            flat |= dotted(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat


def read_runs(paths: Sequence[Path], response: str | None, where: Mapping[str, Any]) -> Source:
    try:
        trials, scenario, defaults, notes = _read_folders(paths)
        known = [*dict.fromkeys(key for trial in trials for key in trial.settings), *defaults]
        for name, value in where.items():
            key = full_name(name, list(dict.fromkeys(known)))
            if key not in known:
                raise BadInput(f"--where {name}: there is no such key; {suggestion(name, known)}")
            trials = [t for t in trials if t.settings.get(key, defaults.get(key)) == value]
            if not trials:
                raise BadInput(f"no run has {key} = {value!r}")
        return source_of(trials, scenario, defaults, response, notes)
    except BadInput as error:
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        raise BadInput(f"{paths[0]}{more}: {error}") from None


def _read_folders(
    paths: Sequence[Path],
) -> tuple[list[Trial], dict[str, Any], dict[str, Any], list[str]]:
    found = {
        record.parent.resolve(): None for path in paths for record in sorted(path.rglob("run.json"))
    }
    if not found:
        raise BadInput("there is no sweep and no run folder here")
    runs = [run for run in map(Run, found) if run.record["status"] == "finished"]
    if not runs:
        raise BadInput(f"none of the {len(found)} runs finished")
    notes = [f"Left out: {len(found) - len(runs)} runs that did not finish."] * (
        len(runs) < len(found)
    )
    settings = [dotted(run.keys) for run in runs]
    # A run records even the lengths that only follow the target's speed. They are no variables.
    scales = [run.record["scale"] for run in runs]
    for key, item in declared_keys() if len(set(scales)) > 1 else ():
        factor, power = item.metadata.get("scaled", (None, None))
        if factor and all(
            s[key] == factor * S**power for s, S in zip(settings, scales, strict=True)
        ):
            for one in settings:
                del one[key]
    trials = [Trial(one, Run(run.folder).outcome) for one, run in zip(settings, runs, strict=True)]
    shared = {
        key: value
        for key, value in settings[0].items()
        if all(one.get(key) == value for one in settings)
    }
    shared.setdefault("steps", max(run.steps for run in runs))
    return trials, with_settings({}, shared), {"mission": settings[0]["mission"]} | shared, notes
