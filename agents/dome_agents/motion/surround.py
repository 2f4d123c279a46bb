"""A control law that spreads the team round the target, and searches when that is lost."""

from typing import Any

from dome_agents.lanes import add_scaled, any_lane, capped, clip, cos_sin, negated, rotate, where
from dome_agents.motion.command import Command
from dome_agents.motion.handling import Handling
from dome_agents.motion.ring import Ring
from dome_agents.motion.searching import Search
from dome_agents.motion.spacing import position_gain
from dome_agents.motion.surroundings import Motion, Surroundings
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Number, Vec

_SMOOTHING = 1.0
"""Seconds. A robot that copied each jump in its estimate's velocity would run from the target."""
_IN_SIGHT = 0.5
"""Seconds since the team's last sighting, within which the search starts from the prediction."""
_PATIENCE = 1.0
"""Seconds without a sighting, or else three scans, after which the search begins."""


class Surround:
    def __init__(self, briefing: Briefing, handling: Handling) -> None:
        self._control, self._dt, self._gain = briefing.control, briefing.dt, position_gain(briefing)
        self._ring, self._search = Ring(briefing, handling), Search(briefing)
        self._patience = max(_PATIENCE, 3 / (briefing.sensor.rate or 1 / briefing.dt))
        # A broadcast finds the target again by itself.
        self._waits_for_truth = briefing.has_truth
        self._velocity = Vec([0.0] * briefing.dimensions)

    def steer(
        self, around: Surroundings, target: Motion, predicts: Any, age: Number, turned: Number
    ) -> Command:
        """``age`` is the seconds since the sighting behind the prediction, in the lanes with one.

        The body will have ``turned`` by the time that it gets this command.
        """
        control, heading = self._control, around.believed.heading + turned
        change = capped(target.velocity, control.max_speed) - self._velocity
        smoothed = add_scaled(self._velocity, change, min(self._dt / _SMOOTHING, 1.0))
        self._velocity = where(predicts, smoothed, self._velocity)
        target = Motion(target.position, self._velocity)
        self._search.follow(target, predicts & ((age <= _IN_SIGHT) | self._waits_for_truth))

        follows = predicts & ((age <= self._patience) | self._waits_for_truth)
        if not any_lane(negated(follows)):
            velocity, yaw_rate = self._ring.steer(around, target, heading)
        elif not any_lane(follows):
            velocity, yaw_rate = self._search.steer(around)
        else:
            on_the_ring = self._ring.steer(around, target, heading)
            velocity, yaw_rate = where(follows, on_the_ring, self._search.steer(around))
        if len(target.position) == 3:
            velocity = Vec((*velocity, self._climb(around, target, follows)))
        velocity = rotate(capped(velocity, control.max_speed), *cos_sin(-heading))
        return Command(velocity, clip(yaw_rate, control.max_yaw_rate))

    def _climb(self, around: Surroundings, target: Motion, follows: Any) -> Number:
        known, last_seen = (target.position[2], target.velocity[2]), self._search.line.centre[2]
        level, rise = where(follows, known, (last_seen, 0.0))
        below = level + (self._control.height or 0.0) - around.believed.position[2]
        return rise + self._gain * below
