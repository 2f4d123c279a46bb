"""A search's own defaults for keys that tracking has too, and its checks of them."""

import math
from collections.abc import Collection
from typing import Any

from dome_agents.motion.bodies import BODIES
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.search import PHD, Search
from dome_bus.settings.sensors import RANGE, SensorSettings
from dome_bus.settings.validation import validate
from dome_orchestrator.scenario.mission import FindPlugin
from dome_orchestrator.scenario.parts import check_part
from dome_orchestrator.scenario.sensors import check_kinds, check_overrides, check_shapes
from dome_orchestrator.scenario.world_data import WorldData

MOST_CELLS = 4_000_000
MOST_FALSE_DETECTIONS = 100
"""The mean number in one scan."""
WIDEST_NOISE = 16
"""In cells. A detection's cost grows with the square of it."""
MOST_OBSTACLES = 10_000
_SEPARATION = 0.1
"""Of the sensor's range."""
_MOST_FALSE_SIGHTINGS = 10
_DISC_KEYS = "radius", "miss", "noise", "clutter"


def completed(keys: dict[str, Any], world: WorldData, changed: Collection[str]) -> dict[str, Any]:
    """Any key of ``[sensors]`` puts tracking's sensor in place of the paper's disc."""
    search, sensors = dict(keys.get("search", {})), dict(keys.get("sensors", {}))
    if "search" in world.defaults:
        if "search.targets" in changed:
            raise BadInput("search.targets: the track says how many there are")
        search["targets"] = world.defaults["search"]["targets"]
    disc = validate(Search, search, "search")
    plain = with_scale(SensorSettings(), world.scale)
    if with_scale(validate(SensorSettings, sensors, "sensors"), world.scale) != plain:
        for name in _DISC_KEYS:
            if f"search.{name}" in changed and "range" in sensors:
                raise BadInput(f"search.{name} is for the paper's sensor; this has [sensors]")
        sensors = {"range": disc.radius, "bias": 0.0} | sensors
        if "range" not in keys["sensors"]:
            sensors = _like_the_disc(disc, sensors.get("field_of_view", math.tau)) | sensors
        search["radius"] = sensors["range"]
    control = dict(keys.get("control", {}))
    radius = search.get("radius", disc.radius)
    control.setdefault("min_separation", 0.0 if disc.filter == PHD else _SEPARATION * radius)
    return keys | {"search": search, "sensors": sensors, "control": control}


def _like_the_disc(search: Search, view: float) -> dict[str, float]:
    false = min(search.false_detections * view / math.tau, _MOST_FALSE_SIGHTINGS)
    return {"detection": 1 - search.miss, "noise": search.noise, "false_sightings": false}


def check_keys(plan: Plan, find_plugin: FindPlugin) -> None:
    from dome_broker.worlds.search.ground import start_positions

    scenario, search = plan.scenario, plan.scenario.search
    _check_map(search)
    if not scenario.sensors.range:
        _check_disc(search)
    check_overrides(scenario)
    check_kinds(plan, find_plugin)
    _check_obstacles(scenario)
    body = "control.body", scenario.control.body, scenario.control.options, BODIES, "move"
    check_part(*body, briefing=plan.briefing(0), find_plugin=find_plugin)
    if not scenario.field:
        start_positions(scenario)
    sensors = scenario.sensors.in_use(scenario.swarm.robots)
    if any(sensor.kind == RANGE for sensor in sensors):
        raise BadInput("sensors.kind = range cannot start a track; a search needs a bearing too")
    if scenario.sensors.range and not all(sensor.range for sensor in sensors):
        raise BadInput("sensors.overrides: in a search, every sensor needs a range")
    if search.region and search.target_area:
        raise BadInput("search.target_area is for a square; in a search.region it has no meaning")
    if search.target_wander and not search.target_speed:
        raise BadInput("search.target_wander needs targets that move: set search.target_speed")
    if search.filter == PHD:
        _check_for_the_grid(plan)


def _check_map(search: Search) -> None:
    if search.cells**2 > MOST_CELLS:
        key, advice = "robot_area", ""
        if search.region:
            key, (width, height) = "region", search.size
            advice = (
                f" The region is {width:,.0f} m by {height:,.0f} m, and a sensor sees "
                f"{search.radius:.3g} m. If a track gave it, look for stray rows, and set "
                "search.region to the part to search, or sensors.range to what suits it."
            )
        raise BadInput(
            f"search.{key} and search.cell give a map of {search.cells**2:,} cells, and the limit "
            f"is {MOST_CELLS:,}. Raise search.cell to "
            f"{1.01 * search.side / math.sqrt(MOST_CELLS):.3g} or more.{advice}"
        )
    if search.radius < search.cell_side:
        raise BadInput(
            f"search.radius or sensors.range ({search.radius:g} m) is less than a cell of the map, "
            f"so a scan may cover none. Lower search.cell to {search.radius / 3:.3g} or so."
        )


def _check_disc(search: Search) -> None:
    if search.noise > WIDEST_NOISE * search.cell_side:
        raise BadInput(
            f"search.noise ({search.noise:g} m) spans more than {WIDEST_NOISE} cells of the map. "
            "Raise search.cell to about the size of the noise."
        )
    if search.false_detections > MOST_FALSE_DETECTIONS:
        raise BadInput(
            f"search.clutter and search.radius give {search.false_detections:.4g} false "
            f"detections a scan, and the limit is {MOST_FALSE_DETECTIONS}. Lower either."
        )


def _check_obstacles(scenario: Scenario) -> None:
    obstacles = scenario.obstacles
    check_shapes(obstacles)
    random = obstacles.cover * scenario.search.side**2 / (math.pi * obstacles.radius**2)
    if random + len(obstacles.pillars) + len(obstacles.walls) > MOST_OBSTACLES:
        raise BadInput(f"[obstacles] has more than a search's limit of {MOST_OBSTACLES:,}")


def _check_for_the_grid(plan: Plan) -> None:
    scenario = plan.scenario
    beyond = {
        "a track": plan.crowd is not None,
        "[sensors]": scenario.sensors.range,
        "[obstacles]": scenario.obstacles.exist,
        "[field]": scenario.field,
        "search.region": scenario.search.region,
        "search.avoid_targets": scenario.search.avoid_targets,
        "search.lost_radius": scenario.search.lost_radius,
    }
    for what, is_given in beyond.items():
        if is_given:
            raise BadInput(f'{what} needs search.filter = "tracks"; "phd" is the paper\'s world')
