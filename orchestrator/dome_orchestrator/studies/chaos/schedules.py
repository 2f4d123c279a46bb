"""Random fault schedules: faults on a minority of robots, or a blackout of them all."""

import math
import random
import typing
from collections.abc import Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any, Literal

from dome_broker.faults import KINDS
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.validation import suggestion
from dome_orchestrator.scenario.job import Job

type FaultTables = list[dict[str, Any]]

MOST_FAULTS = 3
LONGEST = 1 / 3
"""Of the run, for one fault."""
WIDEST = 1 / 3
"""Of the robots, for one fault."""
BLACKOUT_EVERY = 4
"""Schedules."""
_HARSHEST = {"truth-outage", "sensor-stuck", "sensor-outage"}
RECOVERY_TIME = 10.0
"""Seconds that a swarm has after a blackout, unless its scenario says."""
RARE_TRUTHS = (5, 10, 20)
"""Steps between truths. A rule that is sound with a truth in every step may not be with these."""


def usable_kinds(scenario: Scenario, wanted: Sequence[str] | None = None) -> list[str]:
    kinds = [kind for kind, fault in KINDS.items() if fault.fits(scenario)]
    for kind in wanted or ():
        if kind not in kinds:
            raise BadInput(f"{kind!r} is no fault of this mission; {suggestion(kind, kinds)}")
    # Losing the broker blinds every robot at once, which no method could make up for.
    idle = ("broker-crash", "truth-") if scenario.truth.source == "none" else ("broker-crash",)
    return list(wanted or (kind for kind in kinds if not kind.startswith(idle)))


def truth_rates(job: Job, wanted: Sequence[int] | None) -> list[int]:
    """The values of ``truth.every`` to try. Unless some are wanted: its own, then rarer ones."""
    own = job.scenario.truth.every
    if not job.mission.reads("truth") or job.scenario.truth.source == "none":
        if wanted:
            raise BadInput(f"this {job.mission.name} mission has no truth broadcast to vary")
        return [own]
    if not wanted:
        return [own, *(every for every in RARE_TRUTHS if every > own)]
    if not all(isinstance(every, Integral) and 1 <= every <= 10**9 for every in wanted):
        raise BadInput("the steps between truths must be whole numbers, from 1")
    return list(dict.fromkeys(map(int, wanted)))


def truth_rate_of(rates: Sequence[int], number: int) -> int:
    """Each in turn, for as many schedules as hold one blackout."""
    return rates[number // BLACKOUT_EVERY % len(rates)]


def random_schedule(
    scenario: Scenario, kinds: Sequence[str], seed: int, number: int
) -> FaultTables:
    """The first faults go through the kinds in turn, so a short search still tries each."""
    dice = random.Random(f"{seed} {number}")
    more = dice.choices(kinds, k=dice.randrange(MOST_FAULTS))
    return [_random_fault(scenario, kind, dice) for kind in (kinds[number % len(kinds)], *more)]


def random_blackout(
    scenario: Scenario, kinds: Sequence[str], seed: int, number: int
) -> FaultTables | None:
    """For some numbers: faults of the truth and the sensors, on all robots at once.

    They end in time for the swarm to recover, so a short run has none.
    """
    dice = random.Random(f"{seed} {number} blackout")
    limit = scenario.expect.max_recovery_time
    spare = 1.5 * max(RECOVERY_TIME, limit or 0.0) / scenario.dt
    steps = int(scenario.steps - spare - scenario.horizon)
    families = [[kind for kind in kinds if kind.startswith(name)] for name in ("truth", "sensor")]
    if (number + 1) % BLACKOUT_EVERY or steps < 2 or not any(families):
        return None
    first = dice.randint(max(steps // 4, 1), steps // 2)
    last = min(first + math.ceil(scenario.steps * LONGEST * dice.uniform(0.3, 1)), steps)
    span = {"at": seconds(first, scenario), "until": seconds(last, scenario)}
    if dice.random() < 2 / 3:  # Mostly, no news of the target is left at all.
        families = [list(_HARSHEST.intersection(family)) or family for family in families]
    return [{"kind": dice.choice(family), **span} for family in families if family]


def _random_fault(scenario: Scenario, kind: str, dice: random.Random) -> dict[str, Any]:
    steps, robots = scenario.steps, scenario.swarm.robots
    length = max(round(steps * LONGEST * dice.uniform(0.1, 1)), 1)
    first = dice.randint(max(steps // 20, 1), max(steps - length - steps // 10, 1))
    table: dict[str, Any] = {"kind": kind}
    if kind != "broker-crash":
        count = dice.randint(1, max(int(robots * WIDEST), 1))
        table["robots"] = sorted(dice.sample(range(robots), count))
    if kind == "join-late":
        return table | {"at": seconds(length, scenario)}
    table |= {"at": seconds(first, scenario), "until": seconds(first + length, scenario)}
    for item in fields(KINDS[kind]):
        if typing.get_origin(item.type) is Literal:
            table[item.name] = dice.choice(KINDS[kind].choices(item.name, scenario))
        elif item.name == "probability":
            table[item.name] = dice.randint(1, 10) / 10
        elif item.name in ("delay", "jitter"):
            table[item.name] = seconds(dice.randint(1, 10), scenario)
    return table


def seconds(steps: int, scenario: Scenario) -> float:
    return round(steps * scenario.dt, 9)
