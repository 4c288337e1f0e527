"""Random intercepts: their integration, degrees of freedom and size."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose
from scipy.special import expit

from .helpers import gam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_binary_pairs_give_the_conditional_odds_ratio(rng):
    d = pd.DataFrame({"person": np.arange(1500).repeat(2), "after": np.tile([0, 1], 1500)})
    d["y"] = rng.binomial(1, expit(d.after - 0.5 + rng.normal(0, 2, 1500)[d.person]))
    changes = np.diff(d.y.to_numpy().reshape(-1, 2))
    fit = gam("y ~ linear(after) + (1 | person)", d, family="binomial")
    conditional = np.log((changes == 1).sum() / (changes == -1).sum())
    assert_allclose(fit.coefficients().estimate["after"], conditional, rtol=0.01)


@pytest.mark.slow
def test_a_slope_is_not_shrunk_where_people_differ_much():
    def slope(seed):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame(
            {"id": np.arange(300).repeat(7), "x": np.tile([0, 1, 2, 3, 6, 9, 12], 300)}
        )
        d["y"] = rng.binomial(1, expit(-1.6 - 0.4 * d.x + rng.normal(0, 4, 300)[d.id]))
        return gam("y ~ linear(x) + (1 | id)", d, family="binomial").coefficients().estimate["x"]

    assert_allclose(np.mean([slope(seed) for seed in range(8)]), -0.4, atol=0.025)


class TestSixClusters:
    @pytest.fixture
    def d(self, rng):
        g = np.arange(6).repeat(30)
        return pd.DataFrame({"g": g, "t": g % 2, "y": rng.normal(rng.normal(size=6)[g])})

    @pytest.mark.parametrize(
        "p_value",
        [
            lambda fit: fit.coefficients().p_value["t"],
            lambda fit: fit.anova().p_value["t"],
            lambda fit: fit.contrast({"t": (0, 1)}).p_value.item(),
        ],
    )
    def test_a_treatment_has_the_t_test_of_their_means(self, d, p_value):
        means = d.groupby("g").y.mean()
        exact = scipy.stats.ttest_ind(means[::2], means[1::2]).pvalue
        assert_allclose(p_value(gam("y ~ linear(t) + (1 | g)", d)), exact, rtol=0.01)

    def test_the_deviation_has_nearly_the_exact_interval(self, d):
        means = d.groupby("g").y.mean()
        squares = 2 * (means[::2].var() + means[1::2].var())
        noise = d.groupby("g").y.var().mean() / 30
        exact = np.sqrt(squares / scipy.stats.chi2.ppf([0.975, 0.025], 4) - noise)
        effect = gam("y ~ linear(t) + (1 | g)", d).random_effects["g"]
        assert_allclose([effect.lower, effect.upper], exact, rtol=0.05)


def test_a_contrast_to_an_unknown_level_is_refused(table):
    with pytest.raises(ValueError, match="training did not have"):
        gam("y ~ (1 | g)", table).contrast({"g": ("u", "typo")})


def test_a_time_is_the_same_level_alone_as_among_others(rng):
    g = np.arange(160) % 16
    d = pd.DataFrame({"shift": pd.Timestamp("2020-01-01") + pd.to_timedelta(6 * g, "h")})
    fit = gam("y ~ (1 | shift)", d.assign(y=rng.normal(3 * np.cos(g), 0.3)))
    assert_allclose(fit.predict(d.head(1)), fit.predict(d)[:1])


def test_groups_that_cut_across_many_levels_need_no_square_matrix(rng):
    d = pd.DataFrame({"g": rng.integers(0, 2000, 10000), "wave": rng.integers(0, 4, 10000)})
    d["y"] = rng.normal(rng.normal(size=2000)[d.g])
    gam("y ~ (1 | g)", d)
    tracemalloc.start()
    gam("y ~ (1 | g)", d, groups="wave")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000**2 * 8 / 2


class TestSeveralClasses:
    @staticmethod
    def draw(classes, people, rng):
        """The first class's log odds against the last rise by 1 with x."""
        d = pd.DataFrame({"g": np.arange(people).repeat(4), "x": rng.normal(size=4 * people)})
        odds = rng.normal(0, 1.5, (people, classes))[d.g]
        odds += np.outer(d.x, np.linspace(0.5, -0.5, classes))
        return d.assign(y=(odds + rng.gumbel(size=odds.shape)).argmax(axis=1))

    @staticmethod
    def fitted(d):
        return gam("y ~ linear(x) + (1 | g)", d, family="multinomial")

    def test_two_give_the_binomials_slope(self, rng):
        d = self.draw(2, 100, rng)
        slopes = self.fitted(d).coefficients().xs("x", level=1)
        binomial = gam("y ~ linear(x) + (1 | g)", d, family="binomial").coefficients().loc["x"]
        assert_allclose(2 * slopes.iloc[1, :2], binomial[:2], rtol=2e-3)

    @pytest.mark.parametrize(
        "classes", [3, *(pytest.param(k, marks=pytest.mark.slow) for k in (6, 7))]
    )
    def test_the_slopes_maximise_the_marginal_likelihood(self, classes, rng):
        """Here the intercepts are integrated out on fixed quasi-random points, at the fit's sd."""
        d = self.draw(classes, 60, rng)
        fit = self.fitted(d)
        points = scipy.stats.qmc.MultivariateNormalQMC(np.zeros(classes), seed=0).random(2**12)
        factors = np.exp(fit.random_effects["g"].sd * points)
        design = np.column_stack([np.ones(len(d)), d.x])

        def nll(beta):
            odds = np.exp(design @ beta.reshape(2, classes))
            chosen = odds[np.arange(len(d)), d.y, None] * factors.T[d.y] / (odds @ factors.T)
            return -np.log(chosen.reshape(60, 4, -1).prod(axis=1).mean(axis=1)).sum()

        best = scipy.optimize.minimize(nll, np.zeros(2 * classes), options={"gtol": 1e-2})
        slopes = fit.coefficients().xs("x", level=1)
        assert (abs(slopes.estimate - best.x[classes:]) < 0.1 * slopes.se).all()
