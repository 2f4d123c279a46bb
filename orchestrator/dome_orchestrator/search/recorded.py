"""Reads a search's run folder: its scores, and the frames of a replay."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dome_agents.mailbox import OLDEST
from dome_agents.mission import Neighbour
from dome_agents.search.phd import Map
from dome_agents.search.phd_searcher import FreshScans, Scan
from dome_agents.search.track_searcher import records_tracks
from dome_agents.search.tracks.table import COLUMNS
from dome_agents.search.tracks.trust import new_team
from dome_agents.search.tracks.undetected import Undetected
from dome_broker.worlds.search.targets import targets_of
from dome_bus.draws import Floats
from dome_bus.settings.search import PHD
from dome_bus.vectors import Points, Vec
from dome_orchestrator.runs.ordering import telemetry_in_order
from dome_orchestrator.runs.parquet import Columns, Ragged
from dome_orchestrator.scenario.results import Outcome, Recorded
from dome_orchestrator.search.coverage import Coverage
from dome_orchestrator.search.scores import Scorer


class Frame(NamedTuple):
    """One step of a search. The estimates and the tracks are one robot's, the newest it had."""

    step: int
    positions: Floats
    """By robot; NaN for one that is away."""
    targets: Floats
    estimates: Floats
    weights: Floats
    """``weights[row, column]`` covers a square from ``search.corner``, with y along the rows.

    It is that robot's PHD. Beside tracks, it is the targets that the whole team has yet to find.
    """
    robot: int
    tracks: Floats
    """A row of ``COLUMNS`` for each. The PHD has none."""
    distrusted: list[int]


def score_run(run: Recorded) -> Outcome:
    """Errors are the mean over the robots that reported in a step."""
    scorer, robots = Scorer(run.plan, run.steps), run.scenario.swarm.robots
    more = () if run.scenario.search.filter == PHD else ("heading", "tracks", "distrusted")
    seconds_out = np.zeros(robots)
    for step, rows in _by_step(run, "x", "y", "looked", "estimates", *more):
        scorer.add_scans(step, *_scanning(rows), len(rows["robot"]))
        tracks = zip(rows["robot"].tolist(), _tracks(rows), strict=True) if more else ()
        recorded = {robot: own for robot, own in tracks if records_tracks(robot, robots)}
        scorer.add_beliefs(step, _lists(rows["estimates"], 2), recorded)
        if more and len(doubted := rows["distrusted"].items):
            np.add.at(seconds_out, doubted[doubted < robots], run.scenario.dt / len(rows["robot"]))
    outcome = scorer.outcome()
    return replace(outcome, figures=outcome.figures | {"distrusted": seconds_out.tolist()})


def frames(run: Recorded, every: int = 1, robot: int | None = None) -> Iterator[Frame]:
    """Every so many steps, and the last. ``robot`` defaults to the one that was away the least.

    The map is rebuilt from the scans, as it is too large to record.
    """
    scenario = run.scenario
    robot = _most_present(run) if robot is None else robot
    belief = (_Grid if scenario.search.filter == PHD else _Tracks)(run, robot)
    targets = None if scenario.field else targets_of(run.plan)
    for step, rows in _by_step(run, "x", "y", "looked", *belief.columns):
        belief.take(step, rows)
        if step % every == 0 or step == run.steps - 1:
            positions = np.full((scenario.swarm.robots, 2), np.nan)
            positions[rows["robot"]] = np.column_stack([rows["x"], rows["y"]])
            truth = targets.at(step) if targets else np.empty((0, 2))
            yield Frame(
                step, positions, truth, belief.estimates, belief.weights.copy(), robot,
                belief.tracks, belief.distrusted,
            )  # fmt: skip


class _Grid:
    """One robot's PHD, from the scans that it heard."""

    columns: tuple[str, ...] = "detections", "heard", "ages"

    def __init__(self, run: Recorded, robot: int) -> None:
        self._scenario, self._robot = run.scenario, robot
        self._deaths = [
            fault.span(run.scenario.dt).start
            for fault in run.plan.faults
            if fault.absence == "dead" and robot in (fault.robots or ())
        ]
        self._scans: dict[int, dict[int, Scan]] = {}
        self._last = -1
        self.estimates, self.tracks = np.empty((0, 2)), np.empty((0, len(COLUMNS)))
        self.distrusted: list[int] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._map, self._fresh = Map(self._scenario.search, self._scenario.dt), FreshScans()
        self.weights = self._map.weights

    def take(self, step: int, rows: Columns) -> None:
        self._scans[step] = _scans(rows)
        self._scans.pop(step - OLDEST, None)
        for own in np.flatnonzero(rows["robot"] == self._robot).tolist():
            if any(self._last < death <= step for death in self._deaths):
                self._start_afresh()
            senders, ages = (rows[name].take([own]).items.tolist() for name in ("heard", "ages"))
            heard = [
                Neighbour(sender, scan, age)
                for sender, age in [*zip(senders, ages, strict=True), (self._robot, 0)]
                if (scan := self._scans.get(step - age, {}).get(sender))
            ]
            self.estimates, self._last = self._map.observe(*self._fresh.pick(step, heard)), step


class _Tracks:
    """One robot's tracks as it recorded them, and the ground that the team has covered."""

    columns: tuple[str, ...] = "heading", "estimates", "tracks", "distrusted"

    def __init__(self, run: Recorded, robot: int) -> None:
        scenario, self._robot = run.scenario, robot
        self._coverage, self._team = Coverage(run.plan), new_team(scenario.swarm.robots)
        self._undetected = Undetected(scenario.search, scenario.dt)
        self.weights = self._undetected.weights
        self.estimates, self.tracks = np.empty((0, 2)), np.empty((0, len(COLUMNS)))
        self.distrusted: list[int] = []

    def take(self, step: int, rows: Columns) -> None:
        self._undetected.predict(step, len(rows["robot"]))
        self._undetected.update(self._coverage.scans(step, *_scanning(rows)), self._team)
        for own in np.flatnonzero(rows["robot"] == self._robot).tolist():
            [self.estimates] = _lists(rows["estimates"].take([own]), 2)
            [self.tracks] = _lists(rows["tracks"].take([own]), len(COLUMNS))
            self.distrusted = rows["distrusted"].take([own]).items.tolist()


def _scanning(rows: Columns) -> tuple[list[int], Floats]:
    """The robots whose sensors gave a reading, and their poses."""
    poses = np.column_stack([rows["x"], rows["y"], rows.get("heading", 0 * rows["x"])])
    looked = (rows["looked"] != 0) & np.isfinite(poses).all(axis=1)
    return rows["robot"][looked].tolist(), poses[looked]


def _tracks(rows: Columns) -> list[Floats]:
    return _lists(rows["tracks"], len(COLUMNS))


def _most_present(run: Recorded) -> int:
    """Among those that record their tracks."""
    robots = np.arange(run.scenario.swarm.robots)
    reports = np.zeros(len(robots), int)
    for rows in run.telemetry_parts("looked"):
        reports += np.bincount(rows["robot"], minlength=len(reports))
    if run.scenario.search.filter != PHD:
        reports *= records_tracks(robots, len(robots))
    return int(reports.argmax())


def _scans(rows: Columns) -> dict[int, Scan]:
    columns = (rows[name].tolist() for name in ("robot", "x", "y", "looked"))
    return {
        robot: Scan(Vec((x, y)), looked, Points(map(Vec, points.tolist())))
        for robot, x, y, looked, points in zip(*columns, _lists(rows["detections"], 2), strict=True)
    }


def _lists(column: Ragged, width: int) -> list[Floats]:
    """A robot may be anyone's program, so stray last numbers are dropped."""
    return [
        column.items[start : stop - (stop - start) % width].reshape(-1, width)
        for start, stop in pairwise(column.offsets.tolist())
    ]


def _by_step(run: Recorded, *names: str) -> Iterator[tuple[int, Columns]]:
    """Each step's rows, in robot order."""
    for rows in telemetry_in_order(run, *names):
        steps, starts = np.unique(rows["step"], return_index=True)
        bounds = list(pairwise([*starts.tolist(), len(rows["step"])]))
        pieces = [_cut(column, bounds) for column in rows.values()]
        for step, *columns in zip(steps.tolist(), *pieces, strict=True):
            yield step, dict(zip(rows, columns, strict=True))


def _cut(column: Floats | Ragged, bounds: list[tuple[int, int]]) -> list[Floats | Ragged]:
    if isinstance(column, Ragged):
        (lengths, items), offsets = column, column.offsets
        return [Ragged(lengths[a:b], items[offsets[a] : offsets[b]]) for a, b in bounds]
    return [column[a:b] for a, b in bounds]
