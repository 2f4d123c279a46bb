"""Boils a run's telemetry down to what a page can draw, part by part and in bounded memory."""

import math
from typing import Any

import numpy as np

from dome_broker.links.topology import fixed_pairs
from dome_broker.plan import Plan
from dome_bus.draws import Floats
from dome_orchestrator.metrics.errors import Errors, ratio
from dome_orchestrator.runs.parquet import Columns, Ragged, concatenate

MOST_ROBOTS = 1000
"""Further robots count in the means, but are not drawn."""
MOST_HEARD = 32
MOST_PAIRS = 20_000
MOST_TRUSTED = 50
"""The side of the matrix of who trusts whom."""
REPLAY_NUMBERS = 1_000_000
"""About 6 MB as text."""
BINS = 300
"""A chart with more points than this is a blur."""
CURVE_POINTS = 100_000
SOURCES = ("onboard", "local", "social")


def plain(values: Any, decimals: int) -> Any:
    """Rounded, in lists, and with None for NaN: as JSON has it."""
    finite = np.isfinite(values)
    rounded = np.round(np.where(finite, values, 0).clip(-1e15, 1e15), decimals)
    return (rounded if finite.all() else np.where(finite, rounded, np.array(None))).tolist()


class Bins:
    """Means over spans of steps. The spans double in length whenever they run out."""

    def __init__(self, series: int, count: int) -> None:
        self.width = 1
        self._count = count + count % 2
        self._totals = np.zeros((2, series, self._count))
        self._used = 0

    def add(self, series: Any, steps: Any, values: Floats) -> None:
        last = int(steps.max(initial=0))
        while last >= self.width * self._count:
            folded = self._totals[..., ::2] + self._totals[..., 1::2]
            self._totals = np.concatenate([folded, np.zeros_like(folded)], axis=-1)
            self.width *= 2
        self._used = max(self._used, last + 1)
        known = np.isfinite(values)
        cells = (series * self._count + steps // self.width)[known]
        np.add.at(self._totals[0].reshape(-1), cells, values[known].astype(float))
        np.add.at(self._totals[1].reshape(-1), cells, 1.0)

    def as_data(self, decimals: int) -> dict[str, Any]:
        totals, counts = self._totals[..., : math.ceil(self._used / self.width)]
        return {"width": self.width, "means": plain(ratio(totals, counts), decimals)}


class Digest:
    """``add_world`` and ``add_rows`` return the replay's share; ``curves`` sums up the rest."""

    def __init__(self, plan: Plan, steps: int) -> None:
        self.plan, scenario = plan, plan.scenario
        self._tracking = scenario.mission == "track"
        self._axes = "xyz"[: plan.dimensions]
        self._robots = min(scenario.swarm.robots, MOST_ROBOTS)
        self._decimals = 3 - math.floor(math.log10(plan.scale))
        self._pairs, degree = _links(plan)
        self._replayed = list(self._axes)
        self.columns = ["received", "heard", "ages", *self._axes]
        """Those that ``add_rows`` needs."""
        if self._tracking:
            ahead = {name: [f"{name}_ahead_{axis}" for axis in self._axes] for name in SOURCES}
            self._replayed += [*ahead["onboard"], *ahead["social"], "radius"]
            self.columns += [*(n for names in ahead.values() for n in names), "radius"]
            self.columns += ["own_weight", "weights"]
        self.frame_size = self._robots * (len(self._replayed) + 2 + 2 * degree) + 8
        """About how many numbers a step of the replay takes."""
        self.every = max(1, math.ceil(steps * self.frame_size / REPLAY_NUMBERS))
        """The replay has one step in this many."""

        self._truth = np.full((1, plan.dimensions), np.nan)
        self._known = 0
        self._waiting: list[Columns] = []
        self._by_robot = Bins(self._robots, min(BINS, CURVE_POINTS // self._robots))
        self._by_source = Bins(len(SOURCES), BINS)
        self._received = Bins(1, BINS)
        self._robot_totals = np.zeros((2, len(SOURCES), self._robots))
        trusted = min(self._robots, MOST_TRUSTED)
        self._trust = np.zeros((2, trusted, trusted))

    def setting(self) -> dict[str, Any]:
        scenario = self.plan.scenario
        swarm = scenario.swarm
        return {
            "mission": scenario.mission,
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
        }

    def add_world(self, rows: Columns) -> dict[str, Any]:
        """Where the target was. A row's ``ahead`` is null until that step is known too."""
        steps = rows["step"].astype(int)
        self._known = max(self._known, int(steps.max(initial=-1)) + 1)
        if not self._tracking:
            return {"step": []}
        if self._known > len(self._truth):
            # It grows as the run goes, since a run in the field may have no set end.
            self._truth = np.pad(self._truth, [(0, self._known), (0, 0)], constant_values=np.nan)
        self._truth[steps] = np.column_stack([rows[axis] for axis in self._axes])
        horizon = self.plan.scenario.horizon
        shown = np.arange(max(0, steps.min(initial=self._known) - horizon), self._known)
        shown = shown[shown % self.every == 0]
        ahead = self._truth[np.minimum(shown + horizon, len(self._truth) - 1)]
        ahead[shown + horizon >= self._known] = np.nan
        return {
            "step": shown.tolist(),
            "now": plain(self._truth[shown], self._decimals),
            "ahead": plain(ahead, self._decimals),
        }

    def add_rows(self, rows: Columns) -> dict[str, Any]:
        self._received.add(0, rows["step"], rows["received"])
        if self._tracking:
            self._score(rows)
            self._add_trust(rows)
        shown = np.flatnonzero((rows["step"] % self.every == 0) & (rows["robot"] < self._robots))
        heard, ages = rows["heard"].take(shown), rows["ages"].take(shown)
        weights = rows["weights"].take(shown) if self._tracking else None
        trust = np.nan_to_num(_beside(heard, weights), nan=-1).clip(-0.01, 1)
        held = _beside(heard, ages) > 0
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
        totals, counts = self._robot_totals
        weights, heard = self._trust
        trust = np.where(heard > 0, ratio(weights, np.diag(heard)[:, None]), np.nan)
        return {
            "steps": self._known,
            "byRobot": self._by_robot.as_data(self._decimals + 1),
            "bySource": self._by_source.as_data(self._decimals + 1),
            "received": self._received.as_data(3),
            "robotMeans": plain(ratio(totals, counts), self._decimals + 2),
            "trust": plain(trust, 3),
        }

    def mean_errors(self) -> dict[str, float]:
        """So far, over the robots that are drawn."""
        totals, counts = self._robot_totals.sum(axis=-1)
        return dict(zip(SOURCES, ratio(totals, counts).tolist(), strict=True))

    def _score(self, rows: Columns) -> None:
        """A prediction waits until the truth for the step that it describes has come."""
        horizon = self.plan.scenario.horizon
        flat = {name: column for name, column in rows.items() if not isinstance(column, Ragged)}
        rows = concatenate([*self._waiting, flat])
        ready = rows["step"] + horizon < self._known
        self._waiting = [{name: column[~ready] for name, column in rows.items()}]
        if not ready.any():
            return
        rows = {name: column[ready] for name, column in rows.items()}
        steps, robots = rows["step"], rows["robot"]
        truth = self._truth[steps.min() : steps.max() + horizon + 1]
        drawn = robots < self._robots
        rows["step"] = steps - steps.min()
        for index, source in enumerate(SOURCES):
            errors = Errors(source, "ahead", truth, horizon, 0).of(rows)
            self._by_source.add(index, steps, errors)
            known = drawn & np.isfinite(errors)
            np.add.at(self._robot_totals[0, index], robots[known], errors[known])
            np.add.at(self._robot_totals[1, index], robots[known], 1.0)
        self._by_robot.add(robots[drawn], steps[drawn], errors[drawn])

    def _add_trust(self, rows: Columns) -> None:
        heard = rows["heard"]
        givers = np.concatenate([rows["robot"], np.repeat(rows["robot"], heard.lengths)])
        takers = np.concatenate([rows["robot"], heard.items])
        weights = np.concatenate([rows["own_weight"], _beside(heard, rows["weights"])])
        side = self._trust.shape[1]
        kept = np.isfinite(weights) & (givers < side) & (takers < side)
        cells = givers[kept] * side + takers[kept]
        np.add.at(self._trust[0].reshape(-1), cells, weights[kept])
        np.add.at(self._trust[1].reshape(-1), cells, 1.0)


def _beside(heard: Ragged, values: Ragged | None) -> Floats:
    """A number for each share heard. A robot may be anyone's program, and leave them out."""
    aligned = np.full(len(heard.items), np.nan)
    if values is not None:
        whole = heard.lengths == values.lengths
        aligned[np.repeat(whole, heard.lengths)] = values.items[np.repeat(whole, values.lengths)]
    return aligned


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
