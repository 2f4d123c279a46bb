"""What a fault is: its keys, and hooks that the broker calls in each step of its span."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self, get_args

import numpy as np

from dome_broker.links.topology import Ints
from dome_broker.links.traffic import Links, Mask, Traffic
from dome_bus.draws import Draws, Floats
from dome_bus.errors import BadInput
from dome_bus.settings.keys import Section, key, required
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.search import PHD

FOREVER = 1 << 62


def first_step_from(seconds: float, dt: float) -> int:
    return math.ceil(seconds / dt - 1e-6)


def check_robots(robots: Any, count: int, name: str) -> None:
    for robot in robots:
        if not 0 <= robot < count:
            raise BadInput(f"{name} names robot {robot}, but the robots are 0 to {count - 1}")


@dataclass
class Broadcast:
    """How the truth reaches each robot in one step. Arrays end in the axes (robot, run)."""

    delay: Any
    silent: Any = False
    error: Any = 0.0


@dataclass
class SensorTrouble:
    """What is wrong with each robot's senses in one step. Arrays end in the axes (robot, run)."""

    silent: Any = False
    pose_error: Any = None


@dataclass
class Misbehaviour:
    """How each robot misbehaves in one step. Arrays end in the axes (robot, run)."""

    lying: Any = False
    boasting: Any = False
    spares_relays: Any = False
    inventing: Any = False
    lie: Any = 0.0
    """Added to the shared predictions: (next or ahead, axis, robot, run)."""
    stall: Any = 0.0
    """Seconds."""


@dataclass(frozen=True, kw_only=True)
class Fault(Section):
    kind: str = required("Which fault this is.")
    at: float = key(0.0, "When it starts.", "s", ge=0, le=1e12)
    until: float | None = key(None, "When it ends; left out, with the run.", "s", ge=0, le=1e12)
    robots: tuple[int, ...] | None = key(None, "The robots that it hits; left out, all.")

    missions: ClassVar[tuple[str, ...]] = ("track", "search")
    needs_tracks: ClassVar[bool] = False
    """Whether the paper's search leaves it out."""
    needs_robots: ClassVar[bool] = False
    hides_target: ClassVar[bool] = False
    """Whether it takes sightings away, or makes them depend on the robots' poses."""
    absence: ClassVar[str | None] = None
    """``dead`` or ``stopped``, for a fault that takes its robots' processes away."""

    @property
    def stackable(self) -> bool:
        """Whether its hooks work on many runs at once, and do nothing but drop and shift."""
        return False

    @classmethod
    def fits(cls, scenario: Scenario) -> bool:
        is_the_papers = scenario.mission == "search" and scenario.search.filter == PHD
        return scenario.mission in cls.missions and not (cls.needs_tracks and is_the_papers)

    @classmethod
    def choices(cls, key: str, scenario: Scenario) -> tuple[Any, ...]:
        """The values that a key with a fixed set of them may have in this scenario."""
        return get_args(cls.__dataclass_fields__[key].type)

    def check(self, scenario: Scenario) -> None:
        """Raise ``BadInput`` with a message that starts with the key at fault."""
        if scenario.mission not in self.missions:
            raise BadInput(f"kind = {self.kind!r} has no meaning in a {scenario.mission} mission")
        if not self.fits(scenario):
            raise BadInput(f'kind = {self.kind!r} needs search.filter = "tracks"')
        if self.until is not None and self.until < self.at:
            raise BadInput(f"until ({self.until:g} s) comes before at ({self.at:g} s)")
        if self.robots == () or (self.needs_robots and self.robots is None):
            raise BadInput(f"robots must list the robots that the {self.kind} hits, such as [2]")
        check_robots(self.robots or (), scenario.swarm.robots, "robots")

    def span(self, dt: float) -> range:
        end = FOREVER if self.until is None else first_step_from(self.until, dt)
        return range(first_step_from(self.at, dt), end)

    def lifted(self, seconds: float) -> Self:
        """The same fault, ended early."""
        return replace(self, until=seconds)

    def as_table(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def affect_links(self, active: "ActiveFault", traffic: Traffic) -> None: ...

    def affect_truth(self, active: "ActiveFault", step: int, broadcast: Broadcast) -> None: ...

    def affect_robots(
        self, active: "ActiveFault", step: int, misbehaviour: Misbehaviour
    ) -> None: ...

    def affect_sensors(self, active: "ActiveFault", step: int, trouble: SensorTrouble) -> None: ...

    def shift_target(self, active: "ActiveFault", step: int, positions: Floats) -> Floats:
        """Where each sensor has the target. ``positions`` ends in the axes (axis, robot, run)."""
        return positions

    def repeat_readings(self, active: "ActiveFault", kind: str, readings: Floats) -> Floats:
        return readings


class ActiveFault:
    """One fault in one run, or in a stack of runs: its span, its draws and its memory."""

    def __init__(self, fault: Fault, scenario: Scenario, dimensions: int, seeds: Ints) -> None:
        self.fault, self.scenario, self.dimensions = fault, scenario, dimensions
        self.span = fault.span(scenario.dt)
        self.memory: Any = None
        self._seeds = seeds
        self._robots = np.arange(scenario.swarm.robots)[:, None]
        self.hit: Mask = np.isin(self._robots, fault.robots or self._robots)
        # Named by content, so neither lifting this fault nor adding another changes its draws.
        self._source = repr(sorted((fault.as_table() | {"until": 0}).items()))
        self._draws: dict[str, tuple[Ints, Draws]] = {}

    def robot_draws(self) -> Draws:
        return self.draws(self._robots, "robots")

    def draws(self, owners: Ints, purpose: str = "") -> Draws:
        if purpose not in self._draws or self._draws[purpose][0] is not owners:
            self._draws[purpose] = owners, Draws(self._seeds, self._source + purpose, owners)
        return self._draws[purpose][1]

    def direction(self, step: int = 0) -> Floats:
        """A unit vector for each robot that is hit, and zero for the rest."""
        return np.array(self.robot_draws().direction(step, self.dimensions)) * self.hit

    def seconds_in(self, step: int) -> float:
        return (step - self.span.start + 1) * self.scenario.dt

    def recall(self, links: Links, fresh: Any) -> Any:
        """What ``remember`` kept for each link. Links that are new, by radio, get ``fresh``."""
        if self.memory is None:
            return fresh
        known, values = self.memory
        if known is links:
            return values
        if not len(values):
            return fresh
        rows = np.searchsorted(known.ids[:, 0], links.ids[:, 0]).clip(max=len(values) - 1)
        return np.where(known.ids[rows] == links.ids, values[rows], fresh)

    def remember(self, links: Links, values: Any) -> None:
        self.memory = links, values


@dataclass(frozen=True, kw_only=True)
class LinkFault(Fault):
    """It hits every link of ``robots``, and every one of ``links``; with neither, all."""

    links: tuple[tuple[int, int], ...] = key((), "The links that it hits, as [[0, 1], ...].")

    def check(self, scenario: Scenario) -> None:
        super().check(scenario)
        check_robots((end for link in self.links for end in link), scenario.swarm.robots, "links")

    def links_hit(self, active: ActiveFault, links: Links) -> Mask:
        hit: Mask = active.hit[links.senders, 0] | active.hit[links.receivers, 0]
        if not self.links:
            return hit
        listed = np.isin(links.pair_ids, [min(link) << 32 | max(link) for link in self.links])
        return listed | hit if self.robots else listed

    def happens(self, active: ActiveFault, traffic: Traffic, chance: Any) -> Mask:
        """The links that are hit, each direction with this chance."""
        draws = active.draws(traffic.links.ids).uniform(traffic.step)
        return np.asarray(self.links_hit(active, traffic.links) & (draws < chance))
