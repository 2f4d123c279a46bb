import numpy as np
import pytest
from scipy.linalg import null_space

from dome_bus.errors import BadInput
from dome_orchestrator.analysis import units
from dome_orchestrator.analysis.exponents import simple_fraction

THETA = ["item", "item", "m", "item/m^2", "item/m^2"]


def matrix_of(spellings, **options):
    return units.dimension_matrix([units.dimension_of(unit) for unit in spellings], **options)


def test_the_papers_units_give_equations_6_and_7():
    matrix = matrix_of(THETA)
    assert matrix.tolist() == [[1, 1, 0, 1, 1], [0, 0, 1, -2, -2]]
    assert units.null_basis(matrix).tolist() == [
        [-1, 1, 0, 0, 0],
        [-1, 0, 2, 1, 0],
        [-1, 0, 2, 0, 1],
    ]


def test_pure_counts_admit_coverage():
    coverage = np.array([0, 0, 2, 1, 0])
    assert (matrix_of(THETA) @ coverage).any()
    assert not (matrix_of(THETA, pure_counts=True) @ coverage).any()


def test_the_basis_is_whole_and_spans_scipys_null_space_whatever_the_order_of_dimensions():
    random = np.random.default_rng(0)
    for _ in range(100):
        matrix = random.integers(-3, 4, (random.integers(1, 5), random.integers(2, 9))) * 1.0
        basis, other = units.null_basis(matrix), null_space(matrix)
        assert len(basis) == other.shape[1] == np.linalg.matrix_rank(np.vstack([basis, other.T]))
        assert (basis == basis.round()).all()
        assert (basis == units.null_basis(matrix[::-1])).all()


def test_spellings_of_one_dimension_agree():
    assert units.dimension_of("J/(kg*K)") == units.dimension_of("mm^2 / s**2 / delta_degC")
    assert units.dimension_of("robots/km^2") == units.dimension_of("count/m²")
    assert units.dimension_of("percent") == units.dimension_of("1") == {}


@pytest.mark.parametrize("unit", ["furlongs_per_blah", "m/", "(m", "m + s", "degC", "dBm"])
def test_a_unit_without_powers_is_refused_by_name(unit):
    with pytest.raises(BadInput) as error:
        units.dimension_of(unit)
    assert unit in str(error.value)


def test_fractions_are_the_simplest_that_the_interval_allows():
    assert simple_fraction(0.7, 0.45, 0.8) == "1/2"
    assert simple_fraction(0.7, 0.65, 0.72) == "2/3"
    assert simple_fraction(-1.44, -1.46, -1.42) == "-3/2"
