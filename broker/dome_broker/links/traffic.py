"""Directed links, and what happens to each in one step. Both engines and all faults share this.

Arrays have a row for each link and a column for each run, or one that all runs share.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dome_broker.links.topology import Ints
from dome_bus.draws import Floats

Mask: TypeAlias = NDArray[np.bool_]

RANDOM_DROP = "network.drop"
LONGEST_DELAY = 1000
"""Steps. It bounds the shares in flight, and stays below the age that robots reject."""


class Links:
    def __init__(self, senders: Ints, receivers: Ints) -> None:
        self.senders, self.receivers = senders, receivers
        self.ids = senders << 32 | receivers
        self.pair_ids = np.minimum(senders, receivers) << 32 | np.maximum(senders, receivers)
        """The same for both directions. Draws go by these, not by a link's place in the list."""

    @classmethod
    def both_ways(cls, pairs: Ints) -> "Links":
        """Sorted by sender, then receiver."""
        directed = np.concatenate([pairs, pairs[:, ::-1]])
        directed = directed[np.lexsort(directed.T[::-1])]
        return cls(directed[:, :1], directed[:, 1:])

    @cached_property
    def outgoing(self) -> dict[int, list[tuple[int, int]]]:
        """By sender: the row and the receiver of each of its links."""
        found: dict[int, list[tuple[int, int]]] = {}
        ends = zip(self.senders[:, 0].tolist(), self.receivers[:, 0].tolist(), strict=True)
        for row, (sender, receiver) in enumerate(ends):
            found.setdefault(sender, []).append((row, receiver))
        return found


class Traffic:
    """Faults change this in turn. A dropped share keeps the first cause that hit it."""

    def __init__(self, step: int, links: Links, dropped: Mask) -> None:
        self.step = step
        self.links = links
        self.causes = ["", RANDOM_DROP]
        self.cause: NDArray[Any] = dropped.view(np.uint8)
        """An index into ``causes``; 0 where the link is up."""
        self.delay: Any = 0
        """Steps."""
        self.copies: Any = 1
        self.damage: Any = -1.0
        """Where in the share a bit flips, from 0 to 1; negative for nowhere."""
        self.poses: Sequence[Sequence[float]] = ()
        self.share_sizes: dict[int, int] = {}
        """Bytes, by sender."""

    def drop(self, where: Mask, cause: str) -> None:
        if cause not in self.causes:
            self.causes.append(cause)
        self.cause = np.where(where & (self.cause == 0), self.causes.index(cause), self.cause)

    def hold(self, steps: Any) -> None:
        self.delay = np.minimum(self.delay + steps, LONGEST_DELAY)

    @property
    def lengths(self) -> Floats:
        positions = np.array(self.poses)[:, :-1]
        spans = positions[self.links.senders] - positions[self.links.receivers]
        return np.asarray(np.linalg.norm(spans, axis=-1))
