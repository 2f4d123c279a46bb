"""What a mission reads of a run, and what it makes of that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_bus.settings.scenario import Scenario


@dataclass(frozen=True)
class Outcome:
    """How one run went."""

    figures: dict[str, Any]
    """Numbers, and lists of them by robot. An undefined one is None."""
    curves: dict[str, Floats]
    """One number for each step, NaN where it is undefined."""

    def when_worst(self, name: str, pick: Callable[[Floats], Any], dt: float) -> str:
        """Words to follow a figure. ``pick`` finds the curve's worst step."""
        curve = self.curves.get(name, np.array([]))
        return f", worst at {pick(curve) * dt:g} s" if np.isfinite(curve).any() else ""


class Recorded(Protocol):
    """A run's tables, as its folder gives them."""

    steps: int

    @property
    def scenario(self) -> Scenario: ...

    @property
    def plan(self) -> Plan: ...

    def world_columns(self) -> dict[str, Any]: ...

    def telemetry_parts(self, *names: str) -> Iterator[dict[str, Any]]: ...

    def sighting_parts(self) -> Iterator[dict[str, Any]]: ...


class Scored(Recorded, Protocol):
    @property
    def outcome(self) -> Outcome: ...
