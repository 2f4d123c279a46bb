"""A plan agrees with the data, and does not rest on rounding."""

import numpy as np
import pytest

import dome
from analysis.planted import dataset
from dome_orchestrator.analysis import measured
from dome_orchestrator.analysis.measured import Measured
from dome_orchestrator.tracking import rounding

TEAMS, DROPS = [3, 4, 6, 8, 12], [0.0, 0.4, 0.8]


def swept(folder, teams, keys=None, scenario="default"):
    """A model, and the median error by team and drop."""
    fixed = {"steps": 80, "fusion.method": "dome", "swarm.topology": "ring"} | (keys or {})
    grid = {"swarm.robots": teams, "network.drop": DROPS}
    study = {"scenario": scenario, "seeds": 3, "curve_every": 0, "set": fixed, "grid": grid}
    sweep = dome.sweep(study, out=folder / "sweep", workers=1)
    errors = {}
    for row in sweep.results.to_pylist():
        errors.setdefault((row["swarm.robots"], row["network.drop"]), []).append(row["mean_error"])
    model = dome.analyze(sweep, response="mean_error", out=folder / "model")["model"]
    return model, {point: float(np.median(values)) for point, values in errors.items()}


@pytest.fixture(scope="module")
def tracking(tmp_path_factory):
    return swept(tmp_path_factory.mktemp("plans"), TEAMS)


@pytest.mark.parametrize("drop", DROPS)
def test_a_plan_neither_misses_a_measured_team_nor_picks_one_that_failed(tracking, drop):
    model, medians = tracking
    for team in TEAMS:
        limit = medians[team, drop]
        planned = dome.plan(model, f"mean_error<={limit}", {"drop": drop})["robots"]
        assert planned <= team
        assert medians.get((planned, drop), limit) <= limit
    best = min(medians[team, drop] for team in TEAMS)
    assert dome.plan(model, f"mean_error<{best}", {"drop": drop})["robots"] is None


def test_a_tracking_plan_and_its_check_stay_at_the_smallest_measured_team(tracking):
    answer = dome.plan(tracking[0], "mean_error<100", {"drop": 0.4}, verify=True, trials=2)
    assert answer["robots"] == answer["safe_robots"] == answer["verified"]["fewest"] == 3
    assert answer["verified"]["agrees"]
    assert "rounds down to 1 of these 3" in answer["notes"][-1]


@pytest.mark.parametrize(
    ("scenario", "keys", "fewest"),
    [
        ("default", {}, 2),
        ("default", {"sensors.biased": 0.2}, 5),
        ("default", {"sensors.biased": 0.0}, 1),
        ("paper", {"sensors.biased": 0.2}, 2),
    ],
)
def test_a_team_whose_share_of_faults_rounds_to_none_is_no_answer(tmp_path, scenario, keys, fewest):
    model, _ = swept(tmp_path, [1, 2, 4, 6], keys, scenario)
    answer = dome.plan(model, "mean_error<100", {"drop": 0.4})
    assert answer["robots"] == fewest
    assert any("round to no robot" in note for note in answer["notes"]) == (fewest > 1)
    if fewest > 1:
        with pytest.raises(dome.BadInput, match="round to no robot"):
            dome.plan(model, "mean_error<100", {"drop": 0.4}, most=fewest - 1)


@pytest.mark.parametrize("share", [0.1, 0.3, 1 / 3, 0.5])
def test_the_smallest_team_is_the_first_in_which_the_broker_biases_a_sensor(share):
    team, _ = rounding.smallest_team({"sensors.biased": share})
    for robots in (team - 1, team):
        keys = {"steps": 60, "swarm.robots": robots, "sensors.bias_off": 0.001}
        found = dome.compare(set=keys, vary={"sensors.biased": [0, share]}, runs=1)
        unbiased, biased = found.values("mean_error").values()
        assert (biased != unbiased) == (robots == team)


def test_measurements_bound_only_what_they_surround(monkeypatch):
    robots, load = (grid.ravel() for grid in np.meshgrid([2.0, 4, 8, 16], [1.0, 2, 3, 4]))
    times = np.arange(5.0)
    values = (100 * load + robots)[:, None] + times / 10
    units = {"robots": "1", "load": "1"}
    data = dataset(units, {"robots": robots[:-1], "load": load[:-1]}, values[:-1], times)

    def bounds(load, time, team):
        found = Measured.of(data).bounds({"load": load}, time, "robots", np.array([team]))
        return [end.item() for end in found]

    assert bounds(2, 3, 4) == [204.3, 204.3]
    assert bounds(2.5, 3.5, 5) == [204.3, 308.4]
    for outside in [(2, 3, 1), (2, 3, 17), (5, 3, 4), (2, 9, 4), (3.5, 3, 12)]:
        assert bounds(*outside) == [-np.inf, np.inf]
    monkeypatch.setattr(measured, "MOST_KEPT", 45)
    assert bounds(2, 3, 4) == [204.2, 204.4]
