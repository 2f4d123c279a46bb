"""Changes a command as little as it can, to keep clear of robots, obstacles, target and fence.

Only the last stage, which slows the command down, is needed for safety. Those before it choose a
direction in which little slowing is needed.
"""

import math
from collections.abc import Callable, Sequence

from dome_agents.lanes import (
    any_lane,
    capped,
    clip,
    cos_sin,
    maximum,
    minimum,
    negated,
    rotate,
    where,
)
from dome_agents.motion.barriers import Barrier, allowed_part, projected, slid_along
from dome_agents.motion.clearance import Clearance
from dome_agents.motion.command import Command
from dome_agents.motion.detour import Detour
from dome_agents.motion.handling import Handling
from dome_agents.motion.surroundings import Motion, Surroundings
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.field import Limits
from dome_bus.vectors import Vec

_GIVE = 0.07
"""Of the usual speed. A robot aims this far inside each bound, so that a crowd keeps room to move,
and wheels turn past the line along which they could not yet drive."""
_CROWDED = 0.7
"""Of the stand-off: how near the target a robot goes to make way, in a team too large for it."""
_MAKING_WAY = 2.3
"""Times the target's speed. At 2, a robot would only keep the gap that its follower needs."""


class CollisionFilter:
    """With ``limits``, the robot has a fence, and a size that no message can make less."""

    def __init__(self, briefing: Briefing, handling: Handling, limits: Limits | None) -> None:
        control, self._handling, self._limits = briefing.control, handling, limits
        separation = max(control.min_separation, 2 * limits.radius if limits else 0.0)
        self._separation = separation * (1 + 1e-6)  # Rounding must not take two robots under it.
        fits = briefing.robots * 2 * separation <= math.tau * control.stand_off
        self._closest = control.stand_off * (1.0 if fits else _CROWDED)
        self._detour = Detour(briefing, handling)

    @property
    def is_on_detour(self) -> bool:
        return self._detour.is_on

    def allow(
        self,
        wish: Command,
        around: Surroundings,
        target: Motion | None,
        for_the_body: Callable[[Command], Command],
    ) -> Command:
        """``for_the_body`` turns a velocity into a command that the body can follow."""
        top_speed = self._handling.top_speed
        clearance = Clearance(self._separation, self._handling, around)
        fence = list(clearance.of_fence(self._limits)) if self._limits else []
        of_target = [clearance.of_target(target, self._separation)] if target else []
        barriers = [*of_target, *clearance.robots, *clearance.obstacles, *fence]

        # The fence is no reason for a detour: a target beyond it cannot be reached.
        wanted = self._detour.turned(capped(wish.velocity, top_speed))
        velocity = wanted = projected(wanted, self._inside(fence))
        if target and clearance.robots:
            velocity = self._making_way(wanted, clearance, target, around)
        velocity = projected(velocity, self._inside(barriers))
        velocity = capped(velocity, clearance.top_speed)
        command = self._slowed(for_the_body(Command(velocity, wish.yaw_rate)), barriers)
        possible = velocity * allowed_part(velocity, barriers)
        self._detour.note(wanted, possible, command.velocity, around)
        return command

    def _making_way(
        self, wish: Vec, clearance: Clearance, target: Motion, around: Surroundings
    ) -> Vec:
        """A robot needs a gap ahead to keep up with the target, so the one ahead opens that gap.

        Else all the giving way would fall on those behind, and a crowd would trail far back.
        """
        drift = capped(target.velocity, self._handling.top_speed / 2)
        drift, pushed = rotate(drift, *cos_sin(-around.believed.heading)), wish
        for towards, speed in reversed(self._inside(clearance.robots)):
            coming_on = maximum(-drift.dot(towards), 0.0)
            pushed = slid_along(pushed, Barrier(towards, speed - _MAKING_WAY * coming_on))
        kept_off = slid_along(pushed, clearance.of_target(target, self._closest))
        velocity: Vec = where((pushed - wish).dot(drift) > 0, kept_off, pushed)
        return velocity

    def _inside(self, barriers: Sequence[Barrier]) -> list[Barrier]:
        give = _GIVE * self._handling.usual_speed
        return [Barrier(towards, speed - give) for towards, speed in barriers]

    def _slowed(self, command: Command, barriers: Sequence[Barrier]) -> Command:
        """The projection is not exact, and wheels cannot slide."""
        part = allowed_part(command.velocity, barriers)
        if any_lane(negated(slides := self._handling.slides)):
            forward = Vec((command.velocity[0], *[0.0] * (len(command.velocity) - 1)))
            part = where(slides, part, minimum(part, allowed_part(forward, barriers)))
        if limits := self._limits:
            # A real body's velocity turns with it while the command holds.
            turn = clip(command.yaw_rate, limits.max_yaw_rate) * self._handling.hold / 2
            on_average = rotate(command.velocity, *cos_sin(turn))
            part = minimum(part, allowed_part(on_average, barriers))
        return Command(command.velocity * part, command.yaw_rate)
