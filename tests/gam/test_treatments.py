"""A treatment is modelled on the confounders too, and its effect has one error everywhere."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import fppr
from support.random_studies import Design, draw_study

from .helpers import gam

PURSUIT = "y ~ linear(t) + a + b + c"
FORMULAS = [PURSUIT, "y ~ linear(t + b + c) + s(a)", "y ~ linear(t) + index(a, b, c)"]


def hidden_bend(seed, n=400):
    """The treatment has no effect, and follows a curve that y shows only faintly."""
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    d["t"] = rng.binomial(1, expit(2 * (d.a**2 - 1)))
    return d.assign(y=0.1 * d.a**2 + 0.5 * d.b + rng.normal(size=n))


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_curve_that_is_weak_in_y_does_not_bias_the_treatment(formula):
    """The linear model's estimates average 0.17."""
    estimates = [gam(formula, hidden_bend(seed)).coefficients().estimate["t"] for seed in range(30)]
    assert abs(np.mean(estimates)) < 0.06


class TestTheTreatmentsCurve:
    @pytest.fixture
    def d(self):
        return hidden_bend(0)

    @pytest.fixture
    def fit(self, d):
        fit = gam(PURSUIT, d, resamples=None)
        assert "adjusts for those curves" in " ".join(str(fit.summary()).split())
        return fit

    def test_has_no_coefficient(self, fit):
        assert list(fit.coefficients().index) == ["(Intercept)", "t"]

    def test_is_a_part_of_the_plain_terms_effect(self, fit, d):
        means = [fit.predict(d.assign(a=value)).mean() for value in (0, 2)]
        assert_allclose(fit.contrast({"a": (0, 2)}).estimate, np.diff(means))

    def test_does_not_move_with_the_treatment(self, fit):
        assert_allclose(fit.contrast({"t": (0, 1)}).iloc[0], fit.coefficients().loc["t"])

    def test_is_saved(self, fit, d, tmp_path):
        fit.save(tmp_path / "fit")
        for again in (fppr.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
            assert_allclose(again.confidence_interval(d), fit.confidence_interval(d), rtol=1e-12)


@pytest.mark.parametrize(
    "term", ["s(a, shape='increasing')", "index(a, b, sign='+', shape='increasing')"]
)
def test_a_monotone_curve_stays_so_beside_a_treatment_that_bends(term):
    fit = gam(f"y ~ linear(t) + c + {term}", hidden_bend(0))
    assert np.diff(fit.partial_dependence("a").prediction).min() > -1e-9


def test_a_smooth_with_a_given_k_is_not_adjusted():
    d = hidden_bend(0)
    adjusted, as_asked = (gam(f"y ~ linear(t) + s(a{k})", d) for k in ("", ", k=10"))
    assert as_asked.anova().edf["s(a)"] < adjusted.anova().edf["s(a)"]


def test_a_treatment_of_whole_clusters_is_not_fitted_exactly():
    rng = np.random.default_rng(0)
    d = hidden_bend(0, 30).assign(g=range(30)).iloc[np.arange(30).repeat(12)]
    d["y"] = d.y + rng.normal(size=len(d))
    formulas = (PURSUIT, "y ~ linear(t + I(a^2) + a + b + c)")
    ours, oracle = (gam(formula, d, groups="g").coefficients().se["t"] for formula in formulas)
    assert ours < 1.5 * oracle


def test_vcov_tests_and_contrasts_agree_with_the_halves():
    rng = np.random.default_rng(1)
    d = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
    d["g"] = np.array(list("uvw"))[np.digitize(d.a + d.b + rng.normal(size=300), [-0.7, 0.7])]
    d["y"] = np.tanh(2 * (d.a + d.b)) + 0.4 * rng.normal(size=300)
    fit = gam("y ~ linear(g) + a + b + c", d, resamples=None)
    covariance = fit.vcov().iloc[1:, 1:].to_numpy()
    slopes = fit.coefficients().estimate[1:].to_numpy()
    assert_allclose(fit.contrast({"g": ("v", "w")}).se ** 2, [-1, 1] @ covariance @ [-1, 1])
    assert_allclose(fit.anova().statistic["g"], slopes @ np.linalg.solve(covariance, slopes) / 2)


@pytest.mark.parametrize("strength", [0, 0.1, 0.2, 0.6])
def test_an_index_s_p_value_is_where_its_interval_reaches_0(strength):
    d = hidden_bend(3)
    d["y"] = strength * (d.a + d.c) + np.random.default_rng(0).normal(size=len(d))
    fit = gam("y ~ index(a, b, c, name='mix')", d)
    p_value = max(fit.contrast({"mix": "iqr"}).p_value.item(), 1e-9)
    rows = [fit.contrast({"mix": "iqr"}, level=1 - min(f * p_value, 0.999)) for f in (0.99, 1.01)]
    assert rows[1].lower.item() > 0
    assert rows[0].lower.item() < 0 or p_value == 1e-9


def test_survey_weights_do_not_bend_an_index_to_noise():
    def edf(seed):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame(rng.normal(size=(400, 6)), columns=list("abcdey"))
        return gam("y ~ index(a, b, c, d, e)", d, weights=rng.lognormal(0, 0.9, 400)).edf.item()

    assert np.mean(list(map(edf, range(15)))) < 1.6


@pytest.mark.slow
def test_an_index_that_only_the_treatment_follows_is_seldom_significant():
    def is_significant(seed):
        d = hidden_bend(seed, 200)
        d["y"] = np.random.default_rng([seed, 1]).normal(size=200)
        return gam("y ~ linear(t) + index(a, b, c)", d).anova().p_value.iloc[-1] < 0.05

    assert np.mean(list(map(is_significant, range(400)))) < 0.065


def test_the_direction_of_a_weak_index_is_covered():
    """The errors from the curvature alone cover it 84% of the time."""

    def is_covered(seed):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame(rng.normal(size=(300, 3)), columns=list("abc"))
        d["y"] = rng.normal(0.3 * np.sin(2 * d.sum(axis=1) / 3**0.5))
        table = gam("y ~ index(a, b, c)", d).tidy()
        return np.mean((table.lower < 3**-0.5) & (table.upper > 3**-0.5))

    assert np.mean(list(map(is_covered, range(60)))) > 0.9


def test_a_weak_index_knows_a_column_s_effect_no_better_than_the_linear_model():
    """A curve that bends to noise can be flat on average, whichever way the index points."""

    def relative_error(seed):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcy"))
        fits = (gam(f"y ~ {terms}", d) for terms in ["index(a, b, c)", "linear(a + b + c)"])
        of_index, of_line = (fit.contrast({"a": (-1, 1)}).se.item() for fit in fits)
        return of_index / of_line

    assert min(map(relative_error, range(30))) > 0.9


@pytest.mark.parametrize("seed", [10901, 10923, 11227])
def test_a_curve_that_is_nearly_straight_settles(seed):
    """In these studies, bold updates of the smoothing switch a curve on and off at every step."""
    rng = np.random.default_rng(seed)
    study = draw_study(Design.drawn(rng), rng)
    fit = gam(study.formula(), **study.options)
    assert "did not converge" not in str(fit.summary())


class TestAContrastWithRandomIntercepts:
    @staticmethod
    def crossover(seed, people):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame({"person": np.arange(people).repeat(2), "t": np.tile([0, 1], people)})
        d["y"] = rng.binomial(1, expit(1.5 * d.t - 2 + rng.normal(0, 2.5, people).repeat(2)))
        return d, gam("y ~ linear(t) + (1 | person)", d, family="binomial")

    def test_is_that_of_the_raw_proportions(self):
        d, fit = self.crossover(0, 1500)
        risks = d.groupby("t").y.mean()
        assert_allclose(fit.contrast({"t": (0, 1)}, "ratio").estimate, risks[1] / risks[0], 0.01)

    def test_has_the_error_of_the_paired_differences(self):
        d, fit = self.crossover(0, 1500)
        assert_allclose(fit.contrast({"t": (0, 1)}).se, d.y.diff()[1::2].sem(), 0.03)

    def test_is_the_difference_of_two_effects(self):
        _, fit = self.crossover(1, 200)
        effect = fit.partial_dependence("t").prediction
        assert_allclose(fit.contrast({"t": (0, 1)}).estimate, effect.iloc[-1] - effect.iloc[0])


class TestABasis:
    @pytest.fixture
    def d(self):
        rng = np.random.default_rng(0)
        day = np.arange(9 * 365)
        season = np.cos(2 * np.pi * day / 365)
        d = pd.DataFrame({"day": day, "cold": season + rng.normal(0, 0.6, day.size)})
        return d.assign(y=rng.poisson(np.exp(4 + 0.15 * season)), month=day // 30)

    @pytest.mark.parametrize("options", [{}, {"groups": "month"}])
    def test_grows_until_it_follows_the_seasons(self, d, options):
        row = gam("y ~ linear(cold) + s(day)", d, family="poisson", **options).coefficients()
        assert abs(row.estimate["cold"]) < 3 * row.se["cold"]

    def test_keeps_a_given_k(self, d):
        with pytest.warns(fppr.PPRWarning) as heard:
            fit = fppr.ppr_gam("y ~ s(day, k=10)", d, family="poisson")
        assert fit.anova().edf.item() <= 9
        assert any("Raise its k" in str(warning.message) for warning in heard)

    def test_follows_a_curve_in_a_skewed_columns_tail(self):
        """A tenth of the rows lie there, and span two thirds of the range."""
        rng = np.random.default_rng(0)
        x = np.minimum(rng.lognormal(0, 0.8, 400), 9)
        truth = np.sin(1.5 * x)
        d = {"x": x, "y": rng.normal(truth, 1.0)}
        grown, kept = (gam(f"y ~ s({term})", d).fitted_values - truth for term in ("x", "x, k=10"))
        assert np.std(grown) < 0.75 * np.std(kept)

    def test_of_an_index_grows_too(self):
        x = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
        truth = 3 * x.sum(axis=1) + np.sin(14 * x.sum(axis=1))
        d = {"a": x[:, 0], "b": x[:, 1], "y": np.random.default_rng(1).normal(truth, 0.3)}
        assert np.std(gam("y ~ index(a, b)", d).fitted_values - truth) < 0.1
