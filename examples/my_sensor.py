"""A sensor of your own. Run it with:

dome run pursuit --set sensors.kind=examples.my_sensor:SignalStrength --set sensors.outliers=0
"""

import math

import numpy as np


class SignalStrength:
    """Ranges a beacon by its signal, which falls by 20 dB a decade and is ``fading`` dB off."""

    def __init__(self, briefing, fading=0.3):
        self.rng = np.random.default_rng([briefing.seed, briefing.robot])
        self.fading = fading

    def sense(self, step, pose, target):
        distance = math.dist(pose.position, target) * 10 ** (self.rng.normal(0, self.fading) / 20)
        return {"range": distance, "noise": distance * self.fading * math.log(10) / 20}
