"""What a robot is told in its welcome: only what a real one could know."""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any

from dome_bus.errors import BadMessage
from dome_bus.settings.search import Search
from dome_bus.settings.sensors import Sensor
from dome_bus.settings.swarm import Timeouts
from dome_bus.settings.tracking import Control, Fusion


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """Predictors, rules and bodies get this as their first argument."""

    robot: Any
    """Its number. A stacked rule that fuses sightings has an array of them."""
    robots: int
    mission: str
    seed: int
    steps: int
    dt: float
    horizon: int
    clock: str
    dimensions: int
    pose: list[Any]
    """Where the robot stands: its position, then its heading."""
    scale: float
    """S: about how far the target moves in a second."""
    sensor_noise: float
    sensor: Sensor
    predictor: str
    predictor_options: dict[str, Any]
    fusion: Fusion
    control: Control
    search: Search
    timeouts: Timeouts
    has_truth: bool = True
    """False if it will never be told where the target is."""
    radio_range: float | None = None
    """None if its links do not depend on distance."""
    has_obstacles: bool = False

    @property
    def is_point(self) -> bool:
        """Whether a searching robot needs no heading, and has only teammates to avoid."""
        search, control = self.search, self.control
        needs_body = self.sensor.range or search.region or search.avoid_targets
        return control.body == "holonomic" and not (needs_body or self.has_obstacles)

    @classmethod
    def from_wire(cls, plain: dict[str, Any]) -> "Briefing":
        """The inverse of ``dataclasses.asdict``."""
        try:
            sections: dict[str, Any] = {
                item.name: item.type(**plain[item.name])
                for item in fields(cls)
                if isinstance(item.type, type) and is_dataclass(item.type)
            }
            return cls(**plain | sections)
        except (KeyError, TypeError):
            raise BadMessage("malformed") from None
