"""Faults of robots' own sensors and poses. Under the drift model they hit its prediction."""

from dataclasses import dataclass

import numpy as np

from dome_broker.faults.base import ActiveFault, Fault, SensorTrouble
from dome_bus.draws import Floats
from dome_bus.settings.keys import key, scaled


@dataclass(frozen=True, kw_only=True)
class SensorFault(Fault):
    needs_tracks = stackable = True


@dataclass(frozen=True, kw_only=True)
class Stuck(SensorFault):
    """The sensor repeats its reading from the start of the fault."""

    def repeat_readings(self, active: ActiveFault, kind: str, readings: Floats) -> Floats:
        if active.memory is None:
            active.memory = {}
        first = active.memory.setdefault(kind, readings)
        # A plain sensor's readings lack the last row, which says who sees. That is everyone.
        first = np.concatenate([first, np.ones_like(first[:1])])[: len(readings)]
        return np.where(active.hit, first, readings)


@dataclass(frozen=True, kw_only=True)
class Drift(SensorFault):
    """The sensor's error grows steadily, in one direction for each robot."""

    speed: float = scaled(0.2, "How fast the error grows.", "m/s", ge=0)

    def shift_target(self, active: ActiveFault, step: int, positions: Floats) -> Floats:
        return positions + active.direction() * (self.speed * active.seconds_in(step))


@dataclass(frozen=True, kw_only=True)
class Outage(SensorFault):
    """The sensor sees nothing."""

    hides_target = True

    def affect_sensors(self, active: ActiveFault, step: int, trouble: SensorTrouble) -> None:
        trouble.silent = trouble.silent | active.hit


@dataclass(frozen=True, kw_only=True)
class PoseDrift(SensorFault):
    """The robot's own idea of its place and its heading drifts, each one way for each robot."""

    speed: float = scaled(0.05, "How fast the error of its position grows.", "m/s", ge=0)
    turn_rate: float = key(0.01, "How fast that of its heading does.", "rad/s", ge=0, le=1e3)

    hides_target = True

    def affect_sensors(self, active: ActiveFault, step: int, trouble: SensorTrouble) -> None:
        side = np.where(active.robot_draws().uniform(1) < 0.5, -1.0, 1.0) * active.hit
        rates = np.concatenate([active.direction() * self.speed, [side * self.turn_rate]])
        earlier = 0.0 if trouble.pose_error is None else trouble.pose_error
        trouble.pose_error = earlier + rates * active.seconds_in(step)
