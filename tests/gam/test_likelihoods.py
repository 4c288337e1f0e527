"""Deviances, the AIC and quantiles, each against SciPy or a simulation."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

from fppr._gam.families.amounts import Tweedie
from fppr._gam.families.observations import Observations
from fppr._gam.families.quantiles import success_quantile

from .helpers import gam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def constant(y, **options):
    return gam(range(len(y)), y, nterms=0, **options)


def test_the_deviance_of_numbers_is_their_sum_of_squares(rng):
    y = rng.normal(size=50)
    assert constant(y).deviance == pytest.approx(50 * y.var())


def test_the_aic_of_numbers(rng):
    y = rng.normal(size=50)
    log_likelihood = scipy.stats.norm.logpdf(y, y.mean(), y.std()).sum()
    assert constant(y).aic == pytest.approx(2 * (2 - log_likelihood))


def test_the_aic_of_counts(rng):
    y = rng.poisson(4, 50)
    log_likelihood = scipy.stats.poisson.logpmf(y, y.mean()).sum()
    assert constant(y, family="poisson").aic == pytest.approx(2 * (1 - log_likelihood))


def test_the_aic_of_proportions(rng):
    y = rng.binomial(20, 0.2, 50)
    fit = constant(y / 20, family="binomial", weights=np.full(50, 20))
    assert fit.aic == pytest.approx(2 * (1 - scipy.stats.binom.logpmf(y, 20, y.mean() / 20).sum()))


ROBUST_LOSSES = {
    "huber": lambda r: scipy.special.huber(1.345, r),
    "t": lambda r: -scipy.stats.t.logpdf(r, 4),
}


@pytest.mark.parametrize("family", ROBUST_LOSSES)
def test_a_robust_aic_is_that_of_a_density(rng, family):
    loss = ROBUST_LOSSES[family]
    fit = constant(3 * rng.standard_t(3, 200), family=family)
    spread = np.sqrt(fit.scale * 199 / 200)
    area = spread * scipy.integrate.quad(lambda r: np.exp(-loss(r)), -np.inf, np.inf)[0]
    log_likelihood = -loss(fit.residuals / spread).sum() - 200 * np.log(area)
    assert fit.aic == pytest.approx(2 * (2 - log_likelihood))


@pytest.mark.parametrize("family", ROBUST_LOSSES)
@pytest.mark.slow
def test_a_robust_error_is_the_jackknifes(rng, family):
    y = rng.standard_t(2, 400)
    fit = constant(y, family=family)
    spread = np.sqrt(fit.scale)

    def location(values):
        found = scipy.optimize.minimize_scalar(
            lambda m: ROBUST_LOSSES[family]((values - m) / spread).sum(), (-1, 1), tol=1e-12
        )
        return found.x

    jackknife = np.std([location(np.delete(y, i)) for i in range(400)]) * np.sqrt(399)
    lower, upper = fit.confidence_interval([0], level=0.6827)
    assert (upper - lower) / 2 == pytest.approx(jackknife, rel=0.02)


@pytest.mark.parametrize("share", [0.1, 0.8])
def test_the_interval_for_a_proportion_is_that_of_a_simulation(rng, share):
    fit = constant(np.full(5, share), family="binomial", weights=np.full(5, 40))
    probabilities = rng.beta(200 * share, 200 * (1 - share), 200_000)
    expected = np.quantile(rng.binomial(1000, probabilities) / 1000, [0.05, 0.95])
    assert_allclose(np.ravel(fit.predict_interval([0], trials=1000)), expected, atol=0.002)


def test_the_interval_for_a_count_is_that_of_a_simulation(rng):
    fit = constant([190, 210], family="poisson")
    expected = np.quantile(rng.poisson(rng.gamma(400, 1 / 2, 200_000)), [0.05, 0.95])
    assert_allclose(np.ravel(fit.predict_interval([0])), expected, atol=1)


@pytest.mark.parametrize("trials", [1, 7, 300, 20_000])
@pytest.mark.parametrize("tail", [0.05, 0.95])
def test_the_quantiles_of_successes_are_scipys(trials, tail):
    shares = np.array([1e-4, 0.01, 0.3, 0.5, 0.9, 0.9999])
    expected = scipy.stats.betabinom.ppf(tail, trials, 900 * shares, 900 * (1 - shares))
    found = success_quantile(np.array([trials], float), 900 * shares, 900 * (1 - shares), tail)
    assert_allclose(found, expected, atol=0 if trials < 500 else 1)


@pytest.mark.parametrize(("scale", "power"), [(1, 1.5), (0.01, 1.2), (3, 1.4)])
def test_the_tweedie_density_adds_up_to_one(scale, power):
    family = Tweedie(scale, power)

    def density(y):
        observed = Observations(np.array([[y]]), np.ones(1), np.ones(1))
        return np.exp(
            -family.half_deviance(observed, np.log([[2.0]])) - family.saturated_nll(observed)
        )

    area = scipy.integrate.quad(density, 0, 100, points=[1, 2, 3])[0]
    assert density(0.0) + area == pytest.approx(1, abs=1e-6)
