import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dome_agents.search.territory import Territories

CELLS, CELL = 30, 0.7
AXIS = (np.arange(CELLS) + 0.5) * CELL
CENTRES = np.stack(np.meshgrid(AXIS, AXIS), axis=-1).reshape(-1, 2)


def masks(territories):
    owned = np.zeros((len(territories.rows), CELLS, CELLS), bool)
    for k, columns in enumerate(territories.columns):
        for column in range(*columns):
            low, high = territories.rows[k, column]
            assert 0 <= low <= high <= CELLS
            owned[k, low:high, column] = True
    return owned.reshape(len(owned), -1)


LAYOUTS = {
    "scattered": lambda points: points,
    "on a lattice, some in one place": lambda points: (np.floor(points / 2.8) * 4 + 0.5) * CELL,
    "in a line": lambda points: points * [1, 0],
    "in a ring round the first": lambda points: (
        10 + 8 * np.column_stack([np.cos(points[:, 0]), np.sin(points[:, 0])])
        * (np.arange(len(points)) > 0)[:, None]
    ),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("team", [2, 7, 60])
def test_each_cell_goes_to_the_nearest_robot(layout, team):
    random = np.random.default_rng(team)
    territories = Territories(np.arange(team), team, CELLS, CELL)
    for _ in range(10):
        positions = LAYOUTS[layout](random.uniform(0, CELLS * CELL, (team, 2)))
        territories.divide(positions)
        distances = cdist(positions, CENTRES)
        nearest = distances <= distances.min(axis=0) + 1e-6
        owned, undisputed = masks(territories), nearest.sum(axis=0) == 1
        assert not (owned & ~nearest).any()
        assert (owned == nearest)[:, undisputed].all()


def test_of_two_robots_in_one_place_the_lower_gets_the_ground():
    territories = Territories(np.arange(2), 2, CELLS, CELL)
    territories.divide(np.full((2, 2), 3.0))
    assert masks(territories).sum(axis=1).tolist() == [CELLS**2, 0]


@pytest.mark.parametrize("gone", [np.nan, 1e29])
def test_a_robot_that_is_gone_gives_up_its_ground(gone):
    territories = Territories(np.array([1]), 2, CELLS, CELL)
    territories.divide(np.array([[5.0, 5.0], [16.0, 5.0]]))
    assert masks(territories).mean() == 0.5
    territories.divide(np.array([[gone, gone], [16.0, 5.0]]))
    assert masks(territories).all()
