"""Write a predictor, compare it with the built-in ones on a recorded track, and get a figure.

    python examples/own_predictor.py flight.csv

Without a track it follows the paper's target. The class also works from the command line:

    dome compare --track flight.csv --predictors constant-turn,examples.own_predictor:AlphaBeta
"""

import sys

import dome


class AlphaBeta:
    """Each robot gets its own instance. Readings are vectors in metres, in 2-D or 3-D."""

    def __init__(self, briefing, alpha=0.4, beta=0.1):
        self.horizon, self.alpha, self.beta = briefing.horizon, alpha, beta
        self.step = None

    def predict(self, step, reading):
        if self.step is None:
            self.position, self.pace = reading, reading * 0.0
        else:
            gap = step - self.step  # More than 1 after a gap in the track.
            expected = self.position + self.pace * gap
            surprise = reading - expected
            self.position = expected + surprise * self.alpha
            self.pace = self.pace + surprise * (self.beta / gap)
        self.step = step
        return self.position + self.pace, self.position + self.pace * self.horizon


if __name__ == "__main__":
    comparison = dome.compare(
        track=sys.argv[1] if len(sys.argv) > 1 else None,
        predictors=[AlphaBeta, "constant-velocity", "constant-acceleration", "constant-turn"],
        runs=10,
        out="runs/own-predictor",
    )
    for name, found in comparison["methods"].items():
        print(f"{name:24}{found['mean_error']:.3f} m")
    print(f"For a paper: {comparison.folder / 'figures' / 'mean_error.svg'}")
