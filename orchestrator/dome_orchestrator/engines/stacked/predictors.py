"""Onboard predictors for all lanes of a cohort."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.lanes import LanesDiffer
from dome_agents.plugins import GuardedPredictor, build, find_class, is_stackable
from dome_agents.predictors import PREDICTORS
from dome_agents.predictors.base import NoPredictor, Prediction, WeighingPredictor
from dome_agents.sensing.onboard import Answer, Onboard
from dome_broker.links.topology import Ints
from dome_broker.worlds.tracking.sensors import always_in_view
from dome_bus.draws import Floats
from dome_bus.settings.briefing import Briefing
from dome_bus.vectors import Vec
from dome_bus.wire.sighting import Sighting
from dome_orchestrator.engines.watchdog import Pulse
from dome_orchestrator.scenario.job import Job


def predictor_groups(job: Job, robots: Ints) -> list[tuple[str, dict[str, Any], list[int]]]:
    """Each model with its options, and the places in ``robots`` of those that have it."""
    groups: dict[str, tuple[str, dict[str, Any], list[int]]] = {}
    for place, robot in enumerate(robots.tolist()):
        choice = job.scenario.predictors.of_robot(robot)
        groups.setdefault(repr(choice), (*choice, []))[2].append(place)
    return list(groups.values())


def users_predictors(job: Job) -> list[type[Any]]:
    predictors = job.scenario.predictors
    dealt = [predictors.model] if isinstance(predictors.model, str) else predictors.model
    models = {*dealt, *(choice.model for choice in predictors.overrides)}
    return [found for name, found in job.plugins.items() if name in models]


def has_plain_predictor(job: Job) -> bool:
    """Whether any robot's predictor takes only one robot's floats."""
    return not all(map(is_stackable, users_predictors(job)))


def build_onboard(job: Job, robots: Ints, seeds: Ints, poses: Floats, pulse: Pulse) -> Onboard:
    """``poses`` has the axes (number, robot, run). A user's model has a cohort to itself."""
    built = []
    for model, options, places in predictor_groups(job, robots):
        briefing = job.plan.briefing(int(robots[places[0]]), list(poses[:, places]))
        is_whole = is_stackable(find_class(model, PREDICTORS, job.plugins)) and always_in_view(
            job.plan
        )
        if not (is_whole or model in PREDICTORS):
            return LaneByLane(job, briefing, robots, seeds, poses, pulse)
        predictor = build(model, options, PREDICTORS, GuardedPredictor, briefing, job.plugins, True)
        built.append((predictor, np.array(places)))
    return Onboard(briefing, built[0][0] if len(built) == 1 else Mixed(built))


class Mixed(WeighingPredictor):
    """Built-in predictors, each for its own robots."""

    def __init__(self, groups: Sequence[tuple[Any, Ints]]) -> None:
        self._groups = groups

    def weigh(self, step: int, reading: Any, variance: Any, seen: Any) -> Prediction:
        reading = np.asarray(reading)
        width = len(reading)
        numbers = np.empty((2 * width + 2, *reading.shape[1:]))
        for predictor, robots in self._groups:
            own = (one[robots] if np.ndim(one) else one for one in (variance, seen))
            next_, ahead, *variances = predictor.weigh(step, reading.take(robots, axis=1), *own)
            for row, value in zip(numbers, (*next_, *ahead, *variances), strict=True):
                row[robots] = value
        return Prediction(Vec(numbers[:width]), Vec(numbers[width:-2]), *numbers[-2:])


class LaneByLane(Onboard):
    """A predictor for each robot and run, so each sees and answers in steps of its own."""

    def __init__(
        self, job: Job, first: Briefing, robots: Ints, seeds: Ints, poses: Floats, pulse: Pulse
    ) -> None:
        super().__init__(first, NoPredictor(first))
        self._shape, self._pulse = (len(robots), len(seeds)), pulse
        plans = [job.changed(seed=seed).plan for seed in seeds.tolist()]
        self._lanes = []
        for place, robot in enumerate(robots.tolist()):
            for run, plan in enumerate(plans):
                pulse.beat()
                briefing = plan.briefing(robot, poses[:, place, run % poses.shape[2]].tolist())
                name, options = briefing.predictor, briefing.predictor_options
                self._lanes.append(
                    build(name, options, PREDICTORS, GuardedPredictor, briefing, job.plugins)
                )

    def _predict(self, step: int, sighting: Sighting) -> Answer | None:
        values = np.asarray(sighting.values)
        readings = values.reshape(len(values), -1).T.tolist()
        seen = np.broadcast_to(sighting.seen, self._shape).ravel().tolist()
        given, beat = [], self._pulse.beat
        for lane, reading, has_seen in zip(self._lanes, readings, seen, strict=True):
            beat()
            given.append(lane.predict(step, reading) if has_seen else None)
        if all(given):
            return Answer(step, self._stacked(given))
        filler = next(filter(None, given), None)
        answered = np.reshape([one is not None for one in given], self._shape)
        return filler and Answer(step, self._stacked([one or filler for one in given]), answered)

    def _stacked(self, values: Sequence[Any]) -> Any:
        kind, *others = set(map(type, values))
        if others:
            raise LanesDiffer
        if issubclass(kind, tuple):
            return tuple.__new__(kind, map(self._stacked, zip(*values, strict=True)))
        return None if values[0] is None else np.array(values).reshape(self._shape)
