"""Where the target really is."""

import math

import numpy as np

from dome_broker.links.topology import Ints
from dome_broker.plan import Plan
from dome_bus.draws import Draws, Floats

_PAPER_SPEED = 10.0
_LEG = 5.0
"""Seconds between the paper's target's changes of speed and yaw rate."""
_YAW_RATE = 6 * np.pi / 140


def paper_target(seeds: Ints, steps: int, dt: float) -> Floats:
    """Section A.3's unicycle, with the axes (step, axis, run)."""
    leg = (np.arange(steps) * dt / _LEG + 1e-9).astype(np.int64)
    legs = np.unique(leg)[:, None]
    leg = np.searchsorted(legs[:, 0], leg)

    def draw(name: str, when: Ints | int = legs) -> Floats:
        return Draws(seeds, f"target {name}").uniform(when)

    speed = 8 + 4 * draw("speed")
    yaw_rate = (np.floor(3 * draw("turn")) - 1) * _YAW_RATE * (1 + draw("yaw rate"))

    def integrate(start: Floats, rate: Floats) -> Floats:
        return np.cumsum(np.concatenate([start[None], rate[:-1] * dt]), axis=0)

    heading = integrate((2 * draw("heading", 0) - 1) * np.pi, yaw_rate[leg])
    x = integrate(20 * draw("x", 0), speed[leg] * np.cos(heading))
    y = integrate(20 * draw("y", 0), speed[leg] * np.sin(heading))
    return np.stack([x, y], axis=1)


class TargetPath:
    def __init__(self, plan: Plan, seeds: Ints) -> None:
        scenario = plan.scenario
        if plan.track is None:
            path = paper_target(seeds, scenario.steps + scenario.horizon, scenario.dt)
            path *= scenario.target.speed / _PAPER_SPEED
        else:
            path = plan.track[:, :, None]
        self.positions: Floats = path[:, :, None, :]
        """With the axes (step, axis, 1, run), and NaN in the gaps of a track."""
        self.known: list[bool] = np.isfinite(path[:, 0, 0]).tolist()

    def during(self, steps: Ints) -> Floats:
        """For a column of steps. Past the end of a track, the target stays where it was."""
        return self.positions.take(steps[:, 0, 0], axis=0, mode="clip")


def start_poses(plan: Plan, seed: int | None = None) -> Floats:
    """A row of robots facing north: from the origin as in the paper, or from a track's start.

    Or arcs behind the target, which differ with the seed. Left out, that is the plan's.
    """
    scenario, swarm = plan.scenario, plan.scenario.swarm
    if swarm.start == "behind":
        if plan.track is not None:
            return _behind(plan, plan.track)
        seeds = np.array([scenario.seed if seed is None else seed])
        path = paper_target(seeds, math.ceil(2 / scenario.dt) + 1, scenario.dt)[:, :, 0]
        return _behind(plan, path * (scenario.target.speed / _PAPER_SPEED))
    poses = np.zeros((swarm.robots, plan.dimensions + 1))
    if plan.track is not None:
        poses[:, :-1] = plan.track[0]
        poses[:, :2] -= plan.scale
    poses[:, 0] += max(swarm.spacing, _least_spacing(plan)) * np.arange(1, swarm.robots + 1)
    poses[:, -1] = np.pi / 2
    return poses


def _least_spacing(plan: Plan) -> float:
    """No run starts in breach. Along an arc, a chord is up to 5% shorter."""
    return 1.05 * plan.scenario.control.min_separation


def _behind(plan: Plan, path: Floats) -> Floats:
    """Arcs about the target's start, on the side that it goes away from, all facing it."""
    scenario, start = plan.scenario, path[0]
    spacing = max(scenario.swarm.spacing, _least_spacing(plan))
    radius = max(scenario.control.stand_off or spacing, _least_spacing(plan))
    gone = np.nan_to_num(path[:, :2] - start[:2])
    x, y = gone[np.argmax(np.hypot(*gone.T) >= plan.scale)]
    radii: list[float] = []
    angles: list[float] = []
    while left := scenario.swarm.robots - len(radii):
        count = min(left, int(np.pi * radius / spacing) + 1)
        radii += [radius] * count
        angles += ((np.arange(count) - (count - 1) / 2) * spacing / radius).tolist()
        radius += spacing
    headings = np.arctan2(y, x) + np.array(angles)
    poses = np.column_stack([np.tile(start, (len(radii), 1)), headings])
    poses[:, :2] -= (np.array([np.cos(headings), np.sin(headings)]) * radii).T
    return poses
