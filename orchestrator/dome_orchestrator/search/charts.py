"""What the replay of a search shows besides the robots: a map, the targets, and the scores."""

import base64
import math

import numpy as np

from dome_broker.plan import Plan
from dome_broker.worlds.search.ground import shapes_of
from dome_bus.settings.search import PHD
from dome_orchestrator.metrics.curves import Bins, plain
from dome_orchestrator.scenario.results import Scored
from dome_orchestrator.scenario.view import Charts, Data, Drawing
from dome_orchestrator.search.recorded import Frame, frames

MOST_MAPS = 200
MOST_NUMBERS = 400_000
"""For the targets and the estimates of a whole replay."""
MOST_CELLS = 100
"""Along a side."""
SHADES = (-7.0, 0.0)
"""The map's colours span these powers of ten, in targets a cell."""
_SCORES = "ospa", "ei", "gospa", "estimates"


class SearchCharts(Charts):
    def __init__(self, plan: Plan, drawing: Drawing) -> None:
        self._plan, self._drawing = plan, drawing
        self._has_tracks = plan.scenario.search.filter != PHD
        self.columns = self.replayed = ["heading"] * self._has_tracks

    def setting(self) -> Data:
        scenario, search = self._plan.scenario, self._plan.scenario.search
        sensors = map(scenario.sensors.of_robot, range(self._drawing.robots))
        return {
            "corner": search.corner,
            "size": search.size,
            "hasTracks": self._has_tracks,
            "views": [[sensor.range or search.radius, sensor.view] for sensor in sensors],
            "obstacles": plain(shapes_of(self._plan), self._drawing.decimals),
        }

    def of_whole_run(self, run: Scored, is_over: bool) -> Data:
        """While it goes on, with only the first map and the newest. The page keeps the others."""
        if not run.steps:
            return {}
        return {"search": _scenes_and_scores(run, is_over)}


def _scenes_and_scores(run: Scored, is_over: bool) -> Data:
    """A scene has the targets and one robot's beliefs. Only some of them have a map too."""
    search = run.scenario.search
    scenes = max(2, MOST_NUMBERS // (8 * search.targets + 10))
    every = math.ceil(run.steps / scenes) if is_over else run.steps
    map_every = every * math.ceil(run.steps / MOST_MAPS / every)
    scores, steps = Bins(len(_SCORES)), np.arange(run.steps)
    for index, name in enumerate(_SCORES):
        scores.add(index, steps, run.outcome.curves[name])
    decimals, maps, shown = 3 - math.floor(math.log10(search.side)), [], []
    for frame in frames(run, every):
        shown.append(_scene(frame, decimals))
        if frame.step % map_every == 0 or frame.step == run.steps - 1:
            maps.append(_map(frame))
    return {"shades": SHADES, "scores": scores.as_data(4), "maps": maps, "scenes": shown}


def _scene(frame: Frame, decimals: int) -> Data:
    scene: Data = {
        "step": frame.step,
        "robot": frame.robot,
        "targets": plain(frame.targets, decimals),
        "distrusted": frame.distrusted,
    }
    if not len(frame.tracks):
        return scene | {"estimates": plain(frame.estimates, decimals)}
    return scene | {
        "estimates": plain(frame.tracks[:, [2, 3, 6, 7, 8]], decimals),
        "identities": plain(frame.tracks[:, 0], 0),
    }


def _map(frame: Frame) -> Data:
    weights = frame.weights
    if len(weights) > MOST_CELLS:
        # The brightest of each block, so that no target fades from the picture.
        starts = np.arange(MOST_CELLS) * len(weights) // MOST_CELLS
        weights = np.maximum.reduceat(np.maximum.reduceat(weights, starts), starts, axis=1)
    shades = np.interp(np.log10(np.maximum(weights, 1e-30)), SHADES, (0, 255)).astype(np.uint8)
    return {
        "step": frame.step,
        "cells": len(shades),
        "shades": base64.b64encode(shades.tobytes()).decode(),
    }
