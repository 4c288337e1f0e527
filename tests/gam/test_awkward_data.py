"""Noise, wild values and skewed columns. benchmarks/gam_stress.py has the rates over many runs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fppr
from fppr._gam.families import FAMILIES, Forecast, ResidualSummary
from support.false_models import AWKWARD, NOISES, awkward, finds_a_term

from .helpers import gam, within


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("kind", [kind for kind in NOISES if "signal" not in kind])
@pytest.mark.slow
def test_noise_seldom_gives_a_term(kind):
    assert sum(finds_a_term(kind, seed)[kind] for seed in range(5)) <= 1


@pytest.mark.parametrize("kind", AWKWARD)
@pytest.mark.slow
def test_bands_cover(kind):
    assert np.mean([awkward(kind, seed, resamples=0)["covers"] for seed in range(4)]) > 0.85


@pytest.mark.parametrize("wild", [9999, -1e12])
@pytest.mark.parametrize("column", [0, 2])
@pytest.mark.parametrize("n", [500, 5000])
def test_one_wild_predictor_leaves_the_fit(rng, wild, column, n):
    x = rng.normal(size=(n, 3))
    y = x[:, 0] + rng.normal(0, 0.3, n)
    x[0, column] = wild
    assert gam(x, y).predict([1, 0, 0]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("side", [1, -1])
def test_a_steep_edge_levels_off_near_the_data(rng, side):
    x = rng.uniform(size=600)
    y = np.exp(60 * (x - 1)) + rng.normal(0, 0.02, 600)
    assert 1 < gam(side * x[:, None], y).predict([side * 1.1]) < 3  # Its slope would reach 7.


def test_a_line_goes_on_for_a_tenth_of_its_range(rng):
    x = rng.uniform(size=600)
    fit = gam(x[:, None], x + rng.normal(0, 0.01, 600))
    assert_allclose(fit.predict([[-5], [-0.05], [1.05], [5]]), [-0.1, -0.05, 1.05, 1.1], atol=0.01)


@pytest.mark.parametrize("wild", [9999, -1e15])
@pytest.mark.parametrize("family", ["t", "huber"])
def test_one_outlier_leaves_a_robust_fit(rng, family, wild):
    x = rng.normal(size=(300, 3))
    y = x[:, 0] + 0.5 * x[:, 1] + rng.normal(0, 0.3, 300)
    y[0] = wild
    assert gam(x, y, family=family).predict([1, 0, 0]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("family", ["t", "huber"])
def test_cauchy_noise_leaves_a_robust_fit(rng, family):
    x = rng.normal(size=(400, 3))
    fit = gam(x, x[:, 0] + 0.3 * rng.standard_cauchy(400), family=family)
    assert fit.predict([1, 0, 0]) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("family", ["gaussian", "t", "huber"])
@pytest.mark.slow
def test_bands_cover_with_precision_weights(rng, family):
    def covers():
        x = rng.normal(size=(400, 2))
        weights = rng.lognormal(0, 2, 400)
        fit = gam(x, rng.normal(x[:, 0], weights**-0.5), weights=weights, family=family)
        return within(x[:, 0], fit.confidence_interval()).mean()

    assert np.mean([covers() for _ in range(8)]) > 0.85


def test_the_first_factors_entries_are_identified(rng):
    d = pd.DataFrame({"x": rng.normal(size=2000), "t": rng.integers(0, 2, 2000)})
    entries = gam("y ~ x + factor(t)", d.assign(y=rng.normal(d.x + d.t))).tidy()
    assert (entries.estimate.abs() > 5 * entries.se).all()


@pytest.mark.parametrize("unit", [1e-3, 1e6])
def test_intervals_for_amounts_are_in_their_units(rng, unit):
    x = rng.normal(size=(300, 3))
    y = unit * np.exp(0.5 * x[:, 0]) * rng.gamma(10, 0.1, 300)
    assert 0.85 < within(y, gam(x, y, family="quasipoisson").predict_interval()).mean() < 0.96


def test_a_far_rows_interval_holds_its_prediction(rng):
    x = rng.normal(size=(300, 3))
    fit = gam(x, rng.poisson(np.exp(0.5 * x[:, 0])), family="poisson")
    with pytest.warns(fppr.PPRWarning, match="far outside"):
        assert within(fit.predict([9999, 0, 0]), fit.predict_interval([9999, 0, 0]))


@pytest.mark.parametrize("name", ["poisson", "quasipoisson", "negbin", "gamma", "tweedie"])
@pytest.mark.parametrize("eta", [0.0, 5.0])
def test_upper_bounds_never_fall_as_the_error_grows(name, eta):
    variances = np.geomspace(1e-4, 1e3, 60)
    forecast = Forecast(np.full((1, 60), eta), variances, np.ones(1))
    family = FAMILIES[name]()
    _, upper = family.interval(forecast, 0.9, ResidualSummary(100, 90, True, True))
    assert (np.diff(upper) >= 0).all()


class TestGroups:
    @pytest.fixture
    def d(self, rng):
        g = np.arange(300) % 30 + (np.arange(300) > 250) * (np.arange(300) % 7)
        d = pd.DataFrame({"g": g, "x": rng.normal(size=40)[g] + rng.normal(size=300)})
        return d.assign(y=rng.normal(d.x + rng.normal(size=40)[g]))

    def test_errors_are_those_of_leaving_each_group_out(self, d):
        whole = np.polyfit(d.x, d.y, 1)
        moves = [np.polyfit(d.x[d.g != g], d.y[d.g != g], 1) - whole for g in set(d.g)]
        errors = gam("y ~ linear(x)", d, groups="g").coefficients().se
        assert_allclose(errors[::-1], np.linalg.norm(moves, axis=0), rtol=1e-5)

    def test_labels_equal_a_columns_name(self, d):
        by_name, by_labels = (gam("y ~ x", d, groups=g) for g in ("g", d.g.astype(str)))
        assert_allclose(by_name.confidence_interval(), by_labels.confidence_interval())

    def test_they_survive_an_update(self, d):
        fit = gam("y ~ linear(x)", d, groups="g")
        assert_allclose(fit.update(max_terms=3).coefficients(), fit.coefficients())

    def test_the_summary_counts_them(self, d):
        assert f"by {d.g.nunique()} groups" in str(gam("y ~ x", d, groups="g").summary())
