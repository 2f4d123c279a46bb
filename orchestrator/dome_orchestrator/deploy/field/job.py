"""The scenario of a role that is started apart. Only there may it have a ``[field]`` table."""

from dataclasses import replace
from os import PathLike
from typing import Any

from dome_agents.motion.bodies import BODIES
from dome_bus.errors import BadInput
from dome_bus.settings.scenario import MAX_STEPS, Scenario
from dome_bus.settings.tracking import CENTRAL, DRIFT
from dome_bus.settings.validation import validate
from dome_orchestrator.missions import MISSIONS, job_from
from dome_orchestrator.scenario.files import (
    Settings,
    Source,
    errors_from,
    read_scenario,
)
from dome_orchestrator.scenario.job import Job, make_job
from dome_orchestrator.scenario.world_data import WorldData

MAX_ROBOTS = 200


def load_role_job(source: Source, track: str | PathLike[str] | None, settings: Settings) -> Job:
    given = read_scenario(source, track, settings)
    if "field" not in given.keys:
        return job_from(given)
    origin = str(given.path or "the scenario")
    keys: dict[str, Any] = {"clock": "realtime", "steps": MAX_STEPS} | given.keys
    if isinstance(network := keys.setdefault("network", {}), dict):
        network.setdefault("drop", 0.0)
    with errors_from(origin):
        target = validate(Scenario, {"target": keys.get("target", {})}).target
        if target.track is not None or "path" in keys.get("recording", ()):
            raise BadInput("a run with [field] follows a live target, and no track or recording")
        if "speed" not in keys.get("target", {}):
            raise BadInput("target.speed is missing: unset lengths follow the target's usual speed")
    job = make_job(
        keys, MISSIONS, origin, given.folder, WorldData(None, target.speed), given.changed
    )
    with errors_from(origin):
        _check(job)
    return replace(job, name=given.name if given.path else "field")


def _check(job: Job) -> None:
    from dome_adapters.field.broker import refuse_simulated_fault
    from dome_adapters.field.truth import LiveTruth

    scenario = job.scenario
    assert scenario.field
    if scenario.swarm.robots > MAX_ROBOTS:
        raise BadInput(f"swarm.robots is over the limit of {MAX_ROBOTS} for a run with [field]")
    models = {scenario.predictors.of_robot(robot)[0] for robot in range(scenario.swarm.robots)}
    needs = {
        "sensors.range in a search, to tell where a robot has looked": (
            scenario.mission == "track" or scenario.sensors.range
        ),
        "field.dimensions = 2 in a search": scenario.mission == "track" or job.plan.dimensions == 2,
        'clock = "realtime"': scenario.clock == "realtime",
        f"control.body to be {' or '.join(BODIES)}": scenario.control.body in BODIES,
        "a real predictor, as drift knows the future": DRIFT not in models,
        'truth.noise unset, and truth.source "broadcast" or "none"; a fault can add noise': (
            not scenario.truth.noise and scenario.truth.source != "own"
        ),
        "no [obstacles], as those are simulated": not scenario.obstacles.exist,
        "another method than central; compare that on the run's folder afterwards": (
            scenario.fusion.method != CENTRAL
        ),
    }
    for need, is_met in needs.items():
        if not is_met:
            raise BadInput(f"a run with [field] needs {need}")
    for fault in job.plan.faults:
        refuse_simulated_fault(fault.kind)
    LiveTruth(scenario.field, scenario.swarm.robots, job.folder)
