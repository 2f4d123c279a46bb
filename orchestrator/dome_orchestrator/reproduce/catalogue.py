"""Finds entries by the names that users type."""

import re
from collections.abc import Iterable

from dome_bus.errors import BadInput
from dome_orchestrator.reproduce.entries import (
    collective_data,
    collective_fig1,
    collective_fig2,
    collective_fig3,
    collective_fig6,
    collective_fig10,
    collective_table1,
    collective_table2,
    dome_fig3a,
    dome_fig3b,
    dome_fig5,
    dome_fig6,
    dome_fig7,
    dome_fig8,
    dome_fig9,
    dome_table1,
)

_MODULES = (
    dome_fig3a,
    dome_fig3b,
    dome_fig5,
    dome_fig6,
    dome_fig7,
    dome_fig8,
    dome_fig9,
    dome_table1,
    collective_data,
    collective_fig1,
    collective_fig2,
    collective_fig3,
    collective_fig6,
    collective_fig10,
    collective_table1,
    collective_table2,
)
ENTRIES = {module.__name__.rpartition(".")[2].replace("_", "-"): module for module in _MODULES}
"""A figure that is named without its paper is looked for in this order."""


def choose(wanted: Iterable[str]) -> list[str]:
    """With nothing wanted, all of them."""
    return list(dict.fromkeys(name for one in wanted for name in _matches(one))) or list(ENTRIES)


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.lower()).replace("figure", "fig")


def _matches(wanted: str) -> list[str]:
    """A paper, or a figure with or without its paper and its letter, however it is spelled."""
    names, plain = list(ENTRIES), _plain(wanted)
    if plain == "all":
        return names
    for paper in dict.fromkeys(name.partition("-")[0] for name in names):
        own = [name for name in names if name.startswith(f"{paper}-")]
        if plain == paper:
            return own
        pattern = re.escape(paper + plain.removeprefix(paper)) + "(?:(?<=[0-9])[a-z])?"
        if found := [name for name in own if _answers_to(name, pattern)]:
            return found
    raise BadInput(f"there is no table or figure {wanted[:80]!r}; choose from {', '.join(names)}")


def _answers_to(name: str, pattern: str) -> bool:
    spellings = name, *getattr(ENTRIES[name], "ALSO", ())
    return any(re.fullmatch(pattern, _plain(spelling)) for spelling in spellings)
