"""The parts of the penalised fit, each against a slower way to the same numbers."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

import fppr
from fppr._models.gam.basis import SIZE, mirrored, standard_basis
from fppr._models.gam.families import FAMILIES
from fppr._models.gam.terms import Jacobian, Terms

RNG = np.random.default_rng(0)


def differences(function, at, step=1e-6):
    return np.array(
        [(function(at + e) - function(at - e)) / (2 * step) for e in step * np.eye(at.size)]
    )


@pytest.mark.parametrize("k", [1, 3])
def test_the_jacobian_and_its_products(k):
    basis, x = standard_basis(), 2 * RNG.normal(size=(4, 30))
    terms = Terms(RNG.normal(size=(2, 4)), RNG.normal(size=(k, 1 + 2 * SIZE)))

    def eta(theta):
        return terms.like(theta).predictor(basis, terms.like(theta).directions @ x)

    numeric = differences(eta, terms.theta)  # (parameters, k, n)
    jacobian = Jacobian.at(basis, terms, x, terms.directions @ x)
    for a, unit in enumerate(np.eye(k)):
        assert_allclose(jacobian.times(unit[:, None]), numeric[:, a], atol=1e-6)

    score, root = RNG.normal(size=(k, 30)), RNG.normal(size=(k, k, 30))
    weight = np.einsum("aci,bci->abi", root, root)
    gradient, gram = np.zeros(len(numeric)), np.zeros((len(numeric),) * 2)
    jacobian.add_products(score, weight, gradient, gram)
    assert_allclose(gradient, np.einsum("dai,ai->d", numeric, score), atol=1e-5)
    assert_allclose(
        np.triu(gram), np.triu(np.einsum("dai,abi,ebi->de", numeric, weight, numeric)), atol=1e-3
    )


def test_the_basis_has_a_plain_penalty_and_can_be_mirrored():
    basis, u = standard_basis(), np.linspace(-6, 6, 12001)
    values = basis.values(u[None])[0]
    assert_allclose(values[0], u, atol=1e-12)
    bends = np.diff(values[1:], 2) * (1 + u[1:-1] ** 2 / 2.25) ** 0.75
    roughness = bends @ bends.T
    assert_allclose(roughness / roughness[0, 0], np.eye(SIZE - 1), atol=1e-3)
    c = RNG.normal(size=SIZE)
    assert_allclose(mirrored(c) @ values, (c @ values)[::-1], atol=1e-8)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_familys_derivatives(name):
    family = FAMILIES[name]
    y = np.array({"binomial": [0.25, 0.75], "multinomial": [0, 1, 0]}.get(name, [3.0]))[:, None]
    for eta in RNG.normal(size=(5, max(1, len(y) - 1))) * 2:
        score, weight = family.derivatives(y, eta[:, None], 1.0)
        assert_allclose(
            -differences(lambda e: family.loss(y, e[:, None], 1.0), eta), score, atol=1e-6
        )
        slopes = differences(lambda e: family.mean(e[:, None])[:, 0], eta).T
        assert_allclose(slopes, family.mean_slopes(eta[:, None])[..., 0], atol=1e-6)
        if name not in ("t", "huber"):  # Theirs are the weights of reweighted least squares.
            curvature = -differences(lambda e: family.derivatives(y, e[:, None], 1.0)[0][:, 0], eta)
            assert_allclose(curvature, weight[..., 0], atol=1e-6)


def test_one_column_against_a_direct_penalised_solve():
    """Maximise the marginal likelihood by a general optimiser, with n by n matrices."""
    x = RNG.normal(size=150)
    y = np.sin(2 * x) + x + RNG.normal(0, 0.3, 150)
    fit = fppr.ppr_gam(x, y)
    design = np.column_stack(
        [np.ones(150), standard_basis().values(scipy.stats.zscore(x)[None])[0].T]
    )

    def signal(logs):
        return design * np.exp([10, logs[0], *[logs[1]] * (SIZE - 1)]) @ design.T

    def cost(logs):
        total = signal(logs) + np.exp(logs[2]) * np.eye(150)
        return y @ np.linalg.solve(total, y) + np.linalg.slogdet(total)[1]

    best = scipy.optimize.minimize(cost, np.zeros(3), method="Nelder-Mead").x
    hat = np.linalg.solve(signal(best) + np.exp(best[2]) * np.eye(150), signal(best))
    assert_allclose(fit.fitted_values, hat @ y, atol=1e-3)
    assert_allclose([fit.scale, fit.edf[0] + 1], [np.exp(best[2]), np.trace(hat)], rtol=2e-3)
    lower, upper = fit.confidence_interval()
    z = scipy.stats.t.ppf(0.975, 150 - np.trace(hat))
    assert_allclose((upper - lower) / 2 / z, np.sqrt(np.exp(best[2]) * hat.diagonal()), rtol=5e-3)


def test_deviance_and_aic_with_no_terms():
    y, trials = RNG.poisson(4, 50), np.full(50, 20)
    for family, response, weights, log_likelihood, count in [
        ("gaussian", y, None, scipy.stats.norm.logpdf(y, y.mean(), y.std()), 2),
        ("poisson", y, None, scipy.stats.poisson.logpmf(y, y.mean()), 1),
        ("binomial", y / 20, trials, scipy.stats.binom.logpmf(y, 20, y.mean() / 20), 1),
    ]:
        fit = fppr.ppr_gam(range(50), response, family=family, weights=weights, nterms=0)
        assert fit.aic == pytest.approx(2 * (count - log_likelihood.sum()))
    assert fppr.ppr_gam(range(50), y, nterms=0).deviance == pytest.approx(50 * y.var())
