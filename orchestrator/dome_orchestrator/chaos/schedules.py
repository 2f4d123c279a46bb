"""Random fault schedules: any kind of fault, on a minority of robots, for a part of the run."""

import random
import typing
from collections.abc import Sequence
from dataclasses import fields
from pkgutil import resolve_name
from typing import Any, Literal, TypeAlias

from dome_broker.faults import KINDS
from dome_broker.validation import suggestion
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario

FaultTables: TypeAlias = list[dict[str, Any]]

MOST_FAULTS = 3
LONGEST = 1 / 3
"""Of the run, for one fault."""
WIDEST = 1 / 3
"""Of the robots, for one fault."""


def usable_kinds(scenario: Scenario, wanted: Sequence[str] | None = None) -> list[str]:
    kinds = [
        kind for kind, name in KINDS.items() if scenario.mission in resolve_name(name).missions
    ]
    for kind in wanted or ():
        if kind not in kinds:
            raise BadInput(f"{kind!r} is no fault of this mission; {suggestion(kind, kinds)}")
    # Losing the broker blinds every robot at once, which no method could make up for.
    return list(wanted or (kind for kind in kinds if kind != "broker-crash"))


def random_schedule(
    scenario: Scenario, kinds: Sequence[str], seed: int, number: int
) -> FaultTables:
    """The first faults go through the kinds in turn, so a short search still tries each."""
    dice = random.Random(f"{seed} {number}")
    more = dice.choices(kinds, k=dice.randrange(MOST_FAULTS))
    return [_random_fault(scenario, kind, dice) for kind in (kinds[number % len(kinds)], *more)]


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
    for item in fields(resolve_name(KINDS[kind])):
        if typing.get_origin(item.type) is Literal:
            table[item.name] = dice.choice(typing.get_args(item.type))
        elif item.name == "probability":
            table[item.name] = dice.randint(1, 10) / 10
        elif item.name in ("delay", "jitter"):
            table[item.name] = seconds(dice.randint(1, 10), scenario)
    return table


def seconds(steps: int, scenario: Scenario) -> float:
    return round(steps * scenario.dt, 9)
