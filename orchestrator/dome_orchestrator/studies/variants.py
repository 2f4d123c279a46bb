"""From what a user asks to compare, to named sets of keys."""

import itertools
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from dome_bus.errors import BadInput
from dome_orchestrator.scenario.files import parse_settings
from dome_orchestrator.studies.axes import dotted
from dome_orchestrator.studies.base import text_of

Choices: TypeAlias = str | type | Iterable[Any] | Mapping[str, Any] | None
"""Names or classes; one text with commas between names; or a dict that gives each a label."""
Varied: TypeAlias = Mapping[str, Choices] | Iterable[str] | None
"""Values by dotted key, or texts of the form KEY=A,B."""
Variants: TypeAlias = dict[str, dict[str, Any]]

MAX_VARIANTS = 200
_NAMED_BY_VALUE = "fusion.method", "search.method", "predictors.model"


def variants_of(choices: Iterable[tuple[str, Choices]]) -> Variants:
    """Every combination of the keys' values, by name."""
    axes: dict[str, Variants] = {}
    count = 1
    for key, given in choices:
        if key in axes:
            raise BadInput(f"{key} is varied twice")
        if key in ("seed", "mission"):
            raise BadInput(f"{key} cannot be varied: all methods run one mission on the same seeds")
        axes[key] = _axis(key, given)
        count *= len(axes[key])
    if count > MAX_VARIANTS:
        raise BadInput(f"that is {count:,} things to compare, over {MAX_VARIANTS}; use dome sweep")
    return {
        ", ".join(name for name, _ in parts): {k: v for _, keys in parts for k, v in keys.items()}
        for parts in itertools.product(*(axis.items() for axis in axes.values()))
    }


def parse_varied(varied: Varied) -> list[tuple[str, Choices]]:
    if varied is None or isinstance(varied, Mapping):
        return list((varied or {}).items())
    pairs: list[tuple[str, Choices]] = []
    for text in [varied] if isinstance(varied, str) else varied:
        key, equals, values = text.partition("=")
        if not equals:
            raise BadInput(f"--vary {text}: write it as KEY=A,B, such as network.drop=0.1,0.5")
        pairs.append((key.strip(), values))
    return pairs


def _axis(key: str, given: Choices) -> Variants:
    if isinstance(given, Mapping):
        axis = {
            str(label): dotted(value) if isinstance(value, Mapping) else {key: value}
            for label, value in given.items()
        }
    else:
        axis = {}
        for value in _values(given):
            name = value.__name__ if isinstance(value, type) else text_of(value)
            name = name if key in _NAMED_BY_VALUE else f"{key}={name}"
            if name in axis:
                raise BadInput(f"{name} is named twice")
            axis[name] = {key: value}
    if not axis:
        raise BadInput(f"no value is given for {key}")
    return axis


def _values(given: Any) -> list[Any]:
    if not isinstance(given, str):
        return list(given) if isinstance(given, Iterable) else [given]
    try:
        return list(tomllib.loads(f"values = [{given}]")["values"])
    except (tomllib.TOMLDecodeError, RecursionError):
        words = filter(str.strip, given.split(","))
        return [parse_settings(f"value={word}")["value"] for word in words]
