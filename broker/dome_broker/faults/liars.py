"""Robots that share predictions which they don't believe themselves."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dome_broker.faults.base import ActiveFault, Fault, Misbehaviour
from dome_bus.errors import BadInput
from dome_bus.settings.keys import key, scaled
from dome_bus.settings.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class Liar(Fault):
    """Its shares are off. With a late ``at``, it earns trust first."""

    style: Literal["offset", "drift", "far", "random", "invent"] = key(
        "offset",
        "A fixed error; one that grows; one at the horizon only; a new one each step; or in a "
        "search, targets that are not there.",
    )
    size: float = scaled(5, "The size of the error.", ge=0)
    ramp: float = key(60.0, "For `drift`: the time to reach that size.", "s", gt=0)
    boast: bool = key(True, "Whether it also claims the most trust that its rule allows.")
    relays: bool | None = key(
        None, "Whether it also falsifies the sightings that it passes on; left out, it does."
    )

    needs_robots = needs_tracks = True
    stackable = True

    @classmethod
    def choices(cls, key: str, scenario: Scenario) -> tuple[Any, ...]:
        foreign = "far" if scenario.mission == "search" else "invent"
        return tuple(value for value in super().choices(key, scenario) if value != foreign)

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        if self.style not in self.choices("style", scenario):
            raise BadInput(f"style = {self.style!r} has no meaning in a {scenario.mission} mission")

    def affect_robots(self, active: ActiveFault, step: int, misbehaviour: Misbehaviour) -> None:
        grown = min(active.seconds_in(step) / self.ramp, 1.0) if self.style == "drift" else 1.0
        error = active.direction(step if self.style == "random" else 0) * (self.size * grown)
        misbehaviour.lie = misbehaviour.lie + np.stack([error * (self.style != "far"), error])
        misbehaviour.lying = misbehaviour.lying | active.hit
        misbehaviour.boasting = misbehaviour.boasting | (active.hit & self.boast)
        misbehaviour.inventing = misbehaviour.inventing | (active.hit & (self.style == "invent"))
        spares = active.hit & (self.relays is False)
        misbehaviour.spares_relays = misbehaviour.spares_relays | spares
