"""Scenarios as TOML: a resolved one for a run folder, and a commented one to start from."""

import json
from collections.abc import Iterator
from dataclasses import MISSING, Field, asdict, fields, is_dataclass
from typing import Any

from dome_bus.settings.scenario import Scenario

_EXAMPLE_FAULT = """\
# Faults are optional, and there can be many. docs/faults.md lists the kinds.
# [[faults]]
# kind = "crash"
# robots = [2]
# at = 30.0
# until = 40.0
"""


def plain_keys(scenario: Scenario) -> dict[str, Any]:
    """The keys as a file would give them. TOML has no null, so unset ones are left out."""
    keys: dict[str, Any] = _without_nulls(asdict(scenario))
    return keys


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, tuple | list) else value


def declared_keys() -> Iterator[tuple[str, Field[Any]]]:
    """Every key by dotted name, the top-level ones first. Its metadata has its unit and bounds."""
    yield from ((item.name, item) for item in fields(Scenario) if not is_dataclass(item.type))
    for table in fields(Scenario):
        if is_dataclass(table.type):
            yield from ((f"{table.name}.{item.name}", item) for item in fields(table.type))


def default_text(item: Field[Any]) -> str | None:
    """The default as TOML, or None for a key that is unset, or follows the target's speed."""
    if "scaled" in item.metadata or item.default is None:
        return None
    return "{}" if item.default is MISSING else json.dumps(item.default)


def scaled_text(item: Field[Any]) -> str:
    factor, power = item.metadata["scaled"]
    return f"{factor:g} S" + (f"^{power}" if power != 1 else "")


def commented_scenario() -> str:
    lines = [
        "# A DOME scenario. Run it with: dome run FILE",
        "# Each key is shown with its default. Remove the # before one to change it.",
        "# Units are metres and seconds. S is the distance that the target covers in a second.",
    ]
    current = ""
    for name, item in declared_keys():
        table = name.rpartition(".")[0]
        if table != current:
            lines += ["", f"[{table}]"]
            current = table
        if name == "faults":
            continue
        about = item.metadata["description"].rstrip(".") + "."
        if "scaled" in item.metadata:
            about += f" Unset, {scaled_text(item)}."
        lines += ["", f"# {about}", f"# {item.name} = {default_text(item) or '...'}"]
    return "\n".join([*lines, "", _EXAMPLE_FAULT])
