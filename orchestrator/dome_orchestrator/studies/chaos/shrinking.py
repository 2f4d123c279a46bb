"""Makes a failing fault schedule smaller, for as long as it still fails."""

from collections.abc import Callable, Iterator
from typing import Any

from dome_bus.settings.scenario import Scenario
from dome_orchestrator.studies.chaos.schedules import FaultTables, seconds

_ESSENTIAL = ("kind", "robots", "at", "until")


def shrink(
    schedule: FaultTables, scenario: Scenario, fails: Callable[[FaultTables], bool]
) -> FaultTables:
    """At the end no fault, robot or key can go, and no span can lose a step at either end."""
    while True:
        start = schedule
        while smaller := next(filter(fails, _with_less(schedule)), None):
            schedule = smaller
        for index in range(len(schedule)):
            for end in ("until", "at"):
                schedule = _trimmed(schedule, index, end, scenario, fails)
        if schedule == start:
            return schedule


def _with(schedule: FaultTables, index: int, fault: dict[str, Any]) -> FaultTables:
    return [*schedule[:index], fault, *schedule[index + 1 :]]


def _with_less(schedule: FaultTables) -> Iterator[FaultTables]:
    for index in range(len(schedule) if len(schedule) > 1 else 0):
        yield schedule[:index] + schedule[index + 1 :]
    for index, fault in enumerate(schedule):
        robots = fault.get("robots", [])
        for robot in robots if len(robots) > 1 else ():
            yield _with(schedule, index, fault | {"robots": [r for r in robots if r != robot]})
        for name in (name for name in fault if name not in _ESSENTIAL):
            yield _with(schedule, index, {key: fault[key] for key in fault if key != name})


def _trimmed(
    schedule: FaultTables,
    index: int,
    end: str,
    scenario: Scenario,
    fails: Callable[[FaultTables], bool],
) -> FaultTables:
    """Moves one end of a fault's span inwards, by bisection."""
    fault = schedule[index]
    if end not in fault:
        return schedule
    first, last = (round(fault.get(name, 0) / scenario.dt) for name in ("at", "until"))
    failing, empty = (last, first) if end == "until" else (first, last)
    # The nearest step first: when that passes, there is nothing to bisect.
    trying = failing + (1 if empty > failing else -1)
    while abs(empty - failing) > 1:
        candidate = _with(schedule, index, fault | {end: seconds(trying, scenario)})
        if fails(candidate):
            schedule, failing = candidate, trying
        else:
            empty = trying
        trying = (failing + empty) // 2
    return schedule
