"""The batch engine's quick path: all robots of many runs go through a few ``Tracker``s, as arrays.

Each number is an array with the axes (robot, run). The rules, predictors and inputs are the very
ones that processes use, so each lane gets the same bits.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dome_agents.fusion import RULES
from dome_agents.fusion.base import SightingRule
from dome_agents.fusion.plus.news import MOST_SOURCES
from dome_agents.lanes import LanesDiffer
from dome_agents.mission import Neighbour
from dome_agents.motion.bodies import BODIES
from dome_agents.plugins import find_class, is_stackable
from dome_agents.telemetry import Row
from dome_agents.tracking.of_predictions import OLDEST_NEWS
from dome_agents.tracking.tracker import Tracker, build_body
from dome_broker.faults import cuts, mangling, processes, truth
from dome_broker.faults.absences import never_started, signals_before
from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import Ints, fixed_pairs
from dome_broker.links.traffic import Links
from dome_broker.worlds.tracking.inputs import Inputs
from dome_broker.worlds.tracking.sensors import always_in_view
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.errors import RunFailed
from dome_bus.settings.tracking import CENTRAL, DRIFT
from dome_bus.shapes import Shape
from dome_bus.vectors import Pose, Vec
from dome_bus.wire.shares import ShareLayout
from dome_bus.wire.sighting import Sighting
from dome_bus.wire.tick import Lie, Sighted, Tick, Truth
from dome_orchestrator.engines.stacked.cohorts import (
    Cohort,
    classes_by_degree,
    joined,
    split_robots,
)
from dome_orchestrator.engines.stacked.links import StackedLinks, StackedMailbox, Wiring, degrees_of
from dome_orchestrator.engines.stacked.places import ALL_PAIRS_UP_TO, Places
from dome_orchestrator.engines.stacked.predictors import (
    build_onboard,
    has_plain_predictor,
    predictor_groups,
    users_predictors,
)
from dome_orchestrator.engines.stacked.tally import Tally
from dome_orchestrator.engines.watchdog import Pulse
from dome_orchestrator.scenario.job import Job
from dome_orchestrator.scenario.results import Outcome

_LANES = 6000
"""Robots in a stack. More would fall out of the cache."""
_PLAIN_LANES = 200
"""With a user's predictor for each, which may be large."""
_SOURCE_LANES = 9000
"""Robots times the sources that each follows, for a rule that fuses sightings."""
_LINKS = 500_000
_RUN_STEPS = 2_000_000
"""Runs times steps in a stack, which bounds its memory."""
_CARRIED_OUT = (
    *(processes.Crash, processes.Pause, processes.Slow, truth.TruthFault, cuts.DistanceLoss),
    *(mangling.Delay, mangling.Reorder, mangling.Duplicate, mangling.Corrupt, cuts.Bandwidth),
)
"""Faults that do more than drop and shift, and that a stack has its own means for."""


def _has(job: Job, *kinds: type) -> bool:
    return any(isinstance(fault, kinds) for fault in job.plan.faults)


def _needs_bodies(job: Job) -> bool:
    """Whether any prediction depends on where the robots are. A new predictor is told its pose."""
    restarts_plugin = has_plain_predictor(job) and _has(job, processes.Crash)
    by_distance = job.scenario.swarm.topology == "radio" or _has(job, cuts.DistanceLoss)
    return by_distance or restarts_plugin or not always_in_view(job.plan)


def _may_lose_sight(job: Job) -> bool:
    has_gaps = job.plan.track is not None and not np.isfinite(job.plan.track).all()
    return has_gaps or not always_in_view(job.plan) or bool(users_predictors(job))


def _rewires(job: Job) -> bool:
    """Whether a slot holds another neighbour from step to step."""
    return job.scenario.swarm.topology == "radio" and job.scenario.swarm.robots > ALL_PAIRS_UP_TO


def fuses_sightings(job: Job) -> bool:
    return issubclass(find_class(job.scenario.fusion.method, RULES, job.plugins), SightingRule)


def can_stack(job: Job) -> bool:
    scenario, topology = job.scenario, job.scenario.swarm.topology
    if job.plan.sensors or job.plan.playback or scenario.fusion.hold:
        return False
    if not all(fault.stackable or isinstance(fault, _CARRIED_OUT) for fault in job.plan.faults):
        return False
    # A stack counts no shares, so it could not tell that all of them were rejected.
    if any(isinstance(one, mangling.Corrupt) and one.probability == 1 for one in job.plan.faults):
        return False
    # These remember each link by its place in one list.
    if topology == "radio" and _has(job, cuts.Burst, cuts.Bandwidth):
        return False
    if topology == "random" and _has(job, cuts.Bandwidth):
        return False
    # A blind robot's share is longer, and it keeps its neighbours' shares by their slots.
    if (_has(job, cuts.Bandwidth) or _rewires(job)) and _may_lose_sight(job):
        return False
    # A share of reports grows with the news.
    if _has(job, cuts.Bandwidth) and fuses_sightings(job):
        return False
    body = find_class(scenario.control.body, BODIES, job.plugins)
    if _needs_bodies(job) and not is_stackable(body):
        return False
    rule = find_class(scenario.fusion.method, RULES, job.plugins)
    # Only a rule that is known to keep nothing for a neighbour.
    if _rewires(job) and (scenario.fusion.method not in RULES or rule.max_age):
        return False
    return is_stackable(rule)


def keep_memory_at_hand() -> None:
    """Once glibc has freed a block this large, it stops handing smaller ones back to the system.

    Otherwise each temporary array is paged in anew, which takes longer than computing it.
    """
    np.empty(30 << 20, np.uint8)


class Acted(NamedTuple):
    cohort: Cohort
    tracker: Tracker
    row: Row
    neighbours: list[Neighbour[Any]]


class Stack:
    """The jobs differ only in their fusion, so they share the world and the onboard predictions.

    Bodies move only if asked for, or if something depends on them. Then there must be one job.
    """

    def __init__(self, jobs: Sequence[Job], seeds: Sequence[int], with_bodies: bool = False):
        keep_memory_at_hand()
        job, self._jobs = jobs[0], jobs
        plan, self.scenario = job.plan, job.scenario
        self.shape = self.scenario.swarm.robots, len(seeds)
        self.pulse = Pulse()
        self._schedule = Schedule(plan.faults, self.scenario, plan.dimensions, np.array(seeds))
        self.inputs = Inputs(plan, self._schedule)
        self._with_bodies = with_bodies or _needs_bodies(job)
        self.poses = np.stack([start_poses(plan, seed).T for seed in seeds], axis=2)
        self.places = Places(self.poses[:-1].T)
        groups, wiring = self._wire(job, seeds)
        self.links = StackedLinks(self.scenario, self._schedule, groups, wiring)
        self.cohorts = [Cohort(n, robots, self.shape[0]) for n, robots in enumerate(groups)]
        self._shares: list[dict[int, Any]] = [{} for _ in jobs]
        """For each job: all robots' shares with their staleness, by the step of their making."""
        self._may_lose_sight = _may_lose_sight(job)
        self._away = never_started(plan.faults, self.scenario.dt)
        self._is_central = self.scenario.fusion.method == CENTRAL
        self._counts_bytes = _has(job, cuts.Bandwidth)

    def _wire(self, job: Job, seeds: Sequence[int]) -> tuple[list[Ints], Wiring | None]:
        swarm = self.scenario.swarm
        if _rewires(job):
            # Robots start in a row, so it is the first of them that crowd round the target.
            return split_robots(job, np.searchsorted([256, 1024], np.arange(swarm.robots))), None
        if swarm.topology == "radio":
            swarm = replace(swarm, topology="complete")
        graphs = [
            Links.both_ways(fixed_pairs(swarm, seed))
            for seed in (seeds if swarm.topology == "random" else seeds[:1])
        ]
        degrees = degrees_of(graphs, swarm.robots)
        groups = split_robots(job, classes_by_degree(degrees, len(seeds)))
        return groups, Wiring(graphs, groups, degrees)

    def step(self, step: int) -> Iterator[list[Acted]]:
        """For each job: what each cohort that is present did."""
        present = self._present(step)
        ticks = self._ticks(step, present)
        for job, shares in enumerate(self._shares):
            self.pulse.beat()
            made = [
                (cohort, (share, cohort.trackers[job].staleness))
                for cohort, tick in zip(present, ticks, strict=True)
                if (share := cohort.trackers[job].sense(tick)) is not None
            ]
            sharing = self._sharing(present, job)
            if job == 0:
                self._open_links(step, made, sharing)
            elif not np.array_equal(sharing, self.links.sharing):
                raise LanesDiffer  # The jobs share their links, and so who sends on them.
            if made:
                shares[step] = joined(made, self.shape)
            acted = []
            for cohort in present:
                tracker = cohort.trackers[job]
                neighbours = cohort.mailboxes[job].neighbours(step, shares, tracker.max_age)
                acted.append(Acted(cohort, tracker, tracker.act(neighbours), neighbours))
            oldest = self.links.oldest_in_flight
            for made_at in [at for at in shares if oldest is None or at < oldest]:
                del shares[made_at]
            yield acted

    def _present(self, step: int) -> list[Cohort]:
        if self._with_bodies:
            for cohort in filter(lambda cohort: cohort.trackers, self.cohorts):
                for row, values in enumerate(cohort.trackers[0].pose.numbers):
                    self.poses[row, cohort.rows] = values
            self.places = Places(np.ascontiguousarray(self.poses[:-1].T))
        signals = signals_before(step, self._schedule, self._away)
        restarted = {robot for signal, robot in signals if signal == "start"}
        for cohort in self.cohorts:
            cohort.away = self._away.get(cohort.robots[0])
            if not cohort.away and (cohort.robots[0] in restarted or not cohort.trackers):
                self._start(cohort)
        return [cohort for cohort in self.cohorts if not cohort.away]

    def _start(self, cohort: Cohort) -> None:
        """As new processes do: where the robots stand, and knowing nothing."""
        poses, first = self.poses[:, cohort.robots], int(cohort.robots[0])
        seeds = self._schedule.seeds
        onboard = build_onboard(self._jobs[0], cohort.robots, seeds, poses, self.pulse)
        robots = np.repeat(cohort.robots[:, None], len(seeds), axis=1)
        cohort.trackers, cohort.mailboxes = [], []
        for job in self._jobs:
            briefing = job.plan.briefing(first, list(poses))
            body = build_body(briefing, job.plugins, stacked=True) if self._with_bodies else None
            tracker = Tracker(briefing, job.plugins, onboard, body, robots)
            oldest = max(tracker.max_age, OLDEST_NEWS * self._may_lose_sight)
            cohort.trackers.append(tracker)
            cohort.mailboxes.append(StackedMailbox(self.links, cohort.index, holds=oldest > 0))
            self.links.max_age = max(self.links.max_age, oldest)

    def _sharing(self, present: Sequence[Cohort], job: int) -> Any:
        """True if all robots have a share, or else a mask with the axes (robot, run)."""
        flags = [cohort.trackers[job].fusion.is_sharing for cohort in present]
        if len(present) == len(self.cohorts) and all(flag is True for flag in flags):
            return True
        is_by_run = any(map(np.ndim, flags))
        sharing = np.zeros((self.shape[0], self.shape[1] if is_by_run else 1), bool)
        for cohort, flag in zip(present, flags, strict=True):
            sharing[cohort.rows] = flag
        return sharing

    def _open_links(self, step: int, made: Sequence[tuple[Cohort, Any]], sharing: Any) -> None:
        size = 0
        if made and self._counts_bytes:
            _, (share, _) = made[0]
            layout = ShareLayout(type(share), self._jobs[0].plan.dimensions)
            size = len(layout.pack(0, 0, layout.build([0.0] * len(layout.flatten(share)))))
        self.links.open_step(step, self.places, sharing, size)

    def _ticks(self, step: int, cohorts: Sequence[Cohort]) -> list[Tick]:
        # A copy, as the robots keep their sightings' poses.
        poses = self.poses.copy() if self._with_bodies else self.poses
        made, believed, obstacles, _ = sensed = self.inputs.sense(step, poses)
        self.seeing = sensed.seeing(self.shape, self._away)
        truths, misbehaviour = list(self.inputs.truth.at(step)), self._schedule.misbehaviour(step)
        ticks = []
        for cohort in cohorts:
            first, part = cohort.robots[0], cohort.part
            told = lie = nearest = others = None
            for who, described, position in truths:
                if who is True or (who[first, 0] if np.ndim(who) else who):
                    told = Truth(described, Vec(part(position)))
            if misbehaviour.lying is not False:
                next_, ahead = map(Vec, part(misbehaviour.lie))
                boasts, spares = part(misbehaviour.boasting), part(misbehaviour.spares_relays)
                lie = Lie(next_, ahead, boasts, ~spares)
            if self._with_bodies and self.shape[0] > 1:
                nearest = Vec(part(self.places.to_nearest))
            if self._with_bodies and self.scenario.control.senses_others:
                others = [Sighted(Vec(part(place)), 0.0) for place in self.places.others]
            sightings = [_taken(one, part) for one in made.get(self.inputs.kinds[first], ())]
            if self._is_central:
                sightings += self._everyones(made)
            pose = None if believed is None else Pose.of(part(believed))
            shapes = [Shape(*part(shape)) for shape in obstacles]
            ticks.append(Tick(step, told, sightings, nearest, lie, None, pose, shapes, (), others))
        return ticks

    def _everyones(self, made: dict[str, Any]) -> list[Sighting]:
        """Each robot's sightings, marked as its, for all lanes."""
        return [
            _taken(sighting, partial(_of_robot, robot))._replace(robot=robot)
            for robot, kind in enumerate(self.inputs.kinds)
            if robot not in self._away
            for sighting in made.get(kind, ())
        ]


def _taken(sighting: Sighting, part: Callable[[Any], Any]) -> Sighting:
    """For some of the robots."""
    kind, step, values, noise, pose, seen, _ = sighting
    noise = [part(one) for one in noise] if isinstance(noise, list) else part(noise)
    own_pose = pose and Pose.of([part(number) for number in pose.numbers])
    return Sighting(kind, step, part(np.asarray(values)), noise, own_pose, part(seen))


def _of_robot(robot: int, values: Any) -> Any:
    return values[..., robot : robot + 1, :] if np.ndim(values) > 1 else values


def sees_alike(job: Job) -> bool:
    """Whether lanes are sure not to come to differ, as when all robots lose sight together."""
    if fuses_sightings(job):
        return True
    models = [model for model, *_ in predictor_groups(job, np.arange(job.scenario.swarm.robots))]
    are_alike = not job.plan.faults and len({model == DRIFT for model in models}) == 1
    return not _may_lose_sight(job) or (are_alike and always_in_view(job.plan))


def can_share_world(job: Job) -> bool:
    """Whether it can go through one stack with jobs that have another fusion."""
    goes_its_own_way = _needs_bodies(job) or _has(job, cuts.Bandwidth) or fuses_sightings(job)
    return can_stack(job) and not goes_its_own_way


def stack_size(job: Job) -> int:
    """The number of runs that go through one stack best."""
    swarm = job.scenario.swarm
    lanes = _PLAIN_LANES if has_plain_predictor(job) else _LANES
    if fuses_sightings(job):
        lanes = min(lanes, _SOURCE_LANES // min(swarm.robots, MOST_SOURCES + 1))
    slots = {"complete": swarm.robots, "radio": swarm.robots, "random": swarm.degree}
    lanes = min(lanes, int(_LINKS / (slots.get(swarm.topology, 1) + 1)))
    return max(1, min(lanes // swarm.robots, _RUN_STEPS // job.scenario.steps))


def score_stacked(jobs: Sequence[Job], seeds: Sequence[int]) -> list[list[Outcome]] | None:
    """None if the jobs share no world, or their lanes come to differ too much."""
    if len(jobs) > 1 and not can_share_world(jobs[0]):
        return None
    outcomes: list[list[Outcome]] = [[] for _ in jobs]
    for group in np.array_split(seeds, -(-len(seeds) // stack_size(jobs[0]))):
        stack = Stack(jobs, group.tolist())
        tallies = [Tally(job.scenario, stack.inputs.path, len(group)) for job in jobs]
        try:
            with stack.pulse.watched(max(jobs, key=lambda job: len(job.plugins))):
                for step in range(stack.scenario.steps):
                    for acted, tally in zip(stack.step(step), tallies, strict=True):
                        parts = [(each.cohort.rows, each.tracker) for each in acted]
                        tally.add(step, parts, stack.seeing)
        except LanesDiffer:
            return None
        for job, found, tally in zip(jobs, outcomes, tallies, strict=True):
            if not tally.is_finite:
                method = job.scenario.fusion.method
                raise RunFailed(f"the fusion rule {method}, or a predictor, gave NaN or infinity")
            found += tally.outcomes()
    return outcomes
