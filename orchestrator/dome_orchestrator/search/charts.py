"""What the replay of a search shows besides the robots: a map, the targets, and the scores."""

import base64
import math

import numpy as np

from dome_orchestrator.metrics.curves import Bins, plain
from dome_orchestrator.scenario.results import Scored
from dome_orchestrator.scenario.view import Charts, Data
from dome_orchestrator.search.recorded import Frame, frames

MOST_MAPS = 200
MOST_POINTS = 200_000
MOST_CELLS = 100
"""Along a side."""
SHADES = (-7.0, 0.0)
"""The map's colours span these powers of ten, in targets a cell."""


class SearchCharts(Charts):
    def of_whole_run(self, run: Scored, is_over: bool) -> Data:
        """While it goes on, with only the first map and the newest. The page keeps the others."""
        if not run.steps:
            return {}
        return {"search": _maps_and_scores(run, None if is_over else run.steps)}


def _maps_and_scores(run: Scored, every: int | None) -> Data:
    """With a map every so many steps, and at the last."""
    search = run.scenario.search
    count = max(2, min(MOST_MAPS, MOST_POINTS // (2 * search.targets + 1)))
    every = every or max(1, math.ceil(run.steps / count))
    scores, steps = Bins(2), np.arange(run.steps)
    for index, name in enumerate(("ospa", "ei")):
        scores.add(index, steps, run.outcome.curves[name])
    return {
        "side": search.side,
        "radius": search.radius,
        "shades": SHADES,
        "scores": scores.as_data(4),
        "maps": [_map(frame, search.side) for frame in frames(run, every)],
    }


def _map(frame: Frame, side: float) -> Data:
    weights = frame.weights
    if len(weights) > MOST_CELLS:
        # The brightest of each block, so that no target fades from the picture.
        starts = np.arange(MOST_CELLS) * len(weights) // MOST_CELLS
        weights = np.maximum.reduceat(np.maximum.reduceat(weights, starts), starts, axis=1)
    shades = np.interp(np.log10(np.maximum(weights, 1e-30)), SHADES, (0, 255)).astype(np.uint8)
    decimals = 4 - math.floor(math.log10(side))
    return {
        "step": frame.step,
        "robot": frame.robot,
        "cells": len(shades),
        "shades": base64.b64encode(shades.tobytes()).decode(),
        "targets": plain(frame.targets, decimals),
        "estimates": plain(frame.estimates, decimals),
    }
