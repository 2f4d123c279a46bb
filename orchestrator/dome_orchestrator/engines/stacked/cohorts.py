"""A cohort is the robots of a stack that do the same things in the same steps.

A rule cannot branch by lane, so robots that crash, pause, miss a truth or have another kind of
predictor or sensor each get trackers of their own. So do those with many more neighbours than the
rest.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dome_agents.predictors import PREDICTORS
from dome_agents.tracking.tracker import Tracker
from dome_broker.faults.base import Fault
from dome_broker.faults.truth import TruthFault
from dome_broker.links.topology import Ints
from dome_bus.settings.tracking import DRIFT
from dome_orchestrator.engines.stacked.links import StackedMailbox
from dome_orchestrator.engines.stacked.predictors import predictor_groups
from dome_orchestrator.scenario.job import Job

_CALL_COST = 1000
"""A NumPy call costs as much for being made as for computing this many lanes."""
_OWN_COST = 8
"""A robot's own work in a step costs as much as hearing this many neighbours."""


def split_robots(job: Job, classes: Ints) -> list[Ints]:
    """The robots of each cohort. Those of different ``classes`` are kept apart too."""
    everyone = np.arange(len(classes))
    kinds = np.zeros(len(classes), np.int64)
    for index, (model, _, robots) in enumerate(predictor_groups(job, everyone)):
        kinds[robots] = -1 if model == DRIFT else 0 if model in PREDICTORS else index + 1
    labels = classes
    hit = (np.isin(everyone, fault.robots or ()) for fault in job.plan.faults if _sets_apart(fault))
    own_sensors = (np.isin(everyone, table["robots"]) for table in job.scenario.sensors.overrides)
    marks: Any
    for marks in (kinds + 1, *hit, *own_sensors):
        labels = np.unique(labels * (marks.max() + 1) + marks, return_inverse=True)[1]
    return [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]


def _sets_apart(fault: Fault) -> bool:
    changes_steps = fault.absence or (isinstance(fault, TruthFault) and not fault.stackable)
    return bool(changes_steps and fault.robots)


def classes_by_degree(degrees: Ints, runs: int) -> Ints:
    """For each robot, the number of its class: robots with about as many neighbours.

    Every robot of a cohort is computed as if it had as many neighbours as the busiest one, which
    favours many classes. Each cohort makes NumPy calls of its own, which favours few. Dynamic
    programming finds the cheapest cuts in the sorted degrees: ``least[n]`` is the cost of the
    lowest ``n`` of them, and ``starts[n]`` is where their last class begins.
    """
    values, counts = np.unique(degrees, return_counts=True)
    lanes = np.concatenate([[0], np.cumsum(counts)]) * runs
    least, starts = np.zeros(len(lanes)), np.zeros(len(lanes), np.int64)
    for end, degree in enumerate(values, 1):
        costs = least[:end] + (_OWN_COST + degree) * (_CALL_COST + lanes[end] - lanes[:end])
        least[end], starts[end] = costs.min(), costs.argmin()
    bounds, end = [], len(values)
    while end:
        bounds.append(values[end - 1])
        end = starts[end]
    return np.searchsorted(bounds[::-1], degrees)


class Cohort:
    def __init__(self, index: int, robots: Ints, everyone: int) -> None:
        self.index, self.robots = index, robots
        self._everyone = everyone
        unbroken = robots[-1] - robots[0] + 1 == len(robots)
        self.rows: Any = slice(robots[0], robots[-1] + 1) if unbroken else robots
        self.away: tuple[str, str] | None = None
        """``dead`` or ``stopped``, and the kind of fault that did it."""
        self.trackers: list[Tracker] = []
        self.mailboxes: list[StackedMailbox] = []

    def part(self, values: Any) -> Any:
        """Its own, of values that end in the axes (robot, run)."""
        if len(self.robots) == self._everyone or np.ndim(values) < 2 or values.shape[-2] == 1:
            return values
        return values[..., self.rows, :]


def joined(parts: Sequence[tuple[Cohort, Any]], shape: tuple[int, int]) -> Any:
    """The cohorts' values, or tuples of them, for all robots. Gaps get a harmless copy."""
    first = parts[0][1]
    if len(parts[0][0].robots) == shape[0]:
        return first
    if all(type(value) is int and value == first for _, value in parts):
        return first  # Such as a staleness of 0, which needs no lanes.
    if isinstance(first, tuple):
        fields = ([(cohort, value[n]) for cohort, value in parts] for n in range(len(first)))
        return tuple.__new__(type(first), [joined(field, shape) for field in fields])
    whole = np.empty((*np.shape(first)[:-2], *shape))
    if sum(len(cohort.robots) for cohort, _ in parts) < shape[0]:
        whole[:] = first[..., :1, :] if np.ndim(first) > 1 else first
    for cohort, value in parts:
        whole[..., cohort.rows, :] = value
    return whole
