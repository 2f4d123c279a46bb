"""From what a user asks to compare, to named sets of keys."""

import itertools
import tomllib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from dome_bus.errors import BadInput
from dome_orchestrator.scenario.files import parse_settings
from dome_orchestrator.studies.axes import dotted
from dome_orchestrator.studies.base import text_of
from dome_orchestrator.studies.options import CHOICES

type Choices = str | type | Iterable[Any] | Mapping[str, Any] | None
"""Names or classes; one text with commas between names; or a dict that gives each a label."""
type Varied = Mapping[str, Choices] | Iterable[str] | None
"""Values by dotted key, or texts of the form KEY=A,B."""
type NamedValues = dict[str, dict[str, Any]]
"""For each of a key's values, its name and the dotted keys that it sets."""

MAX_VARIANTS = 200
_NAMED_BY_VALUE = [f"{table}.{key}" for table, (key, _) in CHOICES.items()]


class Variant(NamedTuple):
    keys: dict[str, Any]
    setting: str
    """Names the values that it shares with the variants that it is compared with."""


def variants_of(
    choices: Iterable[tuple[str, Choices]], methods: Collection[str] = ()
) -> dict[str, Variant]:
    """Every combination of the keys' values, by name. ``methods`` are the keys to compare."""
    axes: dict[str, NamedValues] = {}
    count = 1
    for key, given in choices:
        if key in axes:
            raise BadInput(f"{key} is varied twice")
        if key in ("seed", "mission"):
            raise BadInput(f"{key} cannot be varied: all methods run one mission on the same seeds")
        axes[key] = _named_values(key, given)
        count *= len(axes[key])
    if count > MAX_VARIANTS:
        raise BadInput(f"that is {count:,} things to compare, over {MAX_VARIANTS}; use dome sweep")
    several = [key for key, axis in axes.items() if len(axis) > 1]
    compared = [key for key in several if key in methods] or sorted(several, key=_preference)[:1]
    variants = {}
    for names in itertools.product(*axes.values()):
        chosen = dict(zip(axes, names, strict=True))
        keys = {k: v for key, name in chosen.items() for k, v in axes[key][name].items()}
        setting = ", ".join(chosen[key] for key in several if key not in compared)
        variants[", ".join(names)] = Variant(keys, setting)
    return variants


def _preference(key: str) -> int:
    """With one method, a varied key is compared: first a choice of method, then its tuning."""
    if key in _NAMED_BY_VALUE:
        return 0
    tunes = (key.startswith("fusion.") and key != "fusion.loss_scale") or ".options" in key
    return 1 if tunes else 2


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


def _named_values(key: str, given: Choices) -> NamedValues:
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
    except tomllib.TOMLDecodeError, RecursionError:
        words = filter(str.strip, given.split(","))
        return [parse_settings(f"value={word}")["value"] for word in words]
