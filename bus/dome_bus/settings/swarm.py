"""Keys for the team, its links and its deadlines. Both missions use them."""

from dataclasses import dataclass
from typing import Literal

from dome_bus.settings.keys import Section, key, probability, scaled

Topology = Literal["line", "ring", "grid", "complete", "random", "radio", "edges"]


@dataclass(frozen=True, kw_only=True)
class SwarmSettings(Section):
    robots: int = key(6, "How many robots. They count from 0.", "count", ge=1, le=100_000)
    topology: Topology = key("line", "Who can talk to whom.")
    degree: float = key(3.0, "For `random`: the mean number of neighbours.", ge=0, le=1000)
    radio_range: float = scaled(3, "For `radio`: robots this close are linked.", ge=0)
    edges: tuple[tuple[int, int], ...] = key((), "For `edges`: the linked pairs, as [[0, 1], ...].")
    spacing: float = scaled(1, "The distance between robots at the start.", gt=0)
    start: Literal["row", "behind"] = key(
        "row", "In a row facing north, or in arcs behind the target and facing it."
    )


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Section):
    drop: float = probability(0.1, "The chance that a link is down, both ways, in a step.")


@dataclass(frozen=True, kw_only=True)
class Timeouts(Section):
    join: float = key(60.0, "How long processes wait for each other.", "s", gt=0)
    step: float = key(10.0, "In lockstep, how long a robot may take over a step.", "s", gt=0)
    share: float = key(
        0.5, "In real time, the part of a step after which shares count as late.", gt=0, lt=1
    )
