"""Late news, exact arcs, the forecast's closed form, and the unrolled code."""

from typing import NamedTuple

import numpy as np
import pytest

from dome_agents.filtering.arrays import anywhere, dot, solved, total
from dome_agents.filtering.imm import Imm
from dome_agents.filtering.unrolling import unrolled
from dome_agents.filtering.window import Window
from dome_agents.fusion.plus import regression
from dome_agents.fusion.plus.radius import Radius


def evidence_of(position, variance):
    lanes = position.shape[-1]
    identity = np.tile(np.eye(len(position))[:, :, None], lanes)
    return np.concatenate([identity, position[:, None]], axis=1) / variance


def arc(steps, width=2):
    angle = 0.04 * np.arange(steps)
    return np.column_stack([25 * np.cos(angle), 25 * np.sin(angle), 5 * angle])[:, :width, None]


def filtered(path, delays, steps):
    """``delays`` has the axes (step, lane): how late each sighting comes."""
    lanes = delays.shape[1]
    window = Window(Imm(2, 0.1, 10.0), 30, lanes)
    for step in range(steps):
        window.open(step)
        if step == 0:
            motion = np.tile([[25.0], [0], [0], [0], [1]], lanes)
            window.restart(np.arange(lanes), np.zeros(lanes, int), motion, np.ones(lanes))
        for made_at in range(min(step + 1, len(delays))):
            comes = (made_at + delays[made_at] == step)[None]
            evidence = evidence_of(np.tile(path[made_at], lanes), 0.25) * comes
            window.add(np.full((1, lanes), made_at), evidence[None], comes)
        window.settle()
    return window.belief


def test_late_news_in_any_order_gives_what_punctual_news_does():
    rng = np.random.default_rng(0)
    path = arc(60) + rng.normal(size=(60, 2, 1)) * 0.5
    delays = np.column_stack([np.zeros(60, int), *(rng.integers(0, n, 60) for n in (2, 8, 31))])
    for one in filtered(path, delays, 91):
        assert np.array_equal(one, np.broadcast_to(one[..., :1], one.shape))
    early = filtered(path, delays, 60).mean
    assert not np.array_equal(early[..., 0], early[..., 3]), "some news was still on its way"


@pytest.mark.parametrize("width", [2, 3])
@pytest.mark.parametrize("horizon", [1, 10, 50])
def test_an_exact_arc_is_foreseen(width, horizon):
    imm, path = Imm(width, 0.1, 10.0), arc(40 + horizon, width)
    belief = imm.start(np.concatenate([path[0], path[0] * 0]))
    for position in path[1:40]:
        belief = imm.update(imm.predict(belief), evidence_of(position, 1e-8))
    outlook = imm.outlook(belief, horizon)
    assert np.linalg.norm(outlook.ahead - path[-1]) < 0.002 * horizon**1.5
    assert outlook.variance < 1e-7 < outlook.ahead_variance


class Pair(NamedTuple):
    numbers: np.ndarray
    mask: np.ndarray


def mixed(factor, pair, matrix):
    scaled = np.where(pair.mask & ~(pair.numbers < 0), np.sqrt(np.abs(pair.numbers)), -factor)
    rows = matrix * np.exp(np.minimum(scaled, 0.0))[:, None] + 0.0 * matrix
    rows[0, :2] += np.log(np.maximum.reduce(np.square(scaled)) + 1.0) / 3
    return Pair(total(rows), dot(rows, rows) >= 2), (anywhere(scaled == -factor), rows)


def test_unrolled_code_gives_each_lane_its_very_bits():
    rng = np.random.default_rng(3)
    pair, matrix = Pair(*rng.normal(size=(2, 9, 50))), rng.normal(size=(9, 3, 50))
    pair = pair._replace(mask=pair.mask > -1)
    whole, (flag, rows) = mixed(0.3, pair, matrix)
    for lane in (slice(n, n + 1) for n in range(50)):
        own = Pair(*(one[:, lane] for one in pair)), matrix[..., lane]
        part, more = unrolled(mixed)(0.3, *own)
        assert type(part) is Pair
        for found, expected in zip((*part, *more), (*whole, flag, rows), strict=True):
            assert found.dtype == expected.dtype
            assert np.array_equal(found, expected[..., lane])


def test_elimination_agrees_with_lapack():
    rng = np.random.default_rng(4)
    root, right = rng.normal(size=(6, 6)), rng.normal(size=(6, 2))
    found = solved(np.column_stack([root @ root.T, right])[..., None])[..., 0]
    assert found == pytest.approx(np.linalg.solve(root @ root.T, right))


def test_the_regression_finds_its_coefficients_through_wild_outcomes():
    rng, real = np.random.default_rng(5), np.array([[2.0], [-1.0], [0.5]])
    sums, coefficients, one = np.zeros((3, 4, 1)), np.zeros((3, 1)), np.ones(1)
    for step in range(600):
        features = rng.normal(size=(3, 2, 1))
        outcome = regression.predict(features, real) + 50 * (step % 5 == 0) * features[0]
        error = np.linalg.norm(outcome - regression.predict(features, coefficients), axis=0)
        sums = regression.learn(sums, features, outcome, error, one, one > 0, 0.005)
        (coefficients,) = regression.solve(0.1, sums)
    assert coefficients == pytest.approx(real, abs=0.03)


@pytest.mark.parametrize("stated", [0.05, 1.0, 20.0])
def test_the_radius_settles_at_the_ninth_decile_of_heavy_tailed_errors(stated):
    errors = np.abs(np.random.default_rng(6).standard_t(2, size=(4000, 20)))
    radius, missed = Radius(np.zeros(20), np.zeros(20)), []
    for error in errors:
        missed.append(error > radius.around(np.full(20, stated)))
        radius = radius.after(missed[-1], True, 0.05, 10)
    assert np.mean(missed[1500:]) == pytest.approx(0.1, abs=0.005)
