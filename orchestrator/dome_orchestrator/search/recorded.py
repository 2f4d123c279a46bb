"""Reads a search's run folder: its scores, and the frames of a replay."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dome_agents.mailbox import OLDEST
from dome_agents.mission import Neighbour
from dome_agents.search.phd import Map
from dome_agents.search.searcher import FreshScans, Scan
from dome_broker.worlds.search.targets import Targets
from dome_bus.draws import Floats
from dome_bus.vectors import Points, Vec
from dome_orchestrator.runs.ordering import telemetry_in_order
from dome_orchestrator.runs.parquet import Columns, Ragged
from dome_orchestrator.scenario.results import Outcome, Recorded
from dome_orchestrator.search.scores import Scorer, mean_over_robots


class Frame(NamedTuple):
    """One step of a search. The map and the estimates are one robot's, the newest it had."""

    step: int
    positions: Floats
    """By robot; NaN for one that is away."""
    targets: Floats
    estimates: Floats
    weights: Floats
    """``weights[row, column]`` covers the square from 0 to ``search.side``, with y along rows."""
    robot: int


def score_run(run: Recorded) -> Outcome:
    """OSPA is the mean over the robots that reported in a step."""
    scenario = run.scenario
    targets = Targets(scenario.search, scenario.seed, scenario.dt)
    scorer = Scorer(scenario, run.steps)
    for step, rows in _by_step(run, "x", "y", "looked", "estimates"):
        truth = targets.at(step)
        errors = [scorer.ospa(estimates, truth) for estimates in _point_lists(rows["estimates"])]
        scanned_at = np.column_stack([rows["x"], rows["y"]])[rows["looked"] != 0]
        scorer.add(step, mean_over_robots(errors), scanned_at, len(errors))
    return scorer.outcome()


def frames(run: Recorded, every: int = 1, robot: int | None = None) -> Iterator[Frame]:
    """Every so many steps, and the last. ``robot`` defaults to the one that was away the least.

    Its map is rebuilt from the scans that it heard, as a map is too large to record.
    """
    scenario, search = run.scenario, run.scenario.search
    robot = _most_present(run) if robot is None else robot
    deaths = [
        fault.span(scenario.dt).start
        for fault in run.plan.faults
        if fault.absence == "dead" and robot in (fault.robots or ())
    ]
    targets = Targets(search, scenario.seed, scenario.dt)
    phd, fresh, estimates, last = Map(search, scenario.dt), FreshScans(), np.empty((0, 2)), -1
    scans: dict[int, dict[int, Scan]] = {}
    for step, rows in _by_step(run, "x", "y", "looked", "detections", "heard", "ages"):
        scans[step] = _scans(rows)
        scans.pop(step - OLDEST, None)
        for own in np.flatnonzero(rows["robot"] == robot).tolist():
            if any(last < death <= step for death in deaths):
                phd, fresh = Map(search, scenario.dt), FreshScans()
            senders, ages = (rows[name].take([own]).items.tolist() for name in ("heard", "ages"))
            heard = [
                Neighbour(sender, scan, age)
                for sender, age in [*zip(senders, ages, strict=True), (robot, 0)]
                if (scan := scans.get(step - age, {}).get(sender))
            ]
            phd.predict()
            phd.update(*fresh.pick(step, heard))
            estimates, last = phd.estimates(), step
        if step % every == 0 or step == run.steps - 1:
            positions = np.full((scenario.swarm.robots, 2), np.nan)
            positions[rows["robot"]] = np.column_stack([rows["x"], rows["y"]])
            yield Frame(step, positions, targets.at(step), estimates, phd.weights.copy(), robot)


def _most_present(run: Recorded) -> int:
    reports = np.zeros(run.scenario.swarm.robots, int)
    for rows in run.telemetry_parts("looked"):
        reports += np.bincount(rows["robot"], minlength=len(reports))
    return int(reports.argmax())


def _scans(rows: Columns) -> dict[int, Scan]:
    columns = (rows[name].tolist() for name in ("robot", "x", "y", "looked"))
    return {
        robot: Scan(Vec((x, y)), looked, Points(map(Vec, points.tolist())))
        for robot, x, y, looked, points in zip(
            *columns, _point_lists(rows["detections"]), strict=True
        )
    }


def _point_lists(column: Ragged) -> list[Floats]:
    """A robot may be anyone's program, so a stray last number is dropped."""
    return [
        column.items[start : stop - (stop - start) % 2].reshape(-1, 2)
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
