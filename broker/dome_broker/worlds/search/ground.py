"""Where a search's robots start, and where its obstacles stand."""

import math

import numpy as np

from dome_broker.plan import Plan
from dome_broker.worlds.search.targets import targets_of
from dome_broker.worlds.tracking.obstacles import Obstacles, forest, sensing_range, shapes_with
from dome_bus.draws import Draws, Floats
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.start import start_grid


def start_positions(scenario: Scenario) -> Floats:
    """Uniform in the start box. Robots that keep apart each have a cell of a grid in it."""
    search, robots = scenario.search, np.arange(scenario.swarm.robots)
    draws, (width, height) = Draws(scenario.seed, "search.start", robots), search.size
    box = min(search.start_width, width), min(search.start_depth, height)
    across, up = draws.uniform(0), draws.uniform(1)
    if separation := scenario.control.min_separation:
        grid = start_grid(search, len(robots), separation, scenario.dt)
        box, cells = (grid.width, grid.depth), np.array([grid.columns, grid.rows])
        free_across, free_up = np.maximum(1 - grid.gap * cells / box, 0)
        across = (robots % grid.columns + 0.5 + (across - 0.5) * free_across) / grid.columns
        up = (robots // grid.columns + 0.5 + (up - 0.5) * free_up) / grid.rows
    places = np.column_stack([width / 2 + (across - 0.5) * box[0], up * box[1]])
    return places + search.corner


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
