"""A whole search with perfect links. Every robot would hold the same map, so there is only one."""

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dome_agents.search.phd import Map
from dome_agents.search.points import Points
from dome_agents.search.strategies import build_strategy
from dome_agents.search.track_searcher import records_tracks
from dome_agents.search.tracks.picture import Picture
from dome_agents.search.tracks.scans import Scanner, detections_of
from dome_agents.telemetry import Row, whole_row
from dome_broker.plan import Plan
from dome_broker.worlds.search.ground import start_positions
from dome_broker.worlds.search.sensors import Detectors
from dome_broker.worlds.search.targets import RecordedTargets, Targets, targets_of
from dome_broker.worlds.search.world import closest
from dome_bus.draws import Floats
from dome_bus.draws.compiled import Ints
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.search import PHD
from dome_orchestrator.scenario.results import Outcome
from dome_orchestrator.search.scores import Scorer

if TYPE_CHECKING:
    from dome_orchestrator.runs.parquet import Ragged
    from dome_orchestrator.runs.writer import RunWriter
    from dome_orchestrator.scenario.job import Job

_NUMBERS_IN_A_PART = 4_000_000


class _GridTeam:
    """What each ``PhdSearcher`` does in a step, and what its telemetry has."""

    tracks = None

    def __init__(self, briefing: Briefing) -> None:
        self.belief = Map(briefing.search, briefing.dt)

    def observe(self, step: int, positions: Floats, detections: Floats, stops: Ints) -> Floats:
        """Returns where the robots take each other to be."""
        self._scans = positions, detections[: stops[-1]], stops
        self.estimates = self.belief.observe(positions, detections, stops)
        return positions

    def row(self) -> Row:
        from dome_orchestrator.runs.parquet import Ragged

        positions, detections, stops = self._scans
        seen = Ragged(2 * np.diff(stops, prepend=0), detections.flatten())
        return Row((*positions.T, 1.0), (seen, _for_each(self.estimates, np.ones(len(stops), int))))


class _TrackTeam:
    """As ``_GridTeam``, for ``TrackSearcher``."""

    def __init__(self, briefing: Briefing) -> None:
        self.belief = Picture(briefing.search, briefing.dt, briefing.horizon, briefing.robots)
        self._scanner = Scanner(briefing)

    def observe(self, step: int, positions: Floats, detections: Floats, stops: Ints) -> Floats:
        self._positions, picture = positions, self.belief
        self._scans = self._scanner.of_team(step, positions, detections, stops)
        picture.predict(step)
        picture.update(self._scans)
        picture.conclude(step)
        self.tracks = picture.report()
        self.estimates = self.tracks[:, 2:4].copy()
        return picture.positions()

    def row(self) -> Row:
        from dome_orchestrator.runs.parquet import Ragged

        robots = len(self._positions)
        everyone, recording = np.ones(robots, int), records_tracks(np.arange(robots), robots)
        lists = (
            Ragged(*detections_of(self._scans, robots)),
            _for_each(self.estimates, everyone),
            _for_each(self.tracks, recording.astype(int)),
            _for_each(self.belief.distrusted(), everyone),
        )
        return Row((*self._positions.T, 1.0, 0.0), lists)


class Moment(NamedTuple):
    positions: Floats
    team: _GridTeam | _TrackTeam


def has_one_map(plan: Plan) -> bool:
    """Whether its robots are points that all hear each other, always."""
    scenario = plan.scenario
    all_hear_all = scenario.swarm.topology == "complete" and scenario.network.drop == 0
    is_perfect = (all_hear_all or scenario.swarm.robots == 1) and not scenario.faults
    return is_perfect and plan.briefing(0).is_point


def play(job: Job, targets: Targets | RecordedTargets) -> Iterator[Moment]:
    scenario, search = job.scenario, job.scenario.search
    sensors = Detectors(search, scenario.seed, scenario.swarm.robots)
    starts = start_positions(scenario)
    briefings = [job.plan.briefing(k, [*start, 0.0]) for k, start in enumerate(starts.tolist())]
    strategy, points = build_strategy(briefings, job.plugins), Points(briefings[0], starts)
    team = (_GridTeam if search.filter == PHD else _TrackTeam)(briefings[0])
    for step in range(scenario.steps):
        points.move(points.next_positions)
        positions = points.positions
        heard = team.observe(step, positions, *sensors.scan(step, positions, targets.at(step)))
        points.goals = strategy.plan(step, team.belief.map(strategy.goes_by_need), heard)
        yield Moment(positions, team)


def score_one_map(job: Job) -> Outcome:
    scorer, robots = Scorer(job.plan, job.scenario.steps), range(job.scenario.swarm.robots)
    assert scorer.targets
    for step, (positions, team) in enumerate(play(job, scorer.targets)):
        scorer.add_scans(step, robots, positions, len(positions))
        scorer.add_beliefs(step, [team.estimates], {} if team.tracks is None else {0: team.tracks})
    return scorer.outcome()


def record_one_map(job: Job, writer: RunWriter, on_step: Callable[[int], None]) -> None:
    """Write the telemetry that processes would have sent."""
    from dome_orchestrator.runs.parquet import Ragged

    robots, pending = job.scenario.swarm.robots, 0
    messages = {"sent": robots * (robots - 1), "dropped": {}}
    others = np.nonzero(~np.eye(robots, dtype=bool))[1].astype(np.int32)
    heard = Ragged(np.full(robots, robots - 1), others)
    ages, counts = heard._replace(items=np.zeros_like(others)), (robots - 1, 0, 0, 0)
    started = time.perf_counter()
    for step, (positions, team) in enumerate(play(job, targets_of(job.plan))):
        if step == 0:  # Loading the kernels is no part of the run's speed.
            started = time.perf_counter()
        row = whole_row(team.row(), step, counts, np.nan, heard, ages)
        writer.add_step(np.arange(robots), row)
        writer.end_step({"closest": closest(positions)}, messages)
        pending += sum(len(column.items) for column in row.lists) + 10 * robots
        if pending > _NUMBERS_IN_A_PART:
            writer.flush()
            pending = 0
        on_step(step)
    writer.record["seconds"] = time.perf_counter() - started


def _for_each(numbers: NDArray[np.generic], has_them: Ints) -> Ragged:
    from dome_orchestrator.runs.parquet import Ragged

    return Ragged(has_them * numbers.size, np.tile(numbers.ravel(), has_them.sum()))
