"""What a robot's loop needs from a mission, and what it hands over."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from dome_bus.vectors import Number, Vec

ShareT = TypeVar("ShareT")


class Truth(NamedTuple):
    """Where the target was at a step, as the robot was told. It may be late, and noisy."""

    step: int
    position: Vec


class Lie(NamedTuple):
    """What a liar adds to its shared predictions, and whether it claims to be perfect."""

    next: Vec
    ahead: Vec
    boast: Any


class Tick(NamedTuple):
    """One step's inputs. Any of them may be absent."""

    step: int
    truth: Truth | None = None
    reading: Sequence[Number] | None = None
    nearest: Vec | None = None
    """From this robot to the nearest other one."""
    lie: Lie | None = None


class Neighbour(NamedTuple, Generic[ShareT]):
    """The newest share of one neighbour."""

    key: int
    """Its robot index, and what to keep its state under. When stacked, its place in the list."""
    share: ShareT
    age: Number
    """Steps since the share was made; 0 is fresh."""
    heard: Any = True
    """Always true on a robot. When stacked, lanes where it is false must ignore this neighbour."""
    staleness: Any = 0
    """0 if its sender saw the target. Else the steps by which its news was out of date then."""


class Row(NamedTuple):
    """One step's telemetry."""

    values: Sequence[Number]
    lists: Sequence[Sequence[Number]]


class RobotMission(Protocol):
    """Built as ``RobotMission(briefing, plugins)``. It does no I/O and reads no clock."""

    Share: type[Any]
    max_age: int
    """The age, in steps, of the oldest share that ``act`` wants."""
    staleness: Any
    """That of the share which ``sense`` last gave: see ``Neighbour``."""
    columns: Sequence[str]
    list_columns: Sequence[str]

    @property
    def pose(self) -> Sequence[Number]:
        """The position, then the heading. After ``sense``, it is the pose of the next step."""

    def sense(self, tick: Tick) -> Sequence[Any] | None:
        """Take the step's inputs, move on the last command, and return the share."""

    def act(self, neighbours: Sequence[Neighbour[Any]]) -> Row:
        """Finish the step. Neighbours come in robot order."""
