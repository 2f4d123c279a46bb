"""Checks a scenario's sensors and obstacles, and that its rule can work with them."""

from dome_agents.fusion import RULES
from dome_agents.fusion.base import SightingRule
from dome_agents.sensing.geometry import FIXES
from dome_broker.faults.base import check_robots
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.obstacles import MOST_OBSTACLES, pillars_to_expect
from dome_broker.worlds.tracking.sensors import is_plain
from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.sensors import SENSOR_KINDS, SensorChoice
from dome_bus.settings.tracking import CENTRAL, DRIFT
from dome_bus.settings.validation import validate
from dome_orchestrator.scenario.mission import FindPlugin
from dome_orchestrator.scenario.parts import check_part

MOST_CENTRAL = 200
"""Robots. Each is given all the others' sightings, so the work grows as the square."""


def check_overrides(scenario: Scenario) -> None:
    for index, table in enumerate(scenario.sensors.overrides):
        where = f"sensors.overrides[{index}]"
        choice = validate(SensorChoice, table, where)
        check_robots(choice.robots, scenario.swarm.robots, where)
        if "biased" in table and choice.biased not in (0, 1):
            raise BadInput(f"{where}.biased must be 1 or 0, as it is for single robots")


def check_sensors(plan: Plan, find_plugin: FindPlugin) -> None:
    scenario = plan.scenario
    briefing = plan.briefing(0)
    for sensor in scenario.sensors.in_use(scenario.swarm.robots):
        if sensor.kind in SENSOR_KINDS and sensor.options:
            raise BadInput(f"sensors.options is for a class of your own, not for {sensor.kind}")
        if sensor.kind not in SENSOR_KINDS:
            names = dict.fromkeys(SENSOR_KINDS)
            part = "sensors.kind", sensor.kind, sensor.options, names, "sense"
            check_part(*part, briefing=briefing, find_plugin=find_plugin)
    if _all_drift(scenario) and not all(map(is_plain, scenario.sensors.in_use(1))):
        raise BadInput(
            'predictors.model = "drift" reads no sensor, so [sensors] would change nothing; '
            "choose a real predictor, such as constant-velocity"
        )
    _check_obstacles(plan)
    method = scenario.fusion.method
    if reason := why_not(scenario, method, RULES.get(method) or find_plugin(method)):
        raise BadInput(f"fusion.method = {method} cannot run here: {reason}")


def why_not(scenario: Scenario, method: str, rule: type) -> str | None:
    """Why a rule cannot work in this scenario, if it cannot."""
    robots = scenario.swarm.robots
    if method == CENTRAL and robots > MOST_CENTRAL:
        return f"it takes at most {MOST_CENTRAL} robots"
    if issubclass(rule, SightingRule) or _all_drift(scenario):
        return None
    kinds = {sensor.kind for sensor in scenario.sensors.in_use(robots)}
    has_truth = getattr(rule, "follows_truth", False) and scenario.truth.source != "none"
    if has_truth or kinds - set(SENSOR_KINDS) or kinds & set(FIXES):
        return None
    return (
        f"such a rule fuses the robots' own predictions, and a {' or a '.join(sorted(kinds))} "
        "alone does not place the target; dome-plus, icf, alone and central take any sighting"
    )


def _all_drift(scenario: Scenario) -> bool:
    predictors = scenario.predictors
    return predictors.model in (DRIFT, (DRIFT,)) and not predictors.overrides


def _check_obstacles(plan: Plan) -> None:
    obstacles = plan.scenario.obstacles
    if any(radius <= 0 for _, _, radius in obstacles.pillars):
        raise BadInput("obstacles.pillars: each is [x, y, radius], and a radius must be above 0")
    if any(abs(n) > LARGEST for shape in (*obstacles.pillars, *obstacles.walls) for n in shape):
        raise BadInput(f"obstacles: a coordinate is beyond {LARGEST:g} m")
    if obstacles.cover and obstacles.radius < 0.05 * plan.scale:
        raise BadInput(
            f"obstacles.radius must be at least 0.05 S, which is {0.05 * plan.scale:g} m"
        )
    if pillars_to_expect(plan) > MOST_OBSTACLES:
        raise BadInput(
            f"obstacles.cover and radius give more than the limit of {MOST_OBSTACLES:,} pillars "
            "along this run; make them larger, or the run shorter"
        )
