"""Data sets that follow known laws."""

import numpy as np

from dome_orchestrator.analysis.data import Response, Variable, gather

FLOW = {"rho": "kg/m^3", "v": "m/s", "d": "m", "mu": "Pa*s", "g": "m/s^2", "c": "m/s"}
SEARCH = {
    "robots": "item",
    "targets": "item",
    "radius": "m",
    "robot_density": "item/m^2",
    "target_density": "item/m^2",
}


def draw(names, count, decades=1.0, seed=0):
    random = np.random.default_rng(seed)
    return {name: 10 ** random.uniform(-decades / 2, decades / 2, count) for name in names}


def noise(shape, size, seed=1):
    return np.random.default_rng(seed).normal(0, size, shape)


def dataset(units, inputs, values, times=None, **response):
    """``values`` has a row for each entry of the inputs, and for curves a column for each time."""
    variables = [Variable(name=name, unit=unit, powers={name: 1}) for name, unit in units.items()]
    described = Response(name="y", time_unit=None if times is None else "s", **response)
    times = np.zeros(1) if times is None else times
    rows = np.repeat(np.arange(len(values)), len(times))
    return gather(variables, described, inputs, rows, np.tile(times, len(values)), values.ravel())


def search_grid(trials=1, step=10):
    """The paper's design: one area, so each density follows its count."""
    sizes = np.arange(10.0, 101, step)
    grid = np.meshgrid(sizes, sizes, np.arange(3.0, 8), np.arange(trials), indexing="ij")
    robots, targets, radius, _ = (axis.ravel() for axis in grid)
    columns = [robots, targets, radius, robots / 1e4, targets / 1e4]
    return dict(zip(SEARCH, columns, strict=True))


def search_ospa(inputs, times):
    """Two groups: robots for each target set the end, and coverage sets the rate."""
    end = 0.5 + 9 / (1 + (2.5 * inputs["robots"] / inputs["targets"]) ** 2)
    rate = 0.06 * (inputs["robots"] * inputs["radius"] ** 2 / 1e3) ** 0.7
    return end[:, None] + (10 - end[:, None]) * np.exp(-rate[:, None] * times)
