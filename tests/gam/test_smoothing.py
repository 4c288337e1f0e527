"""The smoothing parameters are those that REML chooses."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose

from fppr._gam.terms.splines import ridge_basis

from .helpers import gam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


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
