"""The collision filter against ORCA, and ``surround`` against ``chase``.

    python benchmarks/motion.py [--only PART ...]

The seeds start at 9,000; tuning used none of those.
"""

import argparse
import itertools
import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyrvo

import dome
from dome_agents.fusion.base import Fused
from dome_agents.lanes import cos_sin, rotate
from dome_agents.motion.chase import Chase
from dome_broker.links.topology import to_nearest
from dome_broker.worlds.tracking.obstacles import shapes_of
from dome_broker.worlds.tracking.target import TargetPath
from dome_bus.vectors import Pose, Vec
from dome_orchestrator.engines.stacked.stack import Stack
from dome_orchestrator.missions import load_job

TEAMS = 2, 3, 6, 12, 25, 50
SETTLED = 150
"""Steps. A row of 50 robots needs this long to gather."""
ORCA_HORIZONS = 0.1, 0.2, 0.5, 1.0, 2.0


class Paths(NamedTuple):
    """Arrays begin with the step, and end in the axes (robot, run)."""

    robots: np.ndarray
    target: np.ndarray
    is_present: np.ndarray
    seeing: np.ndarray
    predictions: list

    @property
    def distances(self):
        return np.linalg.norm(self.robots[:, :-1] - self.target, axis=1)


def simulate(job, seeds):
    stack, rows = Stack([job], list(seeds), with_bodies=True), []
    for step in range(job.scenario.steps):
        [acted] = stack.step(step)
        is_present = np.zeros(stack.shape, bool)
        for each in acted:
            is_present[each.cohort.rows] = True
        seeing = np.broadcast_to(stack.seeing, stack.shape[1])
        rows.append((stack.poses.copy(), is_present, seeing, acted[0].tracker.fused))
    robots, is_present, seeing, predictions = zip(*rows, strict=True)
    target = stack.inputs.path.positions[: len(rows)]
    return Paths(np.array(robots), target, np.array(is_present), np.array(seeing), predictions)


def closest_pairs(positions):
    """For each run, also between the steps. ``positions`` has the axes (step, axis, robot, run)."""
    least = np.full(positions.shape[-1], np.inf)
    for robot in range(1, positions.shape[2]):
        apart = positions[:, :, :robot] - positions[:, :, robot, None]
        start, move = apart[:-1], np.diff(apart, axis=0)
        part = -(start * move).sum(axis=1) / ((move * move).sum(axis=1) + 1e-300)
        nearest = start + move * np.clip(part, 0, 1)[:, None]
        least = np.minimum(least, np.linalg.norm(nearest, axis=1).min(axis=(0, 1)))
    return least


def closest_pillar(job, seeds, paths):
    least = np.inf
    for run, seed in enumerate(seeds):
        path = TargetPath(job.plan, np.array([seed])).positions[:, :2, 0, 0]
        pillars = shapes_of(job.plan, seed, path)
        for places in paths.robots[:, :2, :, run].transpose(2, 0, 1):
            gaps = np.linalg.norm(places[:, None] - pillars[:, :2], axis=2) - pillars[:, 4]
            least = min(least, gaps.min())
    return least


def held_robots(paths, scale):
    """Those that run for 10 s, stay within S of one place, and end over 3 S from the target."""
    held = np.zeros(paths.robots.shape[2:], bool)
    for start in range(0, len(paths.robots) - 100, 10):
        span = slice(start, start + 101)
        moved = np.linalg.norm(paths.robots[span, :-1] - paths.robots[start, :-1], axis=1)
        is_far = paths.distances[start + 100] > 3 * scale
        held |= (moved.max(axis=0) < scale) & is_far & paths.is_present[span].all(axis=0)
    return int(held.sum())


def write_flight(path):
    """A drone at about 10 m/s, which turns, climbs and dives."""
    t = np.arange(0, 62, 0.1)
    course = 1.5 * np.sin(t / 5) + np.sin(t / 2.3)
    x, y = np.cumsum([np.cos(course), np.sin(course)], axis=1)
    rows = np.column_stack([t, x, y, 30 + 12 * np.sin(t / 3)])
    np.savetxt(path, rows, delimiter=",", header="time,x,y,z", comments="")
    return path


def faults_for(robots):
    third = list(range(0, robots, 3))
    return [
        {"kind": "partition", "robots": list(range(robots // 2)), "at": 8.0, "until": 20.0},
        {"kind": "crash", "robots": third, "at": 15.0, "until": 17.0},
        {"kind": "crash", "robots": [1], "at": 25.0},
    ]


def breaches(options):
    print(f"{'':34}{'runs':>6}{'breaches':>10}{'closest':>9}{'pillar':>8}{'held':>6}  (in S)")
    first = options.first_seed
    with TemporaryDirectory() as folder:
        tracks = {"2-D": None, "3-D": write_flight(Path(folder, "flight.csv"))}
        worlds = itertools.product(("default", "pursuit"), tracks, ("holonomic", "unicycle"))
        for scenario, space, body in worlds:
            pairs, pillar, held = [], np.inf, 0
            for robots in TEAMS:
                keys = {"swarm.robots": robots, "control.body": body, "steps": 400}
                keys |= {"network.drop": 0.3, "faults": faults_for(robots)}
                job = load_job(scenario, tracks[space], keys)
                scale, runs = job.plan.scale, 27 if robots < 25 else 13 if robots < 50 else 4
                seeds, first = range(first, first + runs), first + runs
                paths = simulate(job, seeds)
                pairs += (closest_pairs(paths.robots[:, :-1]) / scale).tolist()
                held += held_robots(paths, scale)
                if job.scenario.obstacles.exist:
                    pillar = min(pillar, closest_pillar(job, seeds, paths) / scale)
            print(f"{f'{scenario}, {space}, {body}':34}{len(pairs):6}", end="")
            print(f"{sum(one < 0.3 for one in pairs):10}{min(pairs):9.4f}{pillar:8.3f}{held:6}")


def with_orca(job, paths, run, horizon):
    """The same law, predictions, start and delay. ORCA need not keep clear of the target."""
    briefing, control = job.plan.briefing(0), job.scenario.control
    top_speed, radius = control.max_speed * math.sqrt(2), control.min_separation / 2
    orca = pyrvo.RVOSimulator(briefing.dt, 1e3, 12, horizon, horizon, radius, top_speed)
    *start, headings = paths.robots[0, :, :, run]
    robots = [orca.add_agent(place) for place in np.transpose(start).tolist()]
    law, wish, places = Chase(briefing), None, []
    for step, prediction in enumerate(paths.predictions):
        here = np.array([orca.get_agent_position(one).to_tuple() for one in robots])
        places.append(here.T)
        pose = Pose(Vec(here.T), headings)
        if wish:
            velocities = np.transpose(rotate(wish.velocity, *cos_sin(headings)))
            for robot, velocity in zip(robots, velocities.tolist(), strict=True):
                orca.set_agent_pref_velocity(robot, velocity)
            orca.do_step()
            headings = headings + wish.yaw_rate * briefing.dt
        fused = Fused(*(Vec(axis[0, run] for axis in place) for place in prediction[:2]))
        target = Vec(paths.target[step, :, 0, run])
        wish = law.steer(pose, target, fused, Vec(to_nearest(here).T))
    return np.array(places)


def orca(options):
    print(f"{'Robots':>6}{'ours':>8}{'closest':>9}{'ORCA':>8}{'closest':>9}{'horizon':>9}", end="")
    print(f"{'ratio':>7}{'no filter':>11}  (mean distance from the target, in m)")
    seeds = range(options.first_seed, options.first_seed + 10)
    for robots in TEAMS:
        keys = {"swarm.robots": robots, "steps": 1400, "fusion.method": "dead-reckoning"}
        job = load_job("default", None, keys)
        paths = simulate(job, seeds)
        unfiltered = simulate(
            load_job("default", None, keys | {"control.min_separation": 0}), seeds
        )
        theirs = []
        for horizon in ORCA_HORIZONS:
            places = np.stack([with_orca(job, paths, n, horizon) for n in range(len(seeds))], -1)
            distance = np.linalg.norm(places - paths.target, axis=1)[2 * SETTLED :].mean()
            theirs.append((distance, closest_pairs(places).min(), horizon))
        ours, (best, closest, horizon) = paths.distances[2 * SETTLED :].mean(), min(theirs)
        print(f"{robots:6}{ours:8.1f}{closest_pairs(paths.robots[:, :-1]).min():9.2f}", end="")
        print(f"{best:8.1f}{closest:9.2f}{horizon:9}{ours / best:7.2f}", end="")
        print(f"{unfiltered.distances[2 * SETTLED :].mean():11.1f}")
        if options.verbose:
            print(np.round(theirs, 2).tolist())


def cost(options):
    print("Microseconds that the filter adds to a robot's step, in a batch of 12,000 robots")
    for robots in (6, 50, 1000, 12_000):
        seconds = []
        for separation in ("0.3 S", 0):
            keys = {"swarm.robots": robots, "steps": 60, "fusion.method": "dead-reckoning"}
            keys |= {"swarm.start": "behind", "swarm.spacing": "0.4 S"}
            job = load_job("default", None, keys | {"control.min_separation": separation})
            began = time.process_time()
            simulate(job, range(12_000 // robots))
            seconds.append(time.process_time() - began)
        print(f"{robots:8,} in a team{(seconds[0] - seconds[1]) / (60 * 12_000) * 1e6:8.2f}")


def surround(options):
    laws = {
        "surround": {},
        "chase": {"control.law": "chase"},
        "chase, paper's push": {"control.law": "chase", "control.avoid_gain": "0.1 S^2"},
    }
    worlds = {
        "as shipped": {},
        "bearings only": {"sensors.kind": "bearing"},
        "bearings, sound compasses": {"sensors.kind": "bearing", "sensors.biased": 0},
        "ranges only": {"sensors.kind": "range"},
        "unicycles": {"control.body": "unicycle"},
    }
    print(f"{'Error (m) and seen':28}" + "".join(f"{law:>21}" for law in laws))
    for name, keys in worlds.items():
        print(f"{name:28}", end="")
        for law in laws.values():
            given = keys | law | {"seed": options.first_seed}
            found = dome.compare("pursuit", set=given, methods="dome-plus", runs=100)
            figures = found["methods"]["dome-plus"]
            print(f"{figures['mean_error']:13.2f}{figures['seen']:8.1%}", end="", flush=True)
        print()


def blind(options):
    print(f"{'After ten blind seconds':28}{'seen in 10 s':>14}{'robots near it in 20 s':>24}")
    teams = {
        "as shipped": {},
        "bearings only": {"sensors.kind": "bearing"},
        "3 robots": {"swarm.robots": 3},
        "unicycles": {"control.body": "unicycle"},
        "chase": {"control.law": "chase"},
    }
    for name, keys in teams.items():
        found, near = [], []
        for number, start in enumerate((10, 13, 20, 27)):
            fault = {"kind": "sensor-outage", "at": start, "until": start + 10}
            job = load_job("pursuit", None, keys | {"steps": 10 * start + 300, "faults": [fault]})
            paths = simulate(job, range(first := options.first_seed + 100 * number, first + 100))
            found.append(paths.seeing[-200:-100].any(axis=0).mean())
            near.append((paths.distances[-1] < job.scenario.sensors.range).mean())
        print(f"{name:28}{np.mean(found):14.1%}{np.mean(near):24.1%}", flush=True)


PARTS = {part.__name__: part for part in (breaches, orca, cost, surround, blind)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first-seed", type=int, default=9000)
    parser.add_argument("--verbose", action="store_true", help="show ORCA with every horizon")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        print(f"\n{part.capitalize()}")
        PARTS[part](options)


if __name__ == "__main__":
    main()
