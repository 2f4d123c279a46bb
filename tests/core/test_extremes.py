"""The ends of each numeric key's range either run, or are refused by the key's name."""

import math

import numpy as np
import pytest

from dome_agents.predictors import PREDICTORS
from dome_broker.links.topology import links_at_start, pairs_in_range
from dome_broker.worlds.tracking.target import start_poses
from dome_bus.errors import BadInput, RunFailed
from dome_bus.settings.keys import SMALLEST
from dome_orchestrator.engines.stacked.stack import score_stacked
from dome_orchestrator.missions import load_job
from dome_orchestrator.scenario.writing import declared_keys
from support import run

SMALL = {"steps": 14, "swarm.robots": 4, "predictors.model": list(PREDICTORS)}


def ends(bounds):
    if "gt" in bounds:
        yield from (math.nextafter(bounds["gt"], 1), bounds["gt"] + SMALLEST)
    else:
        yield float(bounds["ge"])
    yield float(bounds.get("le", 1e308))


EXTREMES = [
    (name, value)
    for name, item in declared_keys()
    if item.type in (float, float | None) and not name.startswith(("search", "expect", "timeouts"))
    for value in ends(item.metadata)
]


@pytest.mark.parametrize(("key", "value"), EXTREMES)
def test_an_extreme_runs_or_is_refused_by_name(tmp_path, key, value):
    keys = SMALL | {key: value}
    try:
        job = load_job(keys)
    except BadInput as error:
        assert key in str(error)
    else:
        assert math.isfinite(run(tmp_path, keys)["mean_error"])
        [[stacked]] = score_stacked([job], [1])
        assert math.isfinite(stacked.figures["mean_error"])


@pytest.mark.parametrize("engine", ["batch", "processes"])
def test_the_longest_step_runs_with_an_exact_sensor(tmp_path, engine):
    finished = run(tmp_path, SMALL | {"dt": 10_000, "sensors.noise": 0}, engine)
    assert (finished["status"], finished["availability"]) == ("finished", 1)


@pytest.mark.parametrize("reach", [0, 9, 35, 1e12])
def test_radio_links_are_counted_as_the_robots_start(reach):
    keys = {"swarm.robots": 300, "swarm.topology": "radio", "swarm.radio_range": reach}
    plan = load_job(keys).plan
    pairs = pairs_in_range(start_poses(plan)[:, :-1], reach)
    assert links_at_start(plan.scenario.swarm) == len(pairs)


def test_robots_that_gather_past_the_limit_on_links_end_the_run():
    places = np.random.default_rng(1).random((2001, 2))
    assert len(pairs_in_range(places, 0.01)) > 0
    with pytest.raises(RunFailed, match=r"2,000,000 links; lower swarm\.radio_range"):
        pairs_in_range(places, 2.0)


def test_a_timeout_beyond_any_timer_is_no_timeout(tmp_path):
    keys = {"timeouts.step": 1e12, "predictors.model": "examples.my_predictor:AlphaBeta"}
    assert run(tmp_path, SMALL | keys)["status"] == "finished"
