"""Refuses keys that a recording would ignore, and a recording's keys without one."""

from dataclasses import fields, replace
from operator import attrgetter

from dome_broker.plan import Plan
from dome_bus.errors import BadInput
from dome_bus.settings.keys import with_scale
from dome_bus.settings.recording import RECORDED, RecordingSettings
from dome_bus.settings.scenario import Scenario
from dome_bus.settings.sensors import SENSOR_KINDS, Sensor, SimulatedSensor
from dome_bus.settings.tracking import DRIFT
from dome_orchestrator.scenario.writing import declared_keys

_OF_SIMULATED_SENSORS = {
    *({one.name for one in fields(SimulatedSensor)} - {one.name for one in fields(Sensor)}),
    *("rate", "detection"),
}
_SIMULATED = (
    *("target.", "obstacles.", "control.", "swarm.spacing", "swarm.start"),
    *(f"sensors.{name}" for name in _OF_SIMULATED_SENSORS),
)


def check_recorded(plan: Plan) -> None:
    scenario = plan.scenario
    if plan.playback is None:
        usual_keys = vars(RecordingSettings())
        given = [
            f"recording.{k}" for k, v in vars(scenario.recording).items() if v != usual_keys[k]
        ]
        if given or scenario.control.body == RECORDED:
            raise BadInput(f"{(given or ['that body'])[0]} needs --recording, or recording.path")
        return
    robots = plan.playback.poses.shape[1]
    if scenario.swarm.robots != robots:
        raise BadInput(
            f"swarm.robots = {scenario.swarm.robots}, but the recording has {robots} observers; "
            "a crash fault takes one away"
        )
    usual = Scenario(control=replace(Scenario().control, body=RECORDED))
    usual = with_scale(usual, scenario.unit_length(plan.scale))
    given = [name for name, _ in declared_keys() if name.startswith(_SIMULATED)]
    given = [name for name in given if attrgetter(name)(scenario) != attrgetter(name)(usual)]
    for table in scenario.sensors.overrides:
        given += [f"sensors.overrides.{name}" for name in _OF_SIMULATED_SENSORS & table.keys()]
    if any(sensor.kind not in SENSOR_KINDS for sensor in scenario.sensors.in_use(robots)):
        given.append("a sensor class")
    if any(scenario.predictors.of_robot(robot)[0] == DRIFT for robot in range(robots)):
        given.append("the drift predictor")
    if given:
        raise BadInput(
            f"{given[0]} is for a simulated world; a recording decides where the robots go and "
            "what they see"
        )
