"""Calibrates a recording's sightings once, for all the methods and seeds that are run on it."""

import hashlib
from dataclasses import replace

import numpy as np

from dome_agents.filtering.arrays import Lanes
from dome_agents.sensing.calibration import Calibration
from dome_broker.faults.schedule import Schedule
from dome_broker.plan import Plan
from dome_broker.worlds.recorded.world import RecordedWorld
from dome_bus.draws import Floats
from dome_bus.wire.sighting_rows import sighting_rows

_last: dict[object, Floats] = {}
"""The last recording's. Each job comes to a worker as a copy, so it goes by their contents."""


def with_calibrated_sightings(plan: Plan) -> Plan:
    """A plan without landmarks whose run gives the same bits, where there is one."""
    scenario, playback = plan.scenario, plan.playback
    sensors = scenario.sensors.in_use(scenario.swarm.robots)
    depends_on_more = plan.faults or scenario.truth.source != "none"
    if not playback or depends_on_more or not all(sensor.calibrate for sensor in sensors):
        return plan
    contents = hashlib.sha256(playback.sightings.tobytes() + playback.landmarks.tobytes()).digest()
    key = contents, repr(scenario.sensors), scenario.dt
    if key not in _last:
        _last.clear()
        _last[key] = np.reshape(_calibrated(plan), playback.sightings.shape)
    calibrated = playback._replace(sightings=_last[key], landmarks=playback.landmarks[:0])
    return replace(plan, playback=calibrated)


def _calibrated(plan: Plan) -> list[list[float]]:
    assert plan.track is not None
    scenario, width, steps = plan.scenario, plan.dimensions, len(plan.track)
    plan = replace(
        plan, scenario=replace(scenario, fusion=replace(scenario.fusion, method="alone"))
    )
    world = RecordedWorld(plan, Schedule((), scenario, width, np.array([scenario.seed])))
    robots = [Calibration(plan.briefing(n), Lanes(0)) for n in range(scenario.swarm.robots)]
    return [
        [robot, *row]
        for step in range(steps)
        for robot, tick in enumerate(world.sense(step, ()))
        for row, _ in sighting_rows(robots[robot].corrected(tick, None), width)
    ]
