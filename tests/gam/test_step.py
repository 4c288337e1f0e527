"""The compiled step, against finite differences and dense algebra."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fppr._gam.data.sample import Sample
from fppr._gam.families import FAMILIES, Observations
from fppr._gam.fit.compiled.cholesky import Overflow
from fppr._gam.fit.hessian import Cholesky
from fppr._gam.fit.quadrature import Integrated, _standard_nodes
from fppr._gam.fit.result import Model
from fppr._gam.fit.solver import Solver
from fppr._gam.terms.intercept import Intercept
from fppr._gam.terms.linear import Linear
from fppr._gam.terms.predictor import LinearPredictor
from fppr._gam.terms.random import RandomIntercept
from fppr._gam.terms.ridge import Ridge
from fppr._gam.terms.smooth import SmoothTerm
from fppr._gam.terms.space import Space
from fppr._gam.terms.splines import smooth_basis

from .helpers import differences

N = 45


def every_kind_of_term(sample, nlp, rng):
    terms = [
        Intercept(np.zeros((nlp, 1))),
        Linear(np.zeros((nlp, 2)), np.array([0, 2]), "linear"),
        RandomIntercept(np.zeros((nlp, 3)), 4, "few", 1.0, False),
        RandomIntercept(np.zeros((nlp, 5)), 5, "many", 1.0, nlp == 1),
    ]
    for column, is_cyclic in ((1, False), (3, True)):
        basis = smooth_basis(np.linspace(-1, 1, 20), 6, is_cyclic)
        terms.append(SmoothTerm(np.zeros((nlp, basis.size)), column, "smooth", basis, is_cyclic))
    for columns, knots in (([0, 1, 2, 3], 8), ([1, 3], 5)):
        space = Space.of(sample, columns)
        direction = space.normalised(rng.normal(size=len(columns)))
        terms.append(Ridge.blank(space, knots, nlp).started(sample.x, direction, 1.0))
    for term in terms:
        coefficients = rng.normal(0, 0.3, term.coefficients.shape)
        yield replace(term, coefficients=coefficients, smoothing=rng.uniform(1, 2, term.size))


@pytest.fixture(
    params=[(1, N), (1, 16), (3, N), (3, 16)], ids="nlp {0[0]}, blocks of {0[1]}".format
)
def solver(request, monkeypatch):
    nlp, block = request.param
    monkeypatch.setattr("fppr._gam.fit.flatten._BLOCK", block)
    rng = np.random.default_rng(0)
    x = np.vstack([rng.normal(size=(4, N)), np.arange(N) % 3, np.arange(N) % 5])
    y = np.eye(nlp + 1)[:, rng.integers(nlp + 1, size=N)]
    observed = Observations(y, rng.uniform(1, 2, N), np.ones(N))
    sample = Sample(x, observed, rng.normal(0, 0.1, N), np.ones(N), None)
    terms = list(every_kind_of_term(sample, nlp, rng))
    solver = Solver(sample, Model.of(terms, FAMILIES["multinomial"]()))
    solver.approximate()
    return solver


def numeric_jacobian(solver):
    """Return (parameters, nlp, n)."""

    def eta(beta):
        terms = [term.with_beta(own) for term, own in solver.start.by_term(beta)]
        return LinearPredictor(terms).eta(solver.sample.x)

    return differences(eta, solver.beta)


def derivatives(solver):
    return solver.family.derivatives(solver.sample.observed, solver.eta)


def whole_information(quadratic):
    cross = quadratic.cross
    levels = np.diag(quadratic.level_information)
    return np.block([[quadratic.information, cross.T], [cross, levels]])


def whole_hessian(solver):
    quadratic = solver.quadratic
    of_ridges = np.pad(quadratic.extra_penalty + quadratic.constraint, (0, len(quadratic.cross)))
    return whole_information(quadratic) + of_ridges + np.diag(solver.smoothing)


def test_the_linear_predictor_is_the_terms_sum(solver):
    assert_allclose(solver.eta, solver.start.eta(solver.sample.x) + solver.sample.offset)


def test_the_gradient(solver):
    expected = np.einsum("dai,ai->d", numeric_jacobian(solver), derivatives(solver)[0])
    assert_allclose(solver.quadratic.gradient, expected, atol=1e-6)


def test_the_information(solver):
    jacobian = numeric_jacobian(solver)
    expected = np.einsum("dai,abi,ebi->de", jacobian, derivatives(solver)[1], jacobian)
    assert_allclose(whole_information(solver.quadratic), expected, atol=1e-6)


def test_the_terms_own_derivatives(solver):
    jacobian = solver.start.jacobian(solver.sample.x)
    rows = jacobian.premultiplied(np.eye(solver.start.dense_size)).swapaxes(0, 1)
    assert_allclose(rows, numeric_jacobian(solver)[: len(rows)], atol=1e-6)


def test_the_terms_own_gradient(solver):
    gradient = solver.start.jacobian(solver.sample.x).gradient(derivatives(solver)[0])
    assert_allclose(gradient, solver.quadratic.gradient[: gradient.size])


def test_the_extra_penalty_is_the_variance_that_a_direction_adds(solver):
    hessian = whole_hessian(solver)
    added = 0
    for place, ridge in solver.start.ridges.items():
        own = solver.start.spans[place].start + np.arange(ridge.direction.size)
        _, inputs, slopes = ridge.derivatives(solver.sample.x)
        variances = (inputs * np.linalg.solve(hessian[np.ix_(own, own)], inputs)).sum(axis=0)
        added += np.einsum("ai,abi,bi,i->", slopes, derivatives(solver)[1], slopes, variances)
    dense = solver.beta[: solver.start.dense_size]
    assert dense @ solver.quadratic.extra_penalty @ dense == pytest.approx(added)


def test_the_edf(solver):
    expected = 1 - solver.smoothing * np.linalg.inv(whole_hessian(solver)).diagonal()
    assert_allclose(solver.edf(), expected, atol=1e-9)


def test_solving_with_the_hessian(solver):
    expected = np.linalg.solve(whole_hessian(solver), solver.beta)
    assert_allclose(solver.hessian().solve(solver.beta), expected, atol=1e-9)


def test_its_log_determinant(solver):
    expected = np.linalg.slogdet(whole_hessian(solver))[1]
    assert solver.hessian().log_determinant() == pytest.approx(expected)


def test_a_step_gains_what_it_says(solver):
    def objective():
        dense = solver.beta[: solver.start.dense_size]
        penalty = solver.smoothing @ solver.beta**2 + dense @ solver.quadratic.extra_penalty @ dense
        return solver.family.half_deviance(solver.sample.observed, solver.eta) + penalty / 2

    before = objective()
    gain = solver.step()
    assert 0 < gain == pytest.approx(before - objective())


def test_a_step_keeps_each_projections_variance_at_one(solver):
    solver.step()
    for ridge in solver.predictor().ridges.values():
        assert ridge.space.variances(ridge.direction) == pytest.approx(1)


@pytest.mark.parametrize("value", [-1, np.inf, np.nan])
def test_a_matrix_that_is_not_positive_definite_is_refused(value):
    with pytest.raises(Overflow):
        Cholesky.of(np.diag([1.0, value]))


def test_an_integrated_likelihood_follows_an_eta_that_is_overwritten():
    """A step writes each of its trials to the same array."""
    observed = Observations(np.arange(6.0)[None], np.ones(6), np.ones(6))
    likelihood = Integrated(FAMILIES["poisson"](), np.arange(6) % 2, 1.0, 9, np.zeros((1, 2)))
    eta = np.zeros((1, 6))
    likelihood.half_deviance(observed, eta)
    eta += 1
    expected = replace(likelihood).half_deviance(observed, eta)
    assert likelihood.half_deviance(observed, eta) == pytest.approx(expected)


@pytest.mark.parametrize("dimension", [1, 2, 4, 5])
def test_a_grid_of_nodes_has_a_normals_fourth_moments(dimension):
    points, log_weights = _standard_nodes(25, dimension)
    weights = np.exp(log_weights - (points**2).sum(axis=1) / 2)
    projections = points @ np.random.default_rng(0).dirichlet(np.ones(dimension)) ** 0.5
    assert_allclose(weights @ projections[:, None] ** np.arange(6), [1, 0, 1, 0, 3, 0], atol=1e-12)
