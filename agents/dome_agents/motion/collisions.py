"""Keeps a wheeled vehicle off the others. Eq. 32's push is too weak to stop a body with mass."""

import math
from collections.abc import Iterable
from typing import TypeAlias

from dome_agents.motion.command import Command
from dome_agents.motion.wheels import turn_gain
from dome_bus.vectors import Vec

CLEARANCE = 2.5
"""Radii between two vehicles' centres, at which neither goes any closer. They touch at 2."""
_TRUST = 0.7
"""How much of another vehicle's speed away is counted on. It may brake."""

Other: TypeAlias = tuple[float, float, float]
"""A vehicle's distance, its bearing, and its own speed away."""


class CollisionFilter:
    def __init__(self, radius: float, acceleration: float, scale: float, dt: float) -> None:
        self._clearance = CLEARANCE * radius
        self._braking_time = max(scale / acceleration, 0.2) + 2 * dt
        self._swerve = 0.4 * turn_gain(dt)

    def allow(self, wish: Command, others: Iterable[Other]) -> Command:
        """Bounds the closing speed by the gap, and turns aside by as much as that slowed it."""
        wanted = forward = wish.velocity[0]
        aside = 0.0
        for distance, bearing, receding in others:
            gap = max(distance - self._clearance, 0.0)
            allowed = gap / self._braking_time + _TRUST * max(receding, 0.0)
            if forward * math.cos(bearing) > allowed:
                forward = allowed / math.cos(bearing)
                aside = -math.copysign(1 - forward / wanted, math.sin(bearing) * wanted)
        return Command(Vec((forward, *wish.velocity[1:])), wish.yaw_rate + aside * self._swerve)
