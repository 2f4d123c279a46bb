"""A body of your own. Run it with: dome run --set control.body=examples.my_body:Hovercraft"""

import math

import numpy as np


class Hovercraft:
    """Its velocity follows the command with a lag, in seconds."""

    def __init__(self, briefing, lag=0.5):
        self.dt, self.lag = briefing.dt, lag
        self.velocity = np.zeros(briefing.dimensions)

    def move(self, pose, command):
        """Return the position and the heading after one step."""
        forward, left, *up = command.velocity
        cos, sin = math.cos(pose.heading), math.sin(pose.heading)
        wanted = np.array([cos * forward - sin * left, sin * forward + cos * left, *up])
        self.velocity += (wanted - self.velocity) * (1 - math.exp(-self.dt / self.lag))
        position = np.asarray(pose.position) + self.velocity * self.dt
        return position, pose.heading + command.yaw_rate * self.dt
