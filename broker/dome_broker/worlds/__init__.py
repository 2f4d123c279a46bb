"""What the broker needs from a mission."""

from collections.abc import Sequence
from typing import Any, Protocol

WORLDS = {
    "track": "dome_broker.worlds.tracking.world:TrackingWorld",
    "search": "dome_broker.worlds.search.world:SearchWorld",
}


class World(Protocol):
    """Built as ``World(plan, schedule)``. After a restart, the first step asked for is not 0.

    A world with motors also has ``set_armed(armed)``, which ``dome arm`` and ``dome stop`` call.
    """

    columns: Sequence[str]

    def start_poses(self) -> list[list[float]]:
        """For each robot: its position, then its heading."""

    def sense(self, step: int, poses: Sequence[Sequence[float]]) -> list[list[Any]]:
        """For each robot: the truth that it is told, its reading, and the way to its nearest."""

    def record(self, step: int) -> Sequence[float]:
        """What really happened, for scoring: one number for each of ``columns``."""
