"""Carries shares over the links, and accounts for each of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dome_broker.blocks import Blocks
from dome_broker.faults.schedule import Schedule
from dome_broker.links.topology import Ints, fixed_pairs, pairs_in_range
from dome_broker.links.traffic import Links, Mask, Traffic
from dome_bus.draws import Draws
from dome_bus.settings.scenario import Scenario


def random_drops(links: Links, seeds: Ints, chance: float, steps: Any) -> Mask:
    return Draws(seeds, "link drop", links.pair_ids).uniform(steps) < chance


def random_drops_in_blocks(links: Links, seeds: Ints, chance: float) -> Blocks:
    draws = Draws(seeds, "link drop", links.pair_ids)
    return Blocks(lambda steps: draws.uniform(steps) < chance, len(links.ids) * len(seeds))


class Network:
    def __init__(self, scenario: Scenario, schedule: Schedule) -> None:
        self._swarm, self._drop = scenario.swarm, scenario.network.drop
        self._schedule = schedule
        self._in_flight: dict[int, list[tuple[int, bytes, bool]]] = {}
        """By step of arrival: the receiver, the share, and whether it still has to be counted."""
        self._sent = 0
        self._dropped: Counter[str] = Counter()
        if self._swarm.topology != "radio":
            self._links = Links.both_ways(fixed_pairs(self._swarm, scenario.seed))
            self._drops = random_drops_in_blocks(self._links, schedule.seeds, self._drop)

    def carry(
        self,
        step: int,
        shares: Sequence[tuple[int, bytes]],
        poses: Sequence[Sequence[float]],
        absent: Mapping[int, str],
    ) -> list[list[bytes]]:
        """Each robot's inbox. ``absent`` names the fault that keeps a robot away."""
        traffic = self._traffic(step, poses)
        inboxes: list[list[bytes]] = [[] for _ in poses]
        in_force = self._schedule.active(step)
        if in_force:
            traffic.poses = poses
            traffic.share_sizes = {sender: len(share) for sender, share in shares}
            for active in in_force:
                active.fault.affect_links(active, traffic)
        causes, outgoing = traffic.cause.ravel().tolist(), traffic.links.outgoing
        fates = self._fates(traffic) if in_force or absent else None
        for sender, share in shares:
            links = outgoing.get(sender, ())
            self._sent += len(links)
            for row, receiver in links:
                if causes[row]:
                    self._dropped[traffic.causes[causes[row]]] += 1
                elif fates:
                    self._launch(step, receiver, share, *fates[row])
                else:
                    inboxes[receiver].append(share)
        if self._in_flight:
            self._land(step, inboxes, absent)
        return inboxes

    def abandon(self, cause: str) -> None:
        """Drop the shares that faults still hold back."""
        for arriving in self._in_flight.values():
            self._dropped.update(cause for _, _, counts in arriving if counts)
        self._in_flight.clear()

    def take_counts(self) -> dict[str, Any]:
        """The shares sent, and those dropped on purpose by cause, since the last call."""
        counts = {"sent": self._sent, "dropped": dict(self._dropped)}
        self._sent = 0
        self._dropped.clear()
        return counts

    def _traffic(self, step: int, poses: Sequence[Sequence[float]]) -> Traffic:
        if self._swarm.topology != "radio":
            return Traffic(step, self._links, self._drops.at(step))
        links = Links.both_ways(pairs_in_range(np.array(poses)[:, :-1], self._swarm.radio_range))
        return Traffic(step, links, random_drops(links, self._schedule.seeds, self._drop, step))

    @staticmethod
    def _fates(traffic: Traffic) -> list[tuple[int, int, float]]:
        columns = (traffic.delay, traffic.copies, traffic.damage)
        shape = traffic.cause.shape
        return list(
            zip(*(np.broadcast_to(c, shape).ravel().tolist() for c in columns), strict=True)
        )

    def _launch(
        self, step: int, receiver: int, share: bytes, delay: int, copies: int, damage: float
    ) -> None:
        arriving = self._in_flight.setdefault(step + delay, [])
        if damage >= 0:
            self._dropped["corrupt"] += 1
            share = _with_a_flipped_bit(share, damage)
        arriving += [(receiver, share, copy == 0 and damage < 0) for copy in range(copies)]

    def _land(self, step: int, inboxes: list[list[bytes]], absent: Mapping[int, str]) -> None:
        for due in sorted(due for due in self._in_flight if due <= step):
            for receiver, share, counts in self._in_flight.pop(due):
                if receiver not in absent:
                    inboxes[receiver].append(share)
                elif counts and absent[receiver]:
                    self._dropped[absent[receiver]] += 1


def _with_a_flipped_bit(share: bytes, place: float) -> bytes:
    byte, bit = divmod(int(place * len(share) * 8), 8)
    damaged = bytearray(share)
    damaged[byte] ^= 1 << bit
    return bytes(damaged)
