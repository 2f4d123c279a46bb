"""Boils a run's telemetry down to what a page can draw, part by part and in bounded memory."""

import math
from typing import Any

import numpy as np

from dome_broker.links.topology import fixed_pairs
from dome_broker.plan import Plan
from dome_orchestrator.metrics.curves import Bins, beside, plain
from dome_orchestrator.runs.folder import Run
from dome_orchestrator.runs.parquet import Columns
from dome_orchestrator.scenario.view import Drawing

MOST_ROBOTS = 1000
"""Further robots count in the means, but are not drawn."""
MOST_HEARD = 32
MOST_PAIRS = 20_000
REPLAY_NUMBERS = 1_000_000
"""About 6 MB as text."""


class PageData:
    """``add_world`` and ``add_rows`` return the replay's share; ``curves`` sums up the rest."""

    def __init__(self, run: Run, steps: int) -> None:
        self.plan = plan = run.plan
        self._axes = "xyz"[: plan.dimensions]
        self._robots = min(plan.scenario.swarm.robots, MOST_ROBOTS)
        self._decimals = 3 - math.floor(math.log10(plan.scale))
        self._pairs, degree = _links(plan)
        self.charts = run.mission.view.charts(plan, Drawing(self._robots, self._decimals))
        self._replayed = [*self._axes, *self.charts.replayed]
        self.columns = ["received", "heard", "ages", *self._axes, *self.charts.columns]
        """Those that ``add_rows`` needs."""
        self.frame_size = self._robots * (len(self._replayed) + 2 + 2 * degree) + 8
        """About how many numbers a step of the replay takes."""
        self.every = max(1, math.ceil(steps * self.frame_size / REPLAY_NUMBERS))
        """The replay has one step in this many."""
        self._known = 0
        self._received = Bins(1)

    def setting(self) -> dict[str, Any]:
        scenario = self.plan.scenario
        swarm = scenario.swarm
        return {
            "dt": scenario.dt,
            "horizon": scenario.horizon,
            "axes": self._axes,
            "robots": self._robots,
            "team": swarm.robots,
            "scale": self.plan.scale,
            "every": self.every,
            "mostFrames": max(2, REPLAY_NUMBERS // self.frame_size),
            "mostHeard": MOST_HEARD,
            "pairs": self._pairs,
            "radioRange": swarm.radio_range if swarm.topology == "radio" else None,
            **self.charts.setting(),
        }

    def add_world(self, rows: Columns) -> dict[str, Any]:
        self._known = max(self._known, int(rows["step"].max(initial=-1)) + 1)
        return self.charts.add_world(rows, self._known, self.every)

    def add_rows(self, rows: Columns) -> dict[str, Any]:
        self._received.add(0, rows["step"], rows["received"])
        self.charts.add_rows(rows)
        shown = np.flatnonzero((rows["step"] % self.every == 0) & (rows["robot"] < self._robots))
        heard, ages = rows["heard"].take(shown), rows["ages"].take(shown)
        weights = rows["weights"].take(shown) if "weights" in rows else None
        trust = np.nan_to_num(beside(heard, weights), nan=-1).clip(-0.01, 1)
        held = beside(heard, ages) > 0
        first = np.arange(len(heard.items)) - np.repeat(heard.offsets[:-1], heard.lengths)
        kept = first < MOST_HEARD
        places = np.column_stack([rows[name][shown] for name in self._replayed])
        return {
            "step": rows["step"][shown].tolist(),
            "robot": rows["robot"][shown].tolist(),
            "places": plain(places, self._decimals),
            "degree": np.minimum(heard.lengths, MOST_HEARD).tolist(),
            "heard": heard.items[kept].tolist(),
            # Per cent, or -1 where the rule has no weights. A held share adds 200.
            "trust": np.rint(100 * trust + 200 * held)[kept].astype(int).tolist(),
        }

    def curves(self) -> dict[str, Any]:
        return {"steps": self._known, "received": self._received.as_data(3), **self.charts.curves()}


def _links(plan: Plan) -> tuple[list[list[int]], int]:
    """The fixed links, if they are few enough to draw, and about how many each robot has."""
    swarm = plan.scenario.swarm
    crowded = swarm.topology == "complete" and swarm.robots > MOST_HEARD
    if swarm.topology == "radio" or crowded:
        return [], min(swarm.robots - 1, MOST_HEARD)
    pairs = fixed_pairs(swarm, plan.scenario.seed)
    degree = min(math.ceil(2 * len(pairs) / swarm.robots), MOST_HEARD)
    pairs = pairs[pairs[:, 1] < MOST_ROBOTS]
    return pairs.tolist() if len(pairs) <= MOST_PAIRS else [], degree
