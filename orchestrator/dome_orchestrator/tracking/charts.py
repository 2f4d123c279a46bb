"""What a tracking run's page shows besides the robots: the target, the errors and the trust."""

import math

import numpy as np

from dome_broker.plan import Plan
from dome_broker.worlds.tracking.obstacles import shapes_of
from dome_broker.worlds.tracking.target import TargetPath
from dome_orchestrator.files.text import metres
from dome_orchestrator.metrics.curves import BINS, Bins, beside, plain
from dome_orchestrator.metrics.errors import Errors
from dome_orchestrator.metrics.means import Means, ratio
from dome_orchestrator.runs.parquet import Columns, Ragged, concatenate
from dome_orchestrator.scenario.view import Charts, Data, Drawing
from dome_orchestrator.tracking.words import SOURCES, gain_of

MOST_TRUSTED = 50
"""The side of the matrix of who trusts whom."""
CURVE_POINTS = 100_000
MOST_OBSTACLES = 20_000
MOST_VIEWS = 12
"""In a larger team they would hide everything else."""


def _views(plan: Plan, robots: int) -> list[list[float] | None]:
    """For each robot whose sensor has limits: its reach, and its whole angle."""
    sensors = map(plan.scenario.sensors.of_robot, range(robots * (robots <= MOST_VIEWS)))
    return [
        [one.reach(plan.scale), one.view] if one.range or one.field_of_view else None
        for one in sensors
    ]


class TrackingCharts(Charts):
    def __init__(self, plan: Plan, drawing: Drawing) -> None:
        self._horizon, self._axes = plan.scenario.horizon, "xyz"[: plan.dimensions]
        self._robots, self._decimals = drawing
        ahead = {name: [f"{name}_ahead_{axis}" for axis in self._axes] for name in SOURCES}
        self.replayed = [*ahead["onboard"], *ahead["social"], "radius"]
        self._plan = plan
        self._views = _views(plan, self._robots)
        self.replayed += ["heading", "onboard_age"] * any(self._views)
        self.columns = [*self.replayed, *ahead["local"], "own_weight", "weights"]
        self._truth = np.full((1, plan.dimensions), np.nan)
        self._known = 0
        self._waiting: list[Columns] = []
        self._by_robot = Bins(self._robots, min(BINS, CURVE_POINTS // self._robots))
        self._by_source = Bins(len(SOURCES))
        self._robot_means = {source: Means(self._robots) for source in SOURCES}
        self._trusted = min(self._robots, MOST_TRUSTED)
        self._trust = Means(self._trusted**2)

    def setting(self) -> Data:
        plan, shapes = self._plan, np.empty((0, 5))
        if plan.scenario.obstacles.exist:
            path = TargetPath(plan, np.array([plan.scenario.seed])).positions[:, :2, 0, 0]
            shapes = shapes_of(plan, plan.scenario.seed, path)[:MOST_OBSTACLES]
        return {"obstacles": plain(shapes, self._decimals), "views": self._views}

    def add_world(self, rows: Columns, known: int, every: int) -> Data:
        """Where the target was. A row's ``ahead`` is null until that step is known too."""
        steps, self._known = rows["step"].astype(int), known
        if known > len(self._truth):
            # It grows as the run goes, since a run in the field may have no set end.
            self._truth = np.pad(self._truth, [(0, known), (0, 0)], constant_values=np.nan)
        self._truth[steps] = np.column_stack([rows[axis] for axis in self._axes])
        shown = np.arange(max(0, steps.min(initial=known) - self._horizon), known)
        shown = shown[shown % every == 0]
        ahead = self._truth[np.minimum(shown + self._horizon, len(self._truth) - 1)]
        ahead[shown + self._horizon >= known] = np.nan
        return {
            "step": shown.tolist(),
            "now": plain(self._truth[shown], self._decimals),
            "ahead": plain(ahead, self._decimals),
        }

    def add_rows(self, rows: Columns) -> None:
        self._add_errors(rows)
        self._add_trust(rows)

    def curves(self) -> Data:
        weights = self._trust.totals.reshape(self._trusted, -1)
        heard = self._trust.counts.reshape(self._trusted, -1)
        trust = np.where(heard > 0, ratio(weights, np.diag(heard)[:, None]), np.nan)
        robot_means = np.array([means.each for means in self._robot_means.values()])
        return {
            "byRobot": self._by_robot.as_data(self._decimals + 1),
            "bySource": self._by_source.as_data(self._decimals + 1),
            "robotMeans": plain(robot_means, self._decimals + 2),
            "trust": plain(trust, 3),
        }

    def so_far(self) -> tuple[str, Data]:
        """Over the robots that are drawn."""
        errors = {source: means.overall for source, means in self._robot_means.items()}
        errors = {source: error for source, error in errors.items() if math.isfinite(error)}
        own, fused = errors.get("onboard"), errors.get("social")
        sentence = gain_of(own, fused)[0] if errors else ""
        return sentence, {"Mean error, fused": metres(fused), "Own predictors": metres(own)}

    def _add_errors(self, rows: Columns) -> None:
        """A prediction waits until the truth for the step that it describes has come."""
        flat = {name: column for name, column in rows.items() if not isinstance(column, Ragged)}
        rows = concatenate([*self._waiting, flat])
        ready = rows["step"] + self._horizon < self._known
        self._waiting = [{name: column[~ready] for name, column in rows.items()}]
        if not ready.any():
            return
        rows = {name: column[ready] for name, column in rows.items()}
        steps, robots = rows["step"], rows["robot"]
        truth = self._truth[steps.min() : steps.max() + self._horizon + 1]
        drawn = robots < self._robots
        rows["step"] = steps - steps.min()
        for index, source in enumerate(SOURCES):
            errors = Errors(source, "ahead", truth, self._horizon).of(rows)
            self._by_source.add(index, steps, errors)
            self._robot_means[source].add(robots[drawn], errors[drawn])
            if source == "social":
                self._by_robot.add(robots[drawn], steps[drawn], errors[drawn])

    def _add_trust(self, rows: Columns) -> None:
        heard = rows["heard"]
        givers = np.concatenate([rows["robot"], np.repeat(rows["robot"], heard.lengths)])
        takers = np.concatenate([rows["robot"], heard.items])
        weights = np.concatenate([rows["own_weight"], beside(heard, rows["weights"])])
        kept = (givers < self._trusted) & (takers < self._trusted)
        self._trust.add(givers[kept] * self._trusted + takers[kept], weights[kept])
