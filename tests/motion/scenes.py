"""Tracks, bodies and measures for the tests of motion."""

import math

import numpy as np
from scipy.spatial.distance import pdist

from dome_agents.motion.bodies import Unicycle
from support import telemetry, world


def write_track(path, places):
    """``places`` is a function of an array of times."""
    times = np.arange(0, 70, 0.1)
    rows = np.column_stack([times, *np.broadcast_arrays(times, *places(times))[1:]])
    header = ",".join(["time", *"xyz"[: rows.shape[1] - 1]])
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


def paths(finished):
    """The robots' positions by step, robot and axis, and the target's. A dead robot stays put."""
    rows, target = telemetry(finished), world(finished)
    axes = [axis for axis in "xyz" if axis in target]
    by_axis = [
        rows.pivot(index="step", columns="robot", values=axis).bfill().ffill() for axis in axes
    ]
    return np.stack(by_axis, axis=-1), target[axes].to_numpy()


def closest_pair(positions):
    """Also between the steps."""
    between = [positions[:-1] + np.diff(positions, axis=0) * part for part in (0, 0.25, 0.5, 0.75)]
    return min(pdist(places).min() for places in np.concatenate(between))


class Heavy:
    """Its acceleration is bounded, and it says nothing of itself."""

    def __init__(self, briefing, acceleration=15.0):
        self.dt, self.most, self.velocity = briefing.dt, acceleration * briefing.dt, 0j

    def move(self, pose, command):
        change = complex(*command.velocity) * np.exp(1j * pose.heading) - self.velocity
        self.velocity += change * min(self.most / (abs(change) + 1e-12), 1)
        place = complex(*pose.position) + self.velocity * self.dt
        return (place.real, place.imag), pose.heading + command.yaw_rate * self.dt


class Truck:
    """It has wheels and a lag, and says nothing of itself."""

    def __init__(self, briefing, lag=0.3):
        self.dt, self.rate, self.speed = briefing.dt, 1 - math.exp(-briefing.dt / lag), 0.0

    def move(self, pose, command):
        self.speed += (command.velocity[0] - self.speed) * self.rate
        place = complex(*pose.position) + self.speed * self.dt * np.exp(1j * pose.heading)
        return (place.real, place.imag), pose.heading + command.yaw_rate * self.dt


class Late:
    """It acts on each command three steps later, and says nothing of itself."""

    def __init__(self, briefing):
        self.dt, self.waiting = briefing.dt, [0j] * 3

    def move(self, pose, command):
        self.waiting.append(complex(*command.velocity) * np.exp(1j * pose.heading))
        place = complex(*pose.position) + self.waiting.pop(0) * self.dt
        return (place.real, place.imag), pose.heading + command.yaw_rate * self.dt


class Car(Unicycle):
    """It turns only as it drives, on a circle of 4 m or more."""

    def move(self, pose, command):
        most = abs(command.velocity[0]) / 4
        return super().move(pose, command._replace(yaw_rate=np.clip(command.yaw_rate, -most, most)))
