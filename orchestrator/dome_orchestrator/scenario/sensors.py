"""Checks a scenario's sensors and obstacles, as far as every mission takes them alike."""

from dome_broker.faults.base import check_robots
from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.keys import LARGEST
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.sensors import SENSOR_KINDS, ObstacleSettings, SensorChoice
from dome_bus.settings.validation import validate
from dome_orchestrator.scenario.mission import FindPlugin
from dome_orchestrator.scenario.parts import check_part


def check_overrides(scenario: Scenario) -> None:
    for index, table in enumerate(scenario.sensors.overrides):
        where = f"sensors.overrides[{index}]"
        choice = validate(SensorChoice, table, where)
        check_robots(choice.robots, scenario.swarm.robots, where)
        if "biased" in table and choice.biased not in (0, 1):
            raise BadInput(f"{where}.biased must be 1 or 0, as it is for single robots")


def check_kinds(plan: Plan, find_plugin: FindPlugin) -> None:
    scenario, briefing = plan.scenario, plan.briefing(0)
    for sensor in scenario.sensors.in_use(scenario.swarm.robots):
        if sensor.kind in SENSOR_KINDS and sensor.options:
            raise BadInput(f"sensors.options is for a class of your own, not for {sensor.kind}")
        if sensor.kind not in SENSOR_KINDS:
            names = dict.fromkeys(SENSOR_KINDS)
            part = "sensors.kind", sensor.kind, sensor.options, names, "sense"
            check_part(*part, briefing=briefing, find_plugin=find_plugin)


def check_shapes(obstacles: ObstacleSettings) -> None:
    if any(radius <= 0 for _, _, radius in obstacles.pillars):
        raise BadInput("obstacles.pillars: each is [x, y, radius], and a radius must be above 0")
    if any(abs(n) > LARGEST for shape in (*obstacles.pillars, *obstacles.walls) for n in shape):
        raise BadInput(f"obstacles: a coordinate is beyond {LARGEST:g} m")
