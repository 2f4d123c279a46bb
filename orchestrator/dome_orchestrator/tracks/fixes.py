"""What a format's reader hands over, and how it asks the user to choose."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from dome_bus.draws import Floats
from dome_bus.errors import BadInput
from dome_bus.settings.target import Frame

MOST_CHOICES = 12


@dataclass
class Fixes:
    """Positions in the file's order. A value that is not finite marks a damaged fix."""

    times: Floats
    """Seconds, from any origin near enough to keep their digits."""
    axes: list[Floats]
    """Two or three columns: metres, or degrees of latitude and longitude and metres of height."""
    frame: Frame
    taken: dict[str, str]
    damaged: int = 0
    no_fix: int = 0
    duplicates: int = 0
    notes: list[str] = field(default_factory=list)
    vehicles: NDArray[Any] | None = None
    """A number for each fix, where several vehicles were read."""

    def keep(self, rows: NDArray[Any]) -> None:
        self.vehicles = None if self.vehicles is None else self.vehicles[rows]
        self.times = self.times[rows]
        self.axes = [axis[rows] for axis in self.axes]


def option(name: str, value: str = "") -> str:
    """An option as both `dome track` and a scenario spell it."""
    flag = f"--{name.replace('_', '-')} {value}".rstrip()
    return f"{flag} (target.{name} in a scenario)"


def choose(path: Path, what: str, name: str, counts: Mapping[str, int], wanted: object) -> str:
    """The one of ``counts`` that option ``name`` picks, or the only one there is."""
    if wanted is None and len(counts) == 1:
        return next(iter(counts))
    for choice in sorted(counts, key=lambda choice: choice != str(wanted)):
        if wanted is not None and choice.strip("/").casefold() == str(wanted).strip("/").casefold():
            return choice
    ranked = sorted(counts, key=lambda choice: (-counts[choice], choice))
    listed = ", ".join(f"{choice} ({counts[choice]:,} points)" for choice in ranked[:MOST_CHOICES])
    if len(ranked) > MOST_CHOICES:
        listed += f" and {len(ranked) - MOST_CHOICES} more"
    problem = "it holds" if wanted is None else f"{str(wanted)!r} is not among its"
    fix = option(name, ranked[0] if ranked else "")
    raise BadInput(f"{path}: {problem} {len(counts)} {what}: {listed}. Pick one with {fix}.")
