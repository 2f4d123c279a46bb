"""What each fusion rule costs: stacked on one core, and on one robot. Stone Soup is the peer.

Times are CPU times. The stacked figure includes making the inputs.
"""

import sys
import time
from pathlib import Path

import numpy as np
from stonesoup.mixturereducer.gaussianmixture import CovarianceIntersection
from stonesoup.types.state import GaussianState

from dome_agents.fusion import RULES
from dome_agents.fusion.base import SightingRule
from dome_agents.fusion.estimates import intersection, kalman
from dome_agents.mission import Neighbour
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.missions import load_job

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from baselines.harness import World, estimate, make_rule, rotated_covariance

RUNS = 500


def seconds(work, repeats=1):
    taken = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        taken.append(time.process_time() - started)
    return min(taken)


def stacked_rate(method):
    job = load_job("paper", None, {"fusion.method": method})
    robot_steps = RUNS * job.scenario.steps * job.scenario.swarm.robots
    return robot_steps / seconds(lambda: run_seeds([job], range(RUNS)))


def one_step(method, world):
    """Seconds to learn and fuse twice, for each robot of a ring. The inputs are made beforehand."""
    robots = range(world.robots)
    ticks = [
        (step, world.truth(step, 0), [world.onboard(step, robot, 0) for robot in robots])
        for step in range(world.steps)
    ]

    def run():
        rules = [make_rule(method, world.dimensions) for _ in robots]
        for step, truth, predictions in ticks:
            shares = []
            for robot, rule in enumerate(rules):
                rule.learn(truth)
                shares.append(Neighbour(robot, rule.fuse_locally(step, predictions[robot]), 0))
            for robot, rule in enumerate(rules):
                rule.fuse_socially([shares[robot - 1], shares[(robot + 1) % world.robots]])

    return seconds(run, 3) / (world.steps * world.robots)


def against_stone_soup():
    rng = np.random.default_rng(0)
    triples = [
        [(rng.normal(size=3), rotated_covariance(rng, 3)) for _ in "abc"] for _ in range(200)
    ]
    theirs = [[GaussianState(*one) for one in triple] for triple in triples]
    ours = [[estimate(*one) for one in triple] for triple in triples]

    def fuse(how):
        # Stone Soup inverts each covariance, so that is counted here too.
        return [how([one.of(*one[:2]) for one in triple], [True] * 3) for triple in ours]

    works = {
        "Stone Soup, equal weights": lambda: [
            CovarianceIntersection.merge_components(*triple) for triple in theirs
        ],
        "ours, equal weights": lambda: fuse(kalman),
        "ours, finding the best weights": lambda: fuse(intersection),
    }
    print("\nIntersecting three 3-D estimates")
    for name, work in works.items():
        print(f"{name:32}{seconds(work, 3) / len(triples) * 1e6:8.1f} us")


def main():
    worlds = World(2, "variance", steps=100), World(3, "matrix", steps=100)
    print(f"{'':16}{'stacked, robot-steps':>22}{'one robot, us a step':>32}")
    print(f"{'':16}{'a second':>22}{'2-D, variances':>16}{'3-D, matrices':>16}")
    for method in RULES:
        # A rule that fuses sightings has no such phases. filtering.py times the default one.
        phased = () if issubclass(RULES[method], SightingRule) else worlds
        steps = "".join(f"{one_step(method, world) * 1e6:16.1f}" for world in phased)
        print(f"{method:16}{stacked_rate(method):22,.0f}{steps}", flush=True)
    against_stone_soup()


if __name__ == "__main__":
    main()
