"""The control law of the DOME paper's section A.3.1: chase, keep apart, and face the target."""

from dome_agents.fusion.base import Fused
from dome_agents.lanes import atan2, blend, clip, cos_sin, distance, rotate
from dome_agents.motion.command import Command
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Pose, Vec


class Chase:
    def __init__(self, briefing: Briefing) -> None:
        self._settings = briefing.control
        # The paper's gains are for steps of 0.1 s. With longer ones they would overshoot.
        self._chase_gain = min(briefing.control.chase_gain, 0.4 / briefing.dt)
        self._heading_gain = min(briefing.control.heading_gain, 1 / briefing.dt)
        self._speed_limits = [briefing.control.max_speed] * briefing.dimensions
        self._hair = 1e-9 * briefing.scale

    def steer(self, pose: Pose, target: Vec, fused: Fused, nearest: Vec | None) -> Command:
        """``target`` is where the robot was told, or believes, that the target is now."""
        settings, position, hair, ahead = self._settings, pose.position, self._hair, fused.ahead
        if settings.height is not None:
            # The stand-off is then a level distance.
            below = fused.next[2] + settings.height - position[2]
            target, ahead = (Vec((*place[:2], position[2])) for place in (target, ahead))
        too_far = distance(target, position) - settings.stand_off
        chase = self._chase_gain * too_far / (distance(ahead, position) + hair)
        towards, avoid = ahead - position, 0.0  # eqs. 30, 31
        if nearest is not None:
            avoid = -settings.avoid_gain / (nearest.dot(nearest) + hair * hair)  # eq. 32
        velocity = blend(towards, chase, nearest or towards, avoid)  # eq. 29
        if settings.height is not None:
            velocity = Vec((*velocity[:2], self._chase_gain * below))

        cos, sin = cos_sin(pose.heading)
        aim = rotate(fused.next - position, cos, -sin)
        return Command(
            Vec(map(clip, rotate(velocity, cos, -sin), self._speed_limits)),
            clip(self._heading_gain * atan2(aim[1], aim[0]), settings.max_yaw_rate),  # eq. 33
        )
