"""Compare a predictor of your own with the built-in ones, and get a figure for a paper.

Run it with: python examples/compare_predictors.py flight.csv
Without a track it follows the paper's target.
"""

import sys

from my_predictor import AlphaBeta

import dome

if __name__ == "__main__":
    comparison = dome.compare(
        track=sys.argv[1] if len(sys.argv) > 1 else None,
        predictors=[AlphaBeta, "constant-velocity", "constant-acceleration", "constant-turn"],
        set={"fusion.method": "onboard"},  # Each predictor alone, before any fusion.
        runs=10,
        out="runs/own-predictor",
    )
    for name, found in comparison["methods"].items():
        print(f"{name:24}{found['mean_error']:.3f} m")
    print(f"For a paper: {comparison.folder / 'figures' / 'mean_error.svg'}")
