"""Finds entries by the names that users type."""

import pkgutil
import re
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType

from dome_bus.errors import BadInput
from dome_orchestrator.reproduce import entries

FIRST_PAPER = "dome"
"""Its entries come first, and a figure that is named without its paper is looked for there."""


def all_names() -> list[str]:
    def place(name: str) -> tuple[bool, str]:
        return not name.startswith(FIRST_PAPER), re.sub(r"\d+", lambda n: n[0].zfill(3), name)

    files = pkgutil.iter_modules(entries.__path__)
    return sorted((file.name.replace("_", "-") for file in files), key=place)


def load(name: str) -> ModuleType:
    return import_module(f"{entries.__name__}.{name.replace('-', '_')}")


def choose(wanted: Iterable[str]) -> list[str]:
    """With nothing wanted, all of them."""
    return list(dict.fromkeys(name for one in wanted for name in _matches(one))) or all_names()


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower()).replace("figure", "fig")


def _matches(wanted: str) -> list[str]:
    """A paper, or a figure with or without its paper and its letter, however it is spelled."""
    names, plain = all_names(), _plain(wanted)
    if plain == "all":
        return names
    for paper in dict.fromkeys(name.partition("-")[0] for name in names):
        own = [name for name in names if name.startswith(f"{paper}-")]
        if plain == paper:
            return own
        pattern = re.escape(paper + plain.removeprefix(paper)) + "(?:(?<=[0-9])[a-z])?"
        if found := [
            name
            for name in own
            if any(re.fullmatch(pattern, _plain(known)) for known in (name, *_other_names(name)))
        ]:
            return found
    raise BadInput(f"there is no table or figure {wanted[:80]!r}; choose from {', '.join(names)}")


def _other_names(name: str) -> tuple[str, ...]:
    return tuple(getattr(load(name), "ALSO", ()))
