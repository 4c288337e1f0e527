"""The spline bases and their penalties."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fppr._gam.terms.splines import coarse_basis, ridge_basis, smooth_basis


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_first_column_of_the_basis_is_the_line():
    u = np.linspace(-6, 6, 101)
    assert_allclose(coarse_basis().values(u)[0], u, atol=1e-12)


@pytest.mark.parametrize("is_cyclic", [False, True])
def test_a_smooths_roughness_is_the_sum_of_squared_coefficients(rng, is_cyclic):
    basis = smooth_basis(np.sort(rng.normal(size=50)), 9, is_cyclic)
    u = np.linspace(basis.knots[0], basis.knots[-1], 20001)
    bends = np.diff(basis.values(u)[0 if is_cyclic else 1 :], 2)
    roughness = bends @ bends.T
    assert_allclose(roughness / roughness[0, 0], np.eye(7), atol=1e-3)


def test_a_cyclic_basis_joins_up(rng):
    basis = smooth_basis(np.sort(rng.normal(size=50)), 9, True)
    for curves in (basis, basis.derivative(), basis.derivative().derivative()):
        assert_allclose(*curves.values(basis.knots[[0, -1]] - [0, 1e-12]).T, atol=1e-8)


def test_a_ridges_basis_holds_a_line_out_to_far_values(rng):
    u = np.append(rng.normal(size=200), [-500, 40, 999])
    design = np.column_stack([np.ones(u.size), ridge_basis(u, 15).basis.values(u).T])
    assert_allclose(design @ np.linalg.lstsq(design, u)[0], u, atol=1e-8)


def test_a_basis_can_be_mirrored():
    u = np.linspace(-6, 6, 101)
    assert_allclose(coarse_basis().mirrored().values(u), coarse_basis().values(-u), atol=1e-9)
