"""The ``[search]`` table: the world, the sensor, the filter and the scores of a search."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST, Section, key

TRACKS, PHD = "tracks", "phd"


@dataclass(frozen=True, kw_only=True)
class Search(Section):
    """A team searches a square for an unknown number of targets."""

    filter: Literal["tracks", "phd"] = key("tracks", "A track for each target, or the paper's grid")
    method: str = key("patrol", "The strategy: patrol, lloyd, sa, pso, aco, ais, or module:Class")
    options: dict[str, Any] = key({}, "Keyword arguments for your own strategy")
    targets: int = key(50, "How many targets there are", "count", ge=0, le=2000)
    target_speed: float = key(0.0, "The targets' top speed; 0 is static", "m/s", ge=0, le=1e3)
    target_wander: float = key(
        0.0, "How much a target's velocity changes in a second, on each axis", "m/s", ge=0, le=1e3
    )
    robot_area: float = key(1e4, "The square that the robots search", "m^2", ge=1e-2, le=1e12)
    target_area: float | None = key(
        None,
        "The square that holds the targets, with the same centre; unset, the robots' square",
        "m^2",
        ge=1e-2,
        le=1e12,
    )
    region: tuple[float, float, float, float] | None = key(
        None, "A rectangle in place of those squares, as [left, bottom, right, top]", "m"
    )
    start_width: float = key(20.0, "The start box, mid-way along the lower edge", "m", gt=0)
    start_depth: float = key(10.0, "How far the start box reaches into the square", "m", gt=0)
    speed: float = key(2.0, "The robots' top speed", "m/s", ge=0, le=1e6)
    avoid_targets: bool = key(False, "Keep control.min_separation from the nearest target too")
    radius: float = key(5.0, "The radius of the field of view", "m", gt=0, le=1e6)
    miss: float = key(0.2, "The chance that a scan misses a target in view", ge=0, le=1)
    clutter: float = key(3.66e-3, "False detections in a scan, by area in view", "1/m^2", ge=0)
    noise: float = key(0.5, "The standard deviation of a detection on each axis", "m", ge=0)
    cell: float = key(1.0, "The largest side of a cell of the map", "m", ge=1e-4)
    threshold: float = key(0.05, "The weight above which a peak of the map is a target", gt=0)
    birth_rate: float = key(
        0.2, "New targets that the filter expects, if targets move", "1/s", ge=0, le=1e6
    )
    lost_radius: float | None = key(
        None, "A track less certain is not reported; unset, three times `radius`", "m", gt=0, le=1e7
    )
    forget_after: float = key(10.0, "How long a silent robot keeps its territory", "s", ge=0)
    ospa_cutoff: float = key(10.0, "OSPA's c: a missed or false target's cost", "m", gt=0, le=1e6)
    ospa_order: float = key(1.0, "OSPA's p", ge=1, le=10)
    match_distance: float | None = key(
        None, "A track this near a target is on it; unset, half the cut-off", "m", gt=0, le=1e6
    )
    steady_window: float = key(50.0, "The final stretch whose median is steady", "s", gt=0)

    def __post_init__(self) -> None:
        if self.region and not (min(self.size) > 0 and max(map(abs, self.region)) <= LARGEST):
            raise BadInput(
                "search.region is [left, bottom, right, top], so its last two numbers must be "
                f"above its first two, and none beyond {LARGEST:g}."
            )

    @property
    def corner(self) -> tuple[float, float]:
        """The lower left one of the ground that the robots search."""
        return (self.region[0], self.region[1]) if self.region else (0.0, 0.0)

    @property
    def size(self) -> tuple[float, float]:
        """That ground's width and height."""
        if self.region:
            return self.region[2] - self.region[0], self.region[3] - self.region[1]
        return (math.sqrt(self.robot_area),) * 2

    @property
    def side(self) -> float:
        """The map is a square that runs this far from the corner on both axes."""
        return max(self.size)

    @property
    def cells(self) -> int:
        """The map's cells along one side."""
        return max(1, math.ceil(self.side / self.cell - 1e-9))

    @property
    def cell_side(self) -> float:
        """``cell``, shrunk until a whole number of cells fills the square."""
        return self.side / self.cells

    @property
    def cells_inside(self) -> tuple[int, int]:
        """The rows and the columns of the map that the ground takes up."""
        columns, rows = (max(round(length / self.cell_side), 1) for length in self.size)
        return rows, columns

    @property
    def false_detections(self) -> float:
        """The mean number in one scan."""
        return self.clutter * math.pi * self.radius**2
