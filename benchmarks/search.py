"""The search: its PHD update and OSPA beside Stone Soup's, and how a trial's cost grows.

Times are CPU times on one core, the best of a few.
"""

import sys
import time
import timeit
from pathlib import Path

import numpy as np

from dome_agents.search.phd import Map
from dome_bus.settings.search import Search
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job
from dome_orchestrator.search.ospa import Ospa

sys.path.append(str(Path(__file__).parents[1] / "tests" / "search"))
from stone_soup import stone_soup_ospa, stone_soup_update

RANDOM = np.random.default_rng(1)
STUDY_TRIALS = 25_000


def seconds(call, number=1):
    call()
    return min(timeit.repeat(call, number=number, repeat=3, timer=time.process_time)) / number


def side_by_side(name, ours, theirs):
    ours, theirs = seconds(ours, 200), seconds(theirs)
    print(f"{name:52}{ours * 1e6:9.1f} us{theirs * 1e3:9.1f} ms{theirs / ours:9,.0f}x")


def our_update(search, position, detections):
    phd = Map(search, 0.5)
    scan = np.array([position]), detections - position, np.array([len(detections)])
    return lambda: phd.update(*scan)


def beside_stone_soup():
    print(f"{'':52}{'DOME':>12}{'Stone Soup':>12}")
    search, middle = Search(), np.array([50.2, 50.1])
    cells = np.stack(np.meshgrid(*[np.arange(100) + 0.5] * 2), axis=-1).reshape(-1, 2)
    in_view = cells[np.linalg.norm(cells - middle, axis=1) <= search.radius]
    detections = middle + RANDOM.uniform(-3, 3, (2, 2))
    # Stone Soup skips the distant pairs that DOME skips.
    side_by_side(
        f"PHD update, the same {len(in_view)} cells, 2 detections",
        our_update(search, middle, detections),
        stone_soup_update(search, in_view, np.full(len(in_view), 1e-4), detections, gate=2.5),
    )
    targets = RANDOM.uniform(0, 100, (50, 2))
    detections = targets[:40] + RANDOM.normal(0, 0.5, (40, 2))
    side_by_side(
        "PHD update, 40 detections: 10,000 cells, 50 Gaussians",
        our_update(Search(radius=72.0), middle, detections),
        stone_soup_update(search, targets, np.ones(50), detections, gate=2.5),
    )
    ospa = Ospa(10, 1)
    for name, estimates in [
        ("45 good estimates and 3 false", [*targets[:45] + 0.1, *RANDOM.uniform(0, 100, (3, 2))]),
        ("50 unrelated points", RANDOM.uniform(0, 100, (50, 2))),
    ]:
        points = np.array(estimates)
        side_by_side(
            f"OSPA, 50 targets, {name}",
            lambda points=points: ospa(points, targets),
            stone_soup_ospa(points, targets, 10),
        )


def trial_seconds(scenario, robots, targets, area):
    settings = {"swarm.robots": robots, "search.targets": targets, "search.robot_area": area}
    job = load_job(scenario, settings=settings)
    run_seeds([job.changed(steps=12)], [1])
    return seconds(lambda: run_seeds([job], [1]))


def growth():
    print(f"\nA trial of 600 steps, in ms\n{'robots':>8}{'targets':>8}{'m^2':>9}", end="")
    print(f"{'default':>9}{'paper':>9}")
    sizes = [(55, 55, 1e4), (4, 50, 1e4), (10, 50, 1e4), (100, 100, 1e4), (300, 300, 3e4)]
    sizes += [(1000, 1000, 1e5), (1000, 100, 1e4), (100, 1000, 1e4)]
    rows = []
    for size in sizes:
        rows.append([trial_seconds(name, *size) for name in ("search", "search-paper")])
        print("{:8}{:8}{:9.0f}".format(*size) + "".join(f"{1e3 * t:9.0f}" for t in rows[-1]))
    minutes = rows[0][1] * STUDY_TRIALS / 60
    print(f"\nAt the first row's mean size, the paper's study takes {minutes:.0f} CPU minutes.")


if __name__ == "__main__":
    beside_stone_soup()
    growth()
