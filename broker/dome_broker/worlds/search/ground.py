"""Where a search's robots start, and where its obstacles stand."""

import math

import numpy as np

from dome_broker.plan import Plan
from dome_broker.worlds.search.targets import targets_of
from dome_broker.worlds.tracking.obstacles import Obstacles, forest, sensing_range, shapes_with
from dome_bus.draws import Draws, Floats
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario

_ROOM = 2.0
"""Separations. The start box grows until each robot has a square this wide."""
_LEAST_ROOM = 1.05


def start_positions(scenario: Scenario) -> Floats:
    """Uniform in the start box, which is cut to fit the ground, and no closer than allowed."""
    search, robots = scenario.search, np.arange(scenario.swarm.robots)
    draws, (width, height) = Draws(scenario.seed, "search.start", robots), search.size
    box = min(search.start_width, width), min(search.start_depth, height)
    across, up = draws.uniform(0), draws.uniform(1)
    if separation := scenario.control.min_separation:
        box, (columns, rows) = _grid(len(robots), separation, box, search.size)
        # Each robot has a cell of the grid, and keeps away from its edges.
        gap_across, gap_up = _LEAST_ROOM * separation * np.array([columns, rows]) / box
        across = (robots % columns + 0.5 + (across - 0.5) * max(1 - gap_across, 0)) / columns
        up = (robots // columns + 0.5 + (up - 0.5) * max(1 - gap_up, 0)) / rows
    places = np.column_stack([width / 2 + (across - 0.5) * box[0], up * box[1]])
    return places + search.corner


def _grid(
    robots: int, separation: float, box: tuple[float, float], size: tuple[float, float]
) -> tuple[tuple[float, float], tuple[int, int]]:
    """The start box, grown if it must be, and its columns and rows."""
    roomy = max(math.sqrt(box[0] * box[1] / robots), _ROOM * separation)
    for spacing in (roomy, _ROOM * separation, _LEAST_ROOM * separation):
        wanted = max(box[0], min(math.sqrt(2 * robots) * spacing, robots * spacing))
        columns = min(max(int(min(wanted, size[0]) / spacing), 1), robots)
        rows = math.ceil(robots / columns)
        if (rows - 1) * spacing <= size[1] * (rows - 1) / rows:
            width, depth = max(box[0], columns * spacing), max(box[1], rows * spacing)
            return (min(width, size[0]), min(depth, size[1])), (columns, rows)
    raise BadInput(
        f"{robots} robots do not fit on the ground at control.min_separation = {separation:g} m"
    )


def start_poses(plan: Plan) -> Floats:
    """With a heading each: a point has none, and any other robot faces the ground ahead."""
    positions = start_positions(plan.scenario)
    heading = 0.0 if plan.briefing(0).is_point else math.pi / 2
    return np.column_stack([positions, np.full(len(positions), heading)])


def shapes_of(plan: Plan) -> Floats:
    """Random pillars leave room for the robots, the first targets, and all recorded ones."""
    scenario, search, pillars = plan.scenario, plan.scenario.search, np.empty((0, 3))
    if scenario.obstacles.cover:
        targets = targets_of(plan).at(0) if plan.crowd is None else plan.crowd[:, 2:]
        places, half = (
            np.concatenate([start_positions(scenario), targets]),
            np.divide(search.size, 2),
        )
        middle = half + search.corner
        pillars = forest(plan, scenario.seed, places, middle[None], search.side / 2)
        pillars = pillars[(np.abs(pillars[:, :2] - middle) < half).all(axis=1)]
    return shapes_with(scenario.obstacles, pillars)


def obstacles_of(plan: Plan) -> Obstacles | None:
    """A robot notices those within its sensor's range, and those that it must brake for."""
    scenario = plan.scenario
    if not scenario.obstacles.exist:
        return None
    ranges = (sensor.range or 0.0 for sensor in scenario.sensors.in_use(scenario.swarm.robots))
    reach = max(*ranges, scenario.search.radius, sensing_range(plan, scenario.search.speed))
    return Obstacles(plan, [shapes_of(plan)], reach)
