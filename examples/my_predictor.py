"""A predictor of your own: an alpha-beta filter.

dome run --set predictors.model=examples.my_predictor:AlphaBeta --set predictors.options.alpha=0.4
"""

import numpy as np


class AlphaBeta:
    def __init__(self, briefing, alpha=0.5, beta=0.1):
        self.horizon, self.alpha, self.beta = briefing.horizon, alpha, beta
        self.step = None

    def predict(self, step, reading):
        """Return the target's position one step on, and `horizon` steps on."""
        reading = np.asarray(reading)
        if self.step is None:
            self.position, self.velocity = reading, np.zeros_like(reading)
        else:
            expected = self.position + self.velocity * (step - self.step)
            self.position = expected + self.alpha * (reading - expected)
            self.velocity = self.velocity + self.beta * (reading - expected) / (step - self.step)
        self.step = step
        return self.position + self.velocity, self.position + self.velocity * self.horizon
