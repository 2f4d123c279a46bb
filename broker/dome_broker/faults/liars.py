"""Robots that share predictions which they don't believe themselves."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dome_broker.faults.base import Conduct, Fault, Strike
from dome_bus.settings.keys import key, scaled


@dataclass(frozen=True, kw_only=True)
class Liar(Fault):
    """Its shares are off. With a late ``at``, it earns trust first."""

    style: Literal["offset", "drift", "far", "random"] = key(
        "offset", "A fixed error; one that grows; one at the horizon only; or a new one each step."
    )
    size: float = scaled(5, "The size of the error.", ge=0)
    ramp: float = key(60.0, "For `drift`: the time to reach that size.", "s", gt=0)
    boast: bool = key(True, "Whether it also claims the most trust that its rule allows.")

    missions = ("track",)
    needs_robots = True
    stackable = True

    def strike_robots(self, strike: Strike, step: int, conduct: Conduct) -> None:
        grown = min(strike.seconds_in(step) / self.ramp, 1.0) if self.style == "drift" else 1.0
        error = strike.direction(step if self.style == "random" else 0) * (self.size * grown)
        conduct.lie = conduct.lie + np.stack([error * (self.style != "far"), error])
        conduct.lying = conduct.lying | strike.hit
        conduct.boasting = conduct.boasting | (strike.hit & self.boast)
