"""The stacked path against robots one by one, which the process engine is held to."""

import subprocess
import sys
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from dome_agents.fusion import RULES
from dome_agents.fusion.base import Fused, Rule
from dome_agents.lanes import where
from dome_bus.errors import RunFailed
from dome_bus.vectors import Vec
from dome_orchestrator.engines.batch import run_seeds
from dome_orchestrator.engines.one_by_one import OneByOne
from dome_orchestrator.engines.stacked.stack import Stack, can_stack, score_stacked
from dome_orchestrator.engines.stacked.telemetry import record_stacked
from dome_orchestrator.missions import load_job
from dome_orchestrator.runs.writer import RunWriter
from dome_orchestrator.studies.workers import pack


class Pair(NamedTuple):
    next: Vec
    ahead: Vec


class Patient(Rule[Pair]):
    """Its answer changes with the age of every share that it is given."""

    Share, max_age, stackable = Pair, 4, True

    def fuse_locally(self, step, onboard):
        self.own = Pair(onboard.next, onboard.ahead)
        return self.own

    def fuse_socially(self, neighbours):
        next_, ahead, total = *self.own, 1.0
        for neighbour in neighbours:
            weight = where(neighbour.heard, 1 / (2 + neighbour.age), 0.0)
            next_ = next_ + neighbour.share.next * weight
            ahead = ahead + neighbour.share.ahead * weight
            total = total + weight
        return Fused(next_ * (1 / total), ahead * (1 / total))


class Plain:
    """It branches on values, reads its briefing, and has no answer at first."""

    def __init__(self, briefing, spread=None):
        self.offset = 0.01 * (briefing.robot + briefing.seed + briefing.pose[0])
        self.spread, self.last = spread, None

    def predict(self, step, reading):
        last, self.last = self.last, reading
        if last is None:
            return None
        pace = reading - last if reading[0] > last[0] else (reading - last) * self.offset
        return list(reading + pace), reading + pace * 10, self.spread, self.spread


class Moody(Plain):
    def predict(self, step, reading):
        return None if reading[0] % 1 < 0.2 else (reading, reading)


class Vectorised:
    stackable = True

    def __init__(self, briefing):
        pass

    def predict(self, step, reading):
        return reading, reading * 1.01


def fault(kind, at=0.5, until=2.0, **keys):
    return {"kind": kind, "at": at, "until": until, **keys}


ABSENCES = [
    fault("crash", robots=[1, 4]),
    fault("pause", 1.0, 3.0, robots=[2, 4]),
    fault("crash", 1.5, 1.8, robots=[2]),
    {"kind": "join-late", "at": 0.7, "robots": [0]},
    fault("pause", 3.2, 3.4, robots=[0, 1, 2, 3, 4, 5]),
]
MANGLING = [
    fault("delay", until=3.5, delay=0.2, jitter=0.4),
    fault("reorder"),
    fault("duplicate"),
    fault("corrupt"),
    fault("slow", 2.0, 3.0, robots=[3]),
]
TRUTH = [
    fault("truth-outage", robots=[0]),
    fault("truth-delay", robots=[2, 3]),
    fault("truth-noise", robots=[1]),
    fault("liar", robots=[5]),
    fault("sensor-stuck", robots=[3]),
]
STAR = {"swarm.robots": 400, "swarm.topology": "edges", "steps": 12}
STAR["swarm.edges"] = [[7, robot] for robot in range(8, 100)] + [[0, 399], [8, 9]]
CASES = {
    "absences": {"faults": ABSENCES},
    "mangling": {"faults": MANGLING + ABSENCES[:2]},
    "truth": {"faults": TRUTH, "truth.source": "own", "truth.noise": 1.0},
    "bandwidth": {"faults": [fault("bandwidth", bytes_per_second=300), ABSENCES[0]]},
    "distance": {"faults": [fault("distance-loss", range=10), fault("burst")]},
    "radio": {"swarm.topology": "radio", "swarm.radio_range": 11, "faults": MANGLING + ABSENCES},
    "random": {"swarm.topology": "random", "swarm.robots": 9, "faults": MANGLING + ABSENCES},
    "alone": {"swarm.robots": 1},
    "mixed": {"predictors.model": ["drift", "constant-turn", "constant-velocity"]},
}


def job_of(keys):
    return load_job(None, None, {"steps": 40} | keys)


def recorded(job, folder, record):
    folder.mkdir()
    writer = RunWriter(job, folder, "batch")
    record(job, writer)
    return writer.close()


def one_by_one(job, folder):
    return recorded(job, folder, lambda job, writer: OneByOne(job, writer).run(lambda step: None))


def assert_scored_alike(job, reference):
    assert can_stack(job)
    [[_, found, _]] = score_stacked([job], [7, job.scenario.seed, 3])
    for name, value in found.figures.items():
        expected = np.array(reference.outcome.figures[name], float)
        np.testing.assert_allclose(np.array(value, float), expected, rtol=1e-12, err_msg=name)
    for name, curve in found.curves.items():
        np.testing.assert_allclose(curve, reference.outcome.curves[name], rtol=1e-12, atol=1e-14)
    return found


def assert_recorded_alike(job, reference, folder):
    run = recorded(job, folder, lambda job, writer: record_stacked(job, writer, lambda step: None))
    assert run["messages"] == reference["messages"]
    found = run.telemetry_columns()
    for name, column in reference.telemetry_columns().items():
        np.testing.assert_equal(found[name], column, err_msg=name)


@pytest.mark.parametrize("method", ["dome", Patient])
@pytest.mark.parametrize("case", CASES)
def test_stacks_give_the_bits_of_single_robots(case, method, tmp_path):
    job = job_of(CASES[case] | {"fusion.method": method})
    reference = one_by_one(job, tmp_path / "reference")
    among_others = assert_scored_alike(job, reference)
    assert_recorded_alike(job, reference, tmp_path / "stacked")
    assert score_stacked([job], [1])[0][0].figures == among_others.figures


@pytest.mark.parametrize("method", RULES)
def test_every_rule_stacks_under_faults(method, tmp_path):
    job = job_of({"faults": ABSENCES + MANGLING + TRUTH, "fusion.method": method})
    assert_scored_alike(job, one_by_one(job, tmp_path / "reference"))


@pytest.mark.parametrize("method", RULES)
def test_a_large_radio_swarm_changes_its_slots(method, tmp_path):
    keys = {
        "swarm.topology": "radio",
        "swarm.robots": 66,
        "swarm.spacing": 2,
        "steps": 8,
        "horizon": 2,
    }
    job = job_of(keys | {"swarm.radio_range": 4, "fusion.method": method, "faults": ABSENCES[:1]})
    if can_stack(job):
        assert_scored_alike(job, one_by_one(job, tmp_path / "reference"))
    else:
        assert method in ("dome-plus", "freshest"), "only those that keep older shares need slots"


def test_a_hub_does_not_make_all_robots_pay_for_its_slots(tmp_path):
    job = job_of(STAR)
    assert len(Stack([job], [1, 2, 3]).links.wiring.real) < 2000
    reference = one_by_one(job, tmp_path / "reference")
    assert_scored_alike(job, reference)
    assert_recorded_alike(job, reference, tmp_path / "stacked")


@pytest.mark.parametrize(
    "keys",
    [
        {"predictors.model": [Plain, "constant-turn", Vectorised], "faults": ABSENCES},
        {"predictors.model": Plain, "predictors.options.spread": 2.0, "fusion.method": "kcf"},
        {"predictors.model": Plain, "predictors.options.spread": [[2, 1], [1, 3]]}
        | {"fusion.method": "cicf"},
    ],
)
def test_users_predictors_stack(keys, tmp_path):
    job = job_of(keys)
    assert_scored_alike(job, one_by_one(job, tmp_path / "reference"))


def test_a_predictor_that_answers_only_some_lanes_stacks(tmp_path):
    job = job_of({"predictors.model": Moody})
    assert_scored_alike(job, one_by_one(job, tmp_path / "reference"))


def test_a_hanging_predictor_is_named():
    class Hangs(Plain):
        def predict(self, step, reading):
            while True:
                pass

    job = job_of({"predictors.model": Hangs, "timeouts.step": 0.2})
    with pytest.raises(RunFailed, match=r"timeouts\.step"):
        run_seeds([job], [1, 2])


@pytest.mark.parametrize("promise", [{"stackable": True}, {}])
def test_a_subclass_from_a_script_stacks_on_a_worker_if_it_says_so(promise):
    job = job_of({"fusion.method": type("Mine", (RULES["dome"],), promise)})
    worker = "import pickle, sys; from dome_orchestrator.engines.stacked.stack import can_stack\n"
    worker += "print(can_stack(pickle.load(sys.stdin.buffer).jobs[0]))"
    packed = pack(SimpleNamespace(jobs=[job]), [])
    said = subprocess.check_output([sys.executable, "-c", worker], input=packed)
    assert said.split() == [b"True" if promise else b"False"]
