"""Planted laws are recovered, and nothing is found where nothing was planted."""

import numpy as np
import pytest
from scipy.optimize import curve_fit, least_squares

from analysis.planted import FLOW, SEARCH, dataset, draw, noise, search_grid, search_ospa
from dome_orchestrator.analysis import curves, selection
from dome_orchestrator.analysis.pipeline import Options, _Learned, analyze, split_by_size
from dome_orchestrator.analysis.validation import log_regression, noise_floor

REYNOLDS = {"rho": 1, "v": 1, "d": 1, "mu": -1, "g": 0, "c": 0}
TIMES = np.arange(0, 300, 10.0)


def reynolds(x):
    return x["rho"] * x["v"] * x["d"] / x["mu"]


def findings_of(data):
    return analyze(data, Options()).findings


def test_a_drag_law_over_many_decades_gives_its_group_and_its_scale():
    x = draw(FLOW, 150, decades=3)
    drag = 24 / reynolds(x) + 6 / (1 + reynolds(x) ** 0.5) + 0.4
    force = drag * x["rho"] * x["v"] ** 2 * x["d"] ** 2 * np.exp(noise(150, 0.03))
    found = findings_of(dataset(FLOW, x, force, unit="N", low=0, scaled=True))
    (group,) = found["groups"]
    assert group["exponents"] == pytest.approx(REYNOLDS, abs=0.03)
    assert group["fractions"] == {name: str(power) for name, power in REYNOLDS.items()}
    viscous = {"rho": 0, "v": 1, "d": 1, "mu": 1, "g": 0, "c": 0}
    assert found["scales"]["size"]["exponents"] == pytest.approx(viscous, abs=0.03)
    assert (
        found["interpolation"]["factor"] < 1.06 < found["interpolation"]["log_regression"]["factor"]
    )


def test_a_law_with_no_linear_trend_is_found_and_its_intervals_hold_the_truth():
    x = draw(FLOW, 200)
    bump = np.exp(-(np.log(reynolds(x)) ** 2)) + noise(200, 0.03)
    (group,) = findings_of(dataset(FLOW, x, bump))["groups"]
    for name, (low, high) in group["intervals"].items():
        assert low - 0.01 <= REYNOLDS[name] <= high + 0.01
        assert high - low < 0.1


def test_two_groups_are_reported_as_their_span():
    x = draw(FLOW, 200)
    froude = x["v"] / np.sqrt(x["g"] * x["d"])
    values = (np.tanh(np.log(reynolds(x))) + 1.5) / (1 + froude**2) + noise(200, 0.01)
    found = findings_of(dataset(FLOW, x, values))
    first, second = (np.array(list(group["exponents"].values())) for group in found["groups"])
    assert second == pytest.approx([0, 1, -0.5, 0, -0.5, 0], abs=0.05)
    assert first + second == pytest.approx(list(REYNOLDS.values()), abs=0.05)
    assert any("span" in note for note in found["notes"])


def test_noise_yields_no_exponent():
    found = findings_of(dataset(FLOW, draw(FLOW, 80), noise(80, 1)))
    assert not found["explained"]
    assert found["unidentifiable"] == list(FLOW)
    assert all(set(group["exponents"].values()) == {None} for group in found["groups"])


def test_a_pendulum_needs_no_group():
    names = {"length": "m", "g": "m/s^2", "mass": "kg"}
    x = draw(names, 20)
    period = 2 * np.pi * np.sqrt(x["length"] / x["g"]) * np.exp(noise(20, 0.01))
    found = findings_of(dataset(names, x, period, unit="s", low=0, scaled=True))
    assert found["groups"] == []
    assert found["scales"]["size"]["exponents"] == {"length": 0.5, "g": -0.5, "mass": 0}


def test_curves_whose_size_and_pace_have_units():
    x, times = draw(FLOW, 80), np.linspace(0, 10, 30)
    rate = x["v"] / x["d"] / (1 + reynolds(x) ** 0.5)
    speed = x["v"][:, None] * -np.expm1(-rate[:, None] * times) * np.exp(noise((80, 30), 0.01))
    found = findings_of(dataset(FLOW, x, speed, times, unit="m/s", low=0, scaled=True))
    assert found["groups"][0]["exponents"] == pytest.approx(REYNOLDS, abs=0.1)
    assert found["scales"]["size"]["formula"] == "v"
    assert found["scales"]["pace"]["fractions"]["d"] == "-1"


@pytest.fixture(scope="module")
def search():
    x = search_grid(trials=4, step=18)
    values = search_ospa(x, TIMES)
    return dataset(
        SEARCH, x, np.clip(values + noise(values.shape, 0.2), 0, 10), TIMES, low=0, high=10
    )


@pytest.fixture(scope="module")
def found(search):
    return findings_of(search)


def test_a_search_takes_two_groups_and_pure_counts_and_halves_the_papers_error(found):
    assert found["pure_counts"]
    assert [g["exponents"]["radius"] for g in found["groups"]] == pytest.approx([2, 2], abs=0.1)
    assert found["noise_floor"] < found["test_mse"] < 0.5 * found["paper"]["test_mse"]
    assert found["interval"]["coverage"] == pytest.approx(0.9, abs=0.06)
    assert found["extrapolation"]["mse"] < found["extrapolation"]["log_regression"]["mse"]


def test_equation_9b_is_reported_as_sums_only(found):
    assert found["unidentifiable"] == ["robots", "targets", "robot_density", "target_density"]
    assert found["groups"][0]["exponents"]["robots"] is None
    assert found["groups"][0]["sums"] == {
        "robots + robot_density": 1,
        "targets + target_density": 0,
    }
    gamma = found["paper"]["gamma"]
    assert set(gamma["exponents"].values()) == {None}
    assert list(gamma["sums"]) == ["gamma1 + gamma3", "gamma2 + gamma3"]


@pytest.mark.parametrize("curve", ["exponential", "sigmoid"])
def test_the_papers_model_recovers_gamma_when_the_areas_differ(curve):
    x = draw(SEARCH, 60, decades=0.8)
    planted = {"robots": 1, "targets": -0.8, "radius": -0.4, "robot_density": -0.5}
    planted["target_density"] = 0.3
    group = np.prod([x[name] ** (-0.5 * power) for name, power in planted.items()], axis=0)[:, None]
    end, rate = 1 + group + 0.2 * group**2, 0.05 - 0.01 * group
    if curve == "sigmoid":
        values = 2 * (10 - end) / (1 + np.exp(rate * TIMES)) + end
    else:
        values = (10 - end) * np.exp(-rate * TIMES) + end
    data = dataset(SEARCH, x, values, TIMES)
    problem, fit = selection.fit_paper(data, curve)
    law = problem.law(fit)
    assert law.groups[0] / law.groups[0, 0] == pytest.approx(list(planted.values()), abs=0.01)
    assert np.abs(law.at(data) - data.values).max() < 0.03


def test_the_condensed_fit_is_a_minimum_of_the_full_sum_of_squares(search):
    data = search.at_most(40)
    problem, fit = selection.fit_paper(data, "exponential")
    law = problem.law(fit)
    group = np.exp(law.bend * (data.logs - law.centre) @ law.groups[0])
    powers = np.vander(group - group.mean(), 5)

    def errors(beta):
        start, end, rate = (powers @ beta.reshape(5, 3))[data.owners].T
        return (start - end) * np.exp(-rate * data.times) + end - data.values

    ours = np.linalg.lstsq(powers, law.parameters(data.logs).T, rcond=None)[0].ravel()
    best = least_squares(errors, ours, x_scale="jac")
    assert (errors(ours) ** 2).sum() < 1.01 * 2 * best.cost


def test_single_curve_fits_match_scipys(search):
    data = search.at_most(12)
    ours = curves.in_paper_symbols("sigmoid", curves.fit_each("sigmoid", data))

    def sigmoid(t, height, k, d):
        return height / (1 + np.exp(-k * t)) + d

    for index, values in enumerate(data.values.reshape(12, -1)):
        theirs = curve_fit(sigmoid, TIMES, values, [10, -0.03, 2])[0]
        mine = [ours[symbol][index] for symbol in "Lkd"]
        assert sigmoid(TIMES, *mine) == pytest.approx(sigmoid(TIMES, *theirs), abs=0.02)
        assert mine[1] < 0


def test_no_configuration_is_on_both_sides_of_a_split(search):
    def configurations(data):
        return set(map(tuple, data.logs))

    assert len(search) == 6 * 6 * 5
    for train, test in (search.split(3), split_by_size(search, "robots")):
        assert not configurations(train) & configurations(test)
        assert len(train) + len(test) == len(search)
    assert train.inputs["robots"].max() < test.inputs["robots"].min()


def test_the_noise_floor_is_the_variance_of_the_median():
    x = {name: np.repeat(column, 10) for name, column in draw(FLOW, 3000).items()}
    data = dataset(FLOW, x, noise(30000, 2))
    assert noise_floor(data) == pytest.approx(data.values.var(), rel=0.12)


def test_the_baseline_is_exact_on_a_power_law():
    x = draw(FLOW, 40)
    train, test = dataset(FLOW, x, 3 * x["v"] ** 2 / x["c"]).split(0)
    assert log_regression(train, test) == pytest.approx(test.values)


def shared_luck(seeds, world):
    """The law's half-width over its value, and its coverage, where a seed scales every run."""
    random = np.random.default_rng(world)
    robots = np.repeat(np.arange(2.0, 17), seeds)
    values = robots**-0.5 * np.tile(np.exp(random.normal(0, 0.2, seeds)), 15)
    values *= np.exp(random.normal(0, 0.01, len(values)))
    data = dataset({"robots": ""}, {"robots": robots}, values)
    learned = _Learned.of(data, Options(groups=1, shared_seeds=True))
    found = learned.law.at(data)
    half = learned.band.half_widths(found, learned.law.error_unit(data.logs))
    return np.mean(half / found), np.mean(np.abs(found - data.inputs["robots"] ** -0.5) <= half)


def test_intervals_cover_new_seeds_when_few_are_shared():
    assert 0.8 <= np.mean([shared_luck(3, world)[1] for world in range(40)]) < 0.99


def test_intervals_from_many_seeds_are_the_normal_ones_of_a_median():
    width = np.mean([shared_luck(200, world)[0] for world in range(8)])
    assert width == pytest.approx(1.645 * 0.2 * (np.pi / 2 / 200) ** 0.5, rel=0.2)
