"""Checks a scenario's sensors and obstacles, and that its rule can work with them."""

from dome_agents.fusion import RULES
from dome_agents.fusion.base import SightingRule
from dome_agents.sensing.geometry import FIXES
from dome_broker.plan import Plan
from dome_broker.worlds.tracking.obstacles import MOST_OBSTACLES, pillars_to_expect
from dome_broker.worlds.tracking.sensors import is_plain
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.sensors import SENSOR_KINDS
from dome_bus.settings.tracking import CENTRAL, DRIFT
from dome_orchestrator.scenario.mission import FindPlugin
from dome_orchestrator.scenario.sensors import check_kinds, check_shapes

MOST_CENTRAL = 200
"""Robots. Each is given all the others' sightings, so the work grows as the square."""


def check_sensors(plan: Plan, find_plugin: FindPlugin) -> None:
    scenario = plan.scenario
    check_kinds(plan, find_plugin)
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
    check_shapes(obstacles)
    if obstacles.cover and obstacles.radius < 0.05 * plan.scale:
        raise BadInput(
            f"obstacles.radius must be at least 0.05 S, which is {0.05 * plan.scale:g} m"
        )
    if pillars_to_expect(plan) > MOST_OBSTACLES:
        raise BadInput(
            f"obstacles.cover and radius give more than the limit of {MOST_OBSTACLES:,} pillars "
            "along this run; make them larger, or the run shorter"
        )
