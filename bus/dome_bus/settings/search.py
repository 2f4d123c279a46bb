"""The ``[search]`` table: the world, the sensor, the filter and the scores of a search."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST, Section, key

TRACKS, PHD = "tracks", "phd"

MOST_CELLS = 4_000_000
MOST_FALSE_DETECTIONS = 100
"""The mean number in one scan."""
WIDEST_NOISE = 16
"""In cells. A detection's cost grows with the square of it."""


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
        if self.cells**2 > MOST_CELLS:
            raise BadInput(
                f"search.{'region' if self.region else 'robot_area'} and search.cell give a map of "
                f"{self.cells**2:,} cells, and the limit is {MOST_CELLS:,}. Raise search.cell to "
                f"{1.01 * self.side / math.sqrt(MOST_CELLS):.3g} or more.{self._about_region()}"
            )
        if self.radius < self.cell_side:
            raise BadInput(
                f"search.radius ({self.radius:g} m) is less than a cell of the map, so a scan may "
                f"cover none. Lower search.cell to {self.radius / 3:.3g} or so."
            )
        if self.noise > WIDEST_NOISE * self.cell_side:
            raise BadInput(
                f"search.noise ({self.noise:g} m) spans more than {WIDEST_NOISE} cells of the map. "
                "Raise search.cell to about the size of the noise."
            )
        if self.false_detections > MOST_FALSE_DETECTIONS:
            raise BadInput(
                f"search.clutter and search.radius give {self.false_detections:.4g} false "
                f"detections a scan, and the limit is {MOST_FALSE_DETECTIONS}. Lower either."
            )

    def _about_region(self) -> str:
        if not self.region:
            return ""
        return (
            f" The region is {self.size[0]:,.0f} m by {self.size[1]:,.0f} m, and a sensor sees "
            f"{self.radius:.3g} m. If a track gave it, look for stray rows, and set search.region "
            "to the part to search, or sensors.range to what suits it."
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
