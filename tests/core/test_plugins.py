import math
import sys
import threading

import numpy as np
import pytest

from dome_agents.robot import Robot
from dome_bus.errors import BadInput, RunFailed
from support import ROOT, assert_same_telemetry, briefing, run, telemetry

EXAMPLES = {
    "predictors__model": "examples.my_predictor:AlphaBeta",
    "fusion__method": "examples.my_rule:Median",
    "control__body": "examples.my_body:Hovercraft",
}


def test_the_examples_are_short_and_work_on_both_engines(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    runs = [run(tmp_path, engine=e, steps=80, **EXAMPLES) for e in ("batch", "processes")]
    assert_same_telemetry(*runs)
    assert runs[0]["passed"]
    assert runs[0]["mean_error"] < runs[0]["onboard_error"]
    for name in EXAMPLES.values():
        path = ROOT / (name.partition(":")[0].replace(".", "/") + ".py")
        assert len(path.read_text().splitlines()) < 30


class Constant:
    def __init__(self, briefing, x=1.0, covariance=None):
        self.answer = (x, 0), np.array([x, 0]), covariance, covariance

    def predict(self, step, reading):
        return self.answer


def test_predictors_and_options_are_set_for_each_robot(tmp_path):
    overrides = [
        {"robots": [1], "options": {"x": 3, "covariance": [[2, 1], [1, 2]]}},
        {"robots": [2], "model": "constant-turn", "options": {"agility": 2}},
    ]
    predictors = {"model": Constant, "options": {"x": 2}, "overrides": overrides}
    finished = run(tmp_path, steps=20, swarm__robots=3, predictors=predictors, fusion__method="kcf")
    seen = telemetry(finished).groupby("robot")["onboard_ahead_x"].unique()
    assert (list(seen[0]), list(seen[1]), len(seen[2])) == ([2], [3], 20)


def test_an_agent_loads_no_code_that_a_message_names(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Code: pass")
    monkeypatch.syspath_prepend(tmp_path)
    told = briefing()
    object.__setattr__(told, "predictor", "planted:Code")
    with pytest.raises(RunFailed, match=r"planted:Code.*--plugin"):
        Robot.simulated(told, {})
    assert "planted" not in sys.modules


class Breaks:
    def __init__(self, briefing, how):
        self.how = how

    def predict(self, step, reading):
        if step < 10:
            return reading, reading
        if self.how == "hangs":
            threading.Event().wait()
        return {"nan": (reading, (math.nan, 0)), "short": (reading, (1,))}[self.how]


@pytest.mark.parametrize(
    ("how", "said", "engine"),
    [
        ("raises", "KeyError", "batch"),
        ("raises", "KeyError", "processes"),
        ("nan", "NaN", "processes"),
        ("short", "1 coordinates", "batch"),
        ("hangs", "timeouts.step", "batch"),
        ("hangs", "timeouts.step", "processes"),
    ],
)
def test_a_broken_plugin_takes_down_only_its_robot(tmp_path, how, said, engine):
    broken = [{"robots": [1], "model": Breaks, "options": {"how": how}}]
    finished = run(
        tmp_path,
        engine=engine,
        steps=40,
        swarm__robots=3,
        predictors__overrides=broken,
        timeouts__step=2.0 if how == "hangs" else 60.0,
    )
    [failure] = finished["failures"]
    assert all(word in failure for word in ("robot 1", "Breaks", said))
    rows = telemetry(finished)["robot"].value_counts()
    assert (rows[0], rows[2]) == (40, 40)
    assert finished["availability"] <= 90 / 120
    # Its missing predictions each cost a whole loss.
    assert finished["loss"] > 20 / 3


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"predictors__model": "nowhere:Thing"}, "cannot load nowhere:Thing"),
        ({"predictors__model": "math:pi"}, "not a class"),
        ({"fusion__method": Constant}, "has no Share"),
        ({"predictors__model": Constant, "predictors__options": {"y": 1}}, "'y'"),
        ({"predictors__options": {"agility": -1}}, "agility"),
    ],
)
def test_a_wrong_plugin_is_refused_before_the_start(tmp_path, options, said):
    with pytest.raises(BadInput, match=said):
        run(tmp_path, **options)
    assert not any(tmp_path.iterdir())
