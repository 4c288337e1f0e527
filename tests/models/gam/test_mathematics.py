"""The pieces of the penalised fit, each against a slower way to the same numbers."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

from fppr._gam.families.amounts import Tweedie
from fppr._gam.families.observations import Observations
from fppr._gam.families.quantiles import success_quantile
from fppr._gam.splines import coarse_basis, ridge_basis, smooth_basis
from fppr._gam.stored.predictor import Predictor
from fppr._gam.stored.summands import Intercept, Ridge

from .helpers import differences, gam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("k", [1, 3])
class TestJacobian:
    @pytest.fixture(params=["whole", "by pieces"])
    def both(self, k, rng, request, monkeypatch):
        """The Jacobian of two ridges, and its finite differences: (parameters, k, n)."""
        if request.param == "by pieces":
            monkeypatch.setattr("fppr._gam.columns._MANY", 0)
        x = 2 * rng.normal(size=(4, 30))
        basis = coarse_basis()
        unbounded = np.array([-99.0, 99.0])
        summands = [Intercept(rng.normal(size=(k, 1)))]
        for columns in (np.arange(4), np.array([1, 3])):
            curve = rng.normal(size=(k, basis.size))
            direction = rng.normal(size=columns.size)
            summands.append(Ridge(curve, columns, direction, basis, unbounded, curve[0] * 0))
        predictor = Predictor(summands)

        def eta(theta):
            pairs = zip(summands, predictor.spans, strict=True)
            return Predictor([summand.with_theta(theta[own]) for summand, own in pairs]).eta(x)

        return predictor.jacobian(x), differences(eta, predictor.theta)

    def test_its_rows(self, both, k):
        jacobian, numeric = both
        for a, unit in enumerate(np.eye(k)):
            assert_allclose(jacobian.times(unit[:, None]), numeric[:, a], atol=1e-6)

    def test_the_gradient(self, both, k, rng):
        jacobian, numeric = both
        score = rng.normal(size=(k, 30))
        assert_allclose(jacobian.gradient(score), np.einsum("dai,ai->d", numeric, score), atol=1e-5)

    def test_the_information(self, both, k, rng):
        jacobian, numeric = both
        root = rng.normal(size=(k, k, 30))
        weight = np.einsum("aci,bci->abi", root, root)
        expected = np.einsum("dai,abi,ebi->de", numeric, weight, numeric)
        assert_allclose(jacobian.information(weight), expected, atol=1e-3)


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


class TestOneColumn:
    """Against the marginal likelihood, maximised by a general optimiser on n by n matrices."""

    @pytest.fixture
    def solved(self, rng):
        x = rng.normal(size=150)
        y = np.sin(2 * x) + x + rng.normal(0, 0.3, 150)
        fit = gam(x, y)
        u = scipy.stats.zscore(x)
        design = np.column_stack([np.ones(150), ridge_basis(u, 15).basis.values(u).T])

        def signal(logs):
            return design * np.exp([10, logs[0], *[logs[1]] * (design.shape[1] - 2)]) @ design.T

        def total(logs):
            return signal(logs) + np.exp(logs[2]) * np.eye(150)

        def cost(logs):
            return y @ np.linalg.solve(total(logs), y) + np.linalg.slogdet(total(logs))[1]

        best = scipy.optimize.minimize(cost, np.zeros(3), method="Nelder-Mead").x
        return fit, y, np.linalg.solve(total(best), signal(best)), np.exp(best[2])

    def test_the_fitted_values(self, solved):
        fit, y, hat, _ = solved
        assert_allclose(fit.fitted_values, hat @ y, atol=1e-3)

    def test_the_scale_and_the_edf(self, solved):
        fit, _, hat, scale = solved
        assert_allclose([fit.scale, fit.edf[0] + 1], [scale, np.trace(hat)], rtol=2e-3)

    def test_the_band(self, solved):
        fit, _, hat, scale = solved
        lower, upper = fit.confidence_interval()
        t = scipy.stats.t.ppf(0.975, 150 - np.trace(hat))
        assert_allclose((upper - lower) / 2, t * np.sqrt(scale * hat.diagonal()), rtol=5e-3)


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
    chances = rng.beta(200 * share, 200 * (1 - share), 200_000)
    expected = np.quantile(rng.binomial(1000, chances) / 1000, [0.05, 0.95])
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
        return np.exp(-family.loss(observed, np.log([[2.0]])) - family.perfect_loss(observed))

    area = scipy.integrate.quad(density, 0, 100, points=[1, 2, 3])[0]
    assert density(0.0) + area == pytest.approx(1, abs=1e-6)
