"""Links for a stack of runs. Slot k holds every robot's k-th neighbour, in robot order.

The links are one list, with a block for each cohort: its slots times its robots. An empty slot
holds the robot itself.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dome_agents.lanes import NEVER, where
from dome_agents.mission import Neighbour
from dome_broker.blocks import Blocks
from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import Ints
from dome_broker.links.traffic import Links, Mask, Traffic
from dome_bus.draws import Draws, Floats
from dome_bus.settings.scenario import Scenario
from dome_orchestrator.engines.stacked.places import Places


class Wiring:
    """``graphs`` has the links of each run, or one for all."""

    def __init__(self, graphs: Sequence[Links], cohorts: Sequence[Ints], degrees: Ints) -> None:
        self.rows: list[slice] = []
        self.shapes = [(int(degrees[robots].max()), len(robots)) for robots in cohorts]
        first_row, stride = np.empty((2, len(degrees)), np.int64)
        start = 0
        for robots, (slots, size) in zip(cohorts, self.shapes, strict=True):
            first_row[robots], stride[robots] = start + np.arange(size), size
            self.rows.append(slice(start, start + slots * size))
            start += slots * size
        receivers = np.concatenate(
            [
                np.tile(robots, slots)
                for robots, (slots, _) in zip(cohorts, self.shapes, strict=True)
            ]
        )[:, None]
        senders = np.tile(receivers, len(graphs))
        for run, graph in enumerate(graphs):
            robots = graph.senders[:, 0]
            slot = np.arange(len(robots)) - np.searchsorted(robots, robots)
            senders[first_row[robots] + slot * stride[robots], run] = graph.receivers[:, 0]
        self.links = Links(senders, receivers)
        self.real = senders != receivers
        lanes = senders * len(graphs) + np.arange(len(graphs))
        self._lanes = [self.by_slot(lanes, cohort) for cohort in range(len(cohorts))]

    def by_slot(self, values: Any, cohort: int) -> Any:
        """A cohort's block of the links' values, with the axes (slot, robot, run)."""
        return values[self.rows[cohort]].reshape(*self.shapes[cohort], values.shape[1])

    def fetch(self, value: Any, cohort: int, slot: int) -> Any:
        """For each robot, the value, or tuple of values, of its neighbour in a slot."""
        if isinstance(value, tuple):
            return tuple.__new__(type(value), [self.fetch(part, cohort, slot) for part in value])
        if type(value) is not np.ndarray or value.ndim < 2 or value.shape[-2] == 1:
            return value
        lanes = self._lanes[cohort][slot]
        if lanes.shape[1] == 1:
            return value.take(lanes[:, 0], axis=-2)
        whole = np.broadcast_to(value, (*value.shape[:-1], lanes.shape[1]))
        return whole.reshape(*value.shape[:-2], -1).take(lanes, axis=-1)


def degrees_of(graphs: Sequence[Links], robots: int) -> Ints:
    """Each robot's most neighbours in any run."""
    counts = [np.bincount(graph.senders[:, 0], minlength=robots) for graph in graphs]
    return np.asarray(np.max(counts, axis=0))


class _Traffic(Traffic):
    places: Places

    @property
    def lengths(self) -> Floats:
        return self.places.lengths(self.links)


class Arrival(NamedTuple):
    made_at: int
    links: Mask


class StackedLinks:
    """Without ``wiring``, it is made anew in each step from who is in radio range."""

    def __init__(
        self,
        scenario: Scenario,
        schedule: Schedule,
        cohorts: Sequence[Ints],
        wiring: Wiring | None,
    ) -> None:
        self._swarm, self._drop = scenario.swarm, scenario.network.drop
        self._schedule, self._cohorts = schedule, cohorts
        self._is_fixed = wiring is not None
        self._in_flight: dict[int, list[Arrival]] = {}
        self.max_age = 0
        """Shares that come later than this are of use to no rule."""
        if wiring:
            self.wiring, self._drops = wiring, self._drops_in_blocks(wiring.links)

    def _drops_in_blocks(self, links: Links) -> Blocks:
        seeds, pairs = self._schedule.seeds, links.pair_ids
        rows: Any = slice(None)
        if pairs.shape[1] == 1:  # Both directions share a draw.
            distinct, rows = np.unique(pairs[:, 0], return_inverse=True)
            pairs = distinct[:, None]
        draws = Draws(seeds, "link drop", pairs)
        return Blocks(
            lambda steps: (draws.uniform(steps) < self._drop)[:, rows], len(pairs) * len(seeds)
        )

    def open_step(self, step: int, places: Places, sharing: Any, size: int) -> None:
        """``sharing`` marks the robots that have a share, of ``size`` bytes. True means all."""
        self.traffic = traffic = self._traffic(step, places)
        self.sent = self.wiring.real
        if self._is_fixed and self._swarm.topology == "radio":
            self.sent = self.sent & places.in_range(traffic.links, self._swarm.radio_range)
        self.sharing = sharing
        if sharing is not True:
            senders = traffic.links.senders
            self.sent = self.sent & sharing[senders, np.arange(sharing.shape[1])]
        if size:
            sharers = range(self._swarm.robots) if sharing is True else np.flatnonzero(sharing)
            traffic.share_sizes = dict.fromkeys(map(int, sharers), size)
        for active in self._schedule.active(step):
            active.fault.affect_links(active, traffic)

        intact = (traffic.cause == 0) & self.sent
        if np.ndim(traffic.damage):
            intact &= traffic.damage < 0
        self.arrivals = self._in_flight.pop(step, [])
        """Oldest first. The last is this step's."""
        if np.ndim(traffic.delay):
            for delay in range(1, min(self.max_age, traffic.delay.max(initial=0)) + 1):
                if (late := intact & (traffic.delay == delay)).any():
                    self._in_flight.setdefault(step + delay, []).append(Arrival(step, late))
            intact = intact & (traffic.delay == 0)
        self.arrivals.append(Arrival(step, intact))

    @property
    def oldest_in_flight(self) -> int | None:
        return min((due[0].made_at for due in self._in_flight.values()), default=None)

    def _traffic(self, step: int, places: Places) -> Traffic:
        if self._is_fixed:
            dropped = self._drops.at(step)
        else:
            graphs = places.graphs(self._swarm.radio_range)
            self.wiring = Wiring(graphs, self._cohorts, degrees_of(graphs, self._swarm.robots))
            real, pairs = self.wiring.real, self.wiring.links.pair_ids
            seeds = np.broadcast_to(self._schedule.seeds, real.shape)[real]
            dropped = np.zeros(real.shape, bool)
            dropped[real] = Draws(seeds, "link drop", pairs[real]).uniform(step) < self._drop
        traffic = _Traffic(step, self.wiring.links, dropped)
        traffic.places = places
        return traffic


class StackedMailbox:
    """What ``dome_agents.mailbox`` gives a rule, for all lanes of a cohort at once.

    Unless it ``holds`` shares from step to step, which takes time, it gives only fresh ones.
    """

    def __init__(self, links: StackedLinks, cohort: int, holds: bool) -> None:
        self._links, self._cohort, self._holds = links, cohort, holds
        self._held: dict[int, tuple[Any, Any]] = {}
        """By slot: the newest shares, and the steps that they were made in."""

    def neighbours(self, step: int, shares: dict[int, Any], max_age: Any) -> list[Neighbour[Any]]:
        """``shares`` has all robots' shares with their staleness, by the step of their making."""
        wiring, cohort = self._links.wiring, self._cohort
        if not self._holds:
            if step not in shares:
                return []
            ups = enumerate(wiring.by_slot(self._links.arrivals[-1].links, cohort))
            return [_neighbour(n, wiring.fetch(shares[step], cohort, n), 0, up) for n, up in ups]
        for made_at, links in self._links.arrivals:
            for slot, up in enumerate(wiring.by_slot(links, cohort)) if made_at in shares else ():
                share = wiring.fetch(shares[made_at], cohort, slot)
                held, held_at = self._held.get(slot, (share, NEVER))
                newer = up & (held_at < made_at)
                self._held[slot] = where(newer, share, held), np.where(newer, made_at, held_at)
        return [
            _neighbour(slot, share, step - made_at, made_at >= step - max_age)
            for slot, (share, made_at) in self._held.items()
        ]


def _neighbour(slot: int, sent: tuple[Any, Any], age: Any, heard: Any) -> Neighbour[Any]:
    share, staleness = sent
    return Neighbour(slot, share, age, heard, staleness)
