"""Saved models: predictions, plans, and files that are not what they should be."""

import json
from pathlib import Path

import numpy as np
import pytest

import dome
from analysis.planted import SEARCH, dataset, noise, search_grid, search_ospa
from dome_orchestrator.analysis.model import Model
from dome_orchestrator.analysis.pipeline import Options, analyze
from dome_orchestrator.analysis.planning import Goal
from dome_orchestrator.analysis.verification import verify

TIMES = np.arange(0, 300, 10.0)
KEPT = Path(__file__).parent / "data" / "model-format-1.json"


def team(robots, targets=40, radius=5.0):
    return dict(zip(SEARCH, [robots, targets, radius, robots / 1e4, targets / 1e4], strict=True))


def truth(robots, time, targets=40, radius=5.0):
    inputs = {name: np.atleast_1d(value) for name, value in team(robots, targets, radius).items()}
    return search_ospa(inputs, np.atleast_1d(time))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Of a planted law, with the densities made from the counts as in a sweep."""
    x = search_grid(step=15)
    values = np.clip(search_ospa(x, TIMES) + noise((len(x["robots"]), len(TIMES)), 0.15), 0, 10)
    data = dataset(SEARCH, x, values, TIMES, low=0, high=10)
    predictor = analyze(data, Options(extrapolate="robots"))
    folder = tmp_path_factory.mktemp("model")
    Model(predictors=[predictor]).save(folder / "table.json")
    densities = [
        variable.model_copy(update={"powers": {count: 1}, "factor": 1e-4})
        for variable, count in zip(predictor.variables[3:], ("robots", "targets"), strict=True)
    ]
    ranges = {name: predictor.ranges[name] for name in ("robots", "targets", "radius")}
    predictor = predictor.model_copy(
        update={"variables": predictor.variables[:3] + densities, "ranges": ranges}
    )
    Model(predictors=[predictor], team="robots", defaults={"radius": 5.0}).save(
        folder / "model.json"
    )
    return folder


def test_intervals_cover_new_measurements_of_new_teams(model):
    random, covered = np.random.default_rng(4), []
    for _ in range(40):
        robots, targets, radius = *random.integers(12, 98, 2), random.uniform(3, 7)
        settings = {"robots": robots, "targets": targets, "radius": radius}
        found = dome.predict(model, settings, at=TIMES)["predictions"]["y"]
        measured = truth(robots, TIMES, targets, radius)[0] + random.normal(0, 0.15, len(TIMES))
        covered.append((found["low"] <= measured) & (measured.clip(0, 10) <= found["high"]))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.05)


def test_far_from_the_data_a_prediction_says_so_widens_and_stays_in_range(model):
    near = dome.predict(model, {"robots": 50, "targets": 40}, at=60)
    assert near["assumed"] == {"radius": 5.0}
    assert not near["extrapolated"]
    for robots, targets in [(1, 1e5), (1e6, 1), (300, 300), (1e-9, 1e9)]:
        far = dome.predict(model, {"robots": robots, "targets": targets}, at=[0, 60, 1e9])
        found = far["predictions"]["y"]
        assert all(
            0 <= a <= b <= c <= 10
            for a, b, c in zip(found["low"], found["value"], found["high"], strict=True)
        )
        assert far["extrapolated"]
        assert [reason.split()[0] for reason in far["outside"]] == ["robots", "targets", "time"]
    widths = [
        np.subtract(found["high"], found["value"])[0]
        for robots in (100, 200)
        for found in [
            dome.predict(model, {"robots": robots, "targets": 90}, at=60)["predictions"]["y"]
        ]
    ]
    assert widths[1] > 2 * widths[0]


def test_a_question_that_hangs_on_an_undetermined_exponent_is_refused(model):
    assert dome.predict(model / "table.json", team(30))["predictions"]["y"]["value"][0] > 9.5
    with pytest.raises(dome.BadInput, match=r"held .* constant.*arbitrary"):
        dome.predict(model / "table.json", team(30) | {"target_density": 0.1})


@pytest.mark.parametrize(("limit", "within", "targets"), [(2, 120, 40), (4, 30, 75), (3, 250, 60)])
def test_a_plan_is_the_planted_laws_fewest_robots(model, limit, within, targets):
    teams = np.arange(1.0, 101)
    fewest = teams[np.argmax(truth(teams, within, targets)[:, 0] < limit)]
    answer = dome.plan(model, f"y < {limit}", {"targets": targets}, within=within)
    assert answer["robots"] == pytest.approx(fewest, rel=0.05)
    assert answer["predicted"]["value"] < limit
    assert answer["safe_robots"] > answer["robots"]


def test_a_plan_says_when_no_team_will_do(model):
    answer = dome.plan(model, "y<0.2", {"targets": 90}, within=20)
    assert answer["robots"] is None
    assert answer["predicted"]["robots"] == answer["most"] == 100
    assert answer["notes"] == []
    near = dome.plan(model, f"y<{answer['predicted']['value'] - 0.01}", {"targets": 90}, within=20)
    assert near["robots"] is None
    assert "may yet meet it" in near["notes"][0]


@pytest.mark.parametrize(
    ("planned", "needed"), [(40, 40), (40, 43), (40, 70), (60, 7), (40, 500), (3, 1)]
)
def test_verifying_finds_the_true_team_from_either_side(planned, needed):
    answer = {"robots": planned, "predicted": {"robots": planned}, "most": 100}
    found = verify(answer, Goal.parse("y<1"), lambda robots: np.full(3, (needed - 0.5) / robots))
    assert found["fewest"] == (needed if needed <= 100 else None)
    assert found["agrees"] == (abs(planned - needed) <= 0.1 * needed)
    assert found["met"] == (planned >= needed)


@pytest.mark.parametrize(
    ("goal", "settings", "options", "message"),
    [
        ("y is small", {"targets": 40}, {}, "not a goal"),
        ("z<2", {"targets": 40}, {}, "predicts y, and not z"),
        ("y<2", {}, {}, "Give a value for targets"),
        ("y<2", {"targest": 40}, {}, "Did you mean targets"),
        ("y<2", {"targets": 0}, {}, "targets must be positive"),
        ("y<2", {"targets": float("nan")}, {}, "finite"),
        ("y<2", ["targets=many"], {}, "must be a number"),
        ("y<2", {"targets": 40, "robots": 5}, {}, "what the plan finds"),
        ("y<2", {"targets": 40}, {"within": -1}, "at least 0"),
        ("y<2", {"targets": 40}, {"most": 10**9}, "--most"),
        ("y<2", {"targets": 40}, {"verify": True}, "of a table"),
    ],
)
def test_a_bad_question_names_its_cause(model, goal, settings, options, message):
    with pytest.raises(dome.BadInput, match=message):
        dome.plan(model, goal, settings, **options)


def test_a_model_in_format_1_gives_the_answers_that_it_gave_when_saved():
    found = dome.predict(KEPT, {"robots": 35, "targets": 40}, at=120)["predictions"]["ospa"]
    assert [*found["low"], *found["value"], *found["high"]] == pytest.approx(
        [1.4439, 1.9567, 2.4694], abs=1e-3
    )
    assert dome.plan(KEPT, "ospa<2", {"targets": 40}, within=120)["robots"] == 35


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(format=2), "has format 2"),
        (lambda saved: saved.clear(), "lacks"),
        (lambda saved: saved["predictors"][0]["law"]["coefficients"].pop(), "do not match"),
        (lambda saved: saved["predictors"][0]["band"].update(widths=[None]), "band.widths"),
        (lambda saved: saved["predictors"][0]["variables"].pop(), "do not match"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, damage, message):
    saved = json.loads(KEPT.read_text("utf-8"))
    damage(saved)
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(dome.BadInput, match=message):
        dome.predict(tmp_path, {"robots": 35})


def test_the_report_has_the_collapse_and_keeps_names_as_text(tmp_path):
    (tmp_path / "model.json").write_text(
        KEPT.read_text("utf-8").replace('"ospa"', '"<b>ospa"'), "utf-8"
    )
    page = Path(dome.report(tmp_path)).read_text("utf-8")
    assert "&lt;b&gt;ospa" in page
    assert "<b>ospa" not in page
    assert list(tmp_path.glob("figures/*collapse.svg"))
