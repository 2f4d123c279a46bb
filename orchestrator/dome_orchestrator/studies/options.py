"""Where the method varies, each gets only those of the scenario's ``options`` that it accepts."""

import inspect
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from dome_agents.plugins import load_plugin
from dome_bus.errors import BadInput
from dome_orchestrator.missions import MISSIONS
from dome_orchestrator.scenario.job import Job, look_for_plugins_in

CHOICES = {table: choice for one in MISSIONS.values() for table, choice in one.choices.items()}


def drop_unaccepted(keys: dict[str, Any], varied: Collection[str], folder: Path) -> None:
    for table, (choice, built_in) in CHOICES.items():
        if f"{table}.{choice}" not in varied or f"{table}.options" in varied:
            continue
        options, chosen = keys[table].get("options"), keys[table][choice]
        if options and isinstance(options, dict):
            classes = [
                _class(name, built_in, folder)
                for name in (chosen if isinstance(chosen, list) else [chosen])
            ]
            keys[table]["options"] = {
                name: value
                for name, value in options.items()
                if all(found and _accepts(found, name) for found in classes)
            }


def check_all_accepted(keys: Mapping[str, Any], varied: Iterable[str], jobs: Iterable[Job]) -> None:
    """An option that no method took is a slip, and would pass unseen."""
    varied = list(varied)
    left = {name for name in varied if name.split(".")[1:2] == ["options"] and name.count(".") == 2}
    for table in CHOICES:
        if f"{table}.options" not in varied:
            left |= {f"{table}.options.{name}" for name in keys.get(table, {}).get("options", ())}
    left = {name for name in left if name.partition(".")[0] in CHOICES}
    for job in jobs:
        if not left:
            return
        for table in CHOICES:
            left -= {f"{table}.options.{name}" for name in getattr(job.scenario, table).options}
    if left:
        raise BadInput(f"{min(left)}: none of the methods accepts this option")


def _class(name: Any, built_in: Mapping[str, type[Any]], folder: Path) -> type[Any] | None:
    """None for what cannot be loaded, which making the job then explains."""
    if isinstance(name, type):
        return name
    look_for_plugins_in(folder)
    try:
        known = isinstance(name, str) and (name in built_in or ":" in name)
        return (built_in.get(name) or load_plugin(name)) if known else None
    except BadInput:
        return None


def _accepts(found: type[Any], option: str) -> bool:
    try:
        inspect.signature(found).bind_partial(None, **{option: None})
    except TypeError, ValueError:
        return False
    return True
