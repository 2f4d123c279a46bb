"""What a robot's loop needs from a mission, and what it hands over."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

from dome_agents.telemetry import Row
from dome_bus.vectors import Number, Pose
from dome_bus.wire.shares import Layout
from dome_bus.wire.tick import Tick, TickReader

if TYPE_CHECKING:
    from dome_agents.motion.drive import Drive

ShareT = TypeVar("ShareT")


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


class RobotMission(Protocol):
    """One robot's part in a mission. It does no I/O and reads no clock."""

    layout: Layout
    columns: Sequence[str]
    list_columns: Sequence[str]
    reader: TickReader
    drive: "Drive | None"

    @property
    def max_age(self) -> Any:
        """The age, in steps, of the oldest share that the next ``act`` wants."""

    @property
    def staleness(self) -> Any:
        """That of the share which ``sense`` last gave: see ``Neighbour``."""

    @property
    def timed_answer(self) -> Any:
        """What this step took from work off the loop. A replay cannot time that again."""

    @property
    def pose(self) -> Pose:
        """After ``sense``, a simulated robot's pose is that of the next step."""

    def sense(self, tick: Tick) -> Any:
        """Take the step's inputs, move on the last command, and return the share."""

    def sightings_to_keep(self) -> Iterable[tuple[Sequence[Number], Any]]:
        """The open step's, as ``sighting_rows`` gives them."""

    def act(self, neighbours: Sequence[Neighbour[Any]]) -> Row:
        """Finish the step. Neighbours come in robot order."""
