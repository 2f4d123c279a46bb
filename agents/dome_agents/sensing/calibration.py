"""Corrects a robot's sightings by what landmarks, and the truth, have shown of its sensor."""

from bisect import bisect_left
from collections import deque
from itertools import groupby
from typing import Any

from dome_agents.filtering.arrays import TINY, Lanes
from dome_agents.lanes import NEVER, any_lane, where
from dome_agents.sensing.distortion import Distortion, polar
from dome_agents.sensing.geometry import as_position
from dome_agents.sensing.onboard import lifetime
from dome_bus.settings.briefing import Briefing
from dome_bus.settings.sensors import POSITION, RANGE_BEARING
from dome_bus.vectors import Vec
from dome_bus.wire.sighting import FROM_THE_ROBOT, Sighting
from dome_bus.wire.tick import Tick, Truth

_SAMPLE_EVERY = 0.9
"""Seconds. Closer sightings repeat each other's errors."""
_LONGEST_BRIDGE = 0.5
"""Seconds between two truths, for the target to be placed on the line between them."""


class Calibration:
    """Under ``central`` it keeps one ``Distortion`` for every robot's sensor."""

    def __init__(self, briefing: Briefing, lanes: Lanes) -> None:
        self._lanes, self._dt = lanes, briefing.dt
        self._is_on = briefing.sensor.calibrate
        # Among false sightings, it is not known which one the truth describes.
        self._takes_truth = not briefing.sensor.false_sightings
        self._distortions: dict[tuple[int | None, str], Distortion] = {}
        self._sampled_at: dict[int | None, Any] = {}
        self._sees_landmarks: set[int | None] = set()
        """Those sensors need no truth, which is the less reliable teacher."""
        self._truths: deque[Truth] = deque(maxlen=lifetime(briefing.dt))
        self._unplaced: deque[Sighting] = deque()
        """Sightings of the target that wait for a truth of their time."""

    def corrected(self, tick: Tick, truth: Truth | None) -> Tick:
        """``truth`` is the tick's, if that is newer than any before."""
        if not (self._is_on and (tick.sightings or tick.landmarks or truth)):
            return tick
        for robot, own in groupby(tick.landmarks, lambda landmark: landmark.sighting.robot):
            # A sensor's landmarks take turns, so that the samples cover its view.
            landmarks = list(own)
            self._sees_landmarks.add(robot)
            self._learn(*landmarks[tick.step % len(landmarks)], is_truth=False)
        if truth:
            self._truths.append(truth)
        if self._truths and self._takes_truth:
            self._learn_from_truth(tick)
        if not (self._distortions and tick.sightings):
            return tick
        return tick._replace(sightings=list(map(self._corrected, tick.sightings)))

    def _learn_from_truth(self, tick: Tick) -> None:
        """A position may come from anywhere, so only landmarks show that it goes with the pose."""
        waiting, oldest = self._unplaced, tick.step - lifetime(self._dt)
        for sighting in tick.sightings or ():
            if sighting.kind in FROM_THE_ROBOT and sighting.robot not in self._sees_landmarks:
                waiting.append(sighting)
        while waiting and waiting[0].step <= max(self._truths[-1].step, oldest):
            sighting = waiting.popleft()
            if position := self._target_at(sighting.step):
                self._learn(sighting, position, is_truth=True)

    def _target_at(self, step: float) -> Vec | None:
        truths = self._truths
        index = bisect_left(truths, step, key=lambda truth: truth.step)
        if index == len(truths):
            return None
        before, after = truths[index - 1], truths[index]
        if after.step == step:
            return after.position
        steps = after.step - before.step
        if index == 0 or (steps - 1) * self._dt >= _LONGEST_BRIDGE:
            return None
        return before.position + (after.position - before.position) * ((step - before.step) / steps)

    def _learn(self, sighting: Sighting, position: Vec, is_truth: bool) -> None:
        sampled_at = self._sampled_at.get(sighting.robot, NEVER)
        is_due = sighting.seen & ((sighting.step - sampled_at) * self._dt >= _SAMPLE_EVERY)
        if not any_lane(is_due) or sighting.pose is None:
            return
        self._sampled_at[sighting.robot] = where(is_due, sighting.step, sampled_at)
        key, measured = (sighting.robot, sighting.kind), _from_the_robot(sighting)
        if key not in self._distortions:
            self._distortions[key] = Distortion(measured, self._lanes)
        self._distortions[key].learn(measured, position, is_due, is_truth)

    def _corrected(self, sighting: Sighting) -> Sighting:
        distortion = self._distortions.get((sighting.robot, sighting.kind))
        if distortion is None or sighting.pose is None:
            return sighting
        measured = _from_the_robot(sighting)
        corrected = distortion.corrected(measured)
        if corrected is measured:
            return sighting
        return as_position(corrected) if sighting.kind == POSITION else corrected


def _from_the_robot(sighting: Sighting) -> Sighting:
    if sighting.kind != POSITION or sighting.pose is None:
        return sighting
    values = polar(sighting.values, sighting.pose)
    noise = [sighting.noise, sighting.noise / (values[0] * values[0] + sighting.noise + TINY)]
    return sighting._replace(kind=RANGE_BEARING, values=values, noise=noise)
