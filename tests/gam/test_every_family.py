"""What must hold of any family. A new one needs only its line in `DRAWS`."""

import pickle
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import fppr
from fppr._gam.families import FAMILIES, FamilyName, Forecast, Observations
from fppr._gam.inference.rows import training_fit

from ..reference.compare import assert_same_bits, quietly
from .helpers import differences, gam, within

# For each family: the mean at a signal near 0, and responses that have that mean.
DRAWS = {
    "gaussian": (lambda s: 30 + 5 * s, lambda rng, mean: rng.normal(mean, 3)),
    "t": (lambda s: 30 + 5 * s, lambda rng, mean: mean + 2 * rng.standard_t(3, mean.size)),
    "huber": (lambda s: 30 + 5 * s, lambda rng, mean: mean + 2 * rng.standard_t(3, mean.size)),
    "poisson": (lambda s: 20 * np.exp(s / 2), lambda rng, mean: rng.poisson(mean)),
    "quasipoisson": (lambda s: 20 * np.exp(s / 2), lambda rng, mean: rng.negative_binomial(mean / 2, 1 / 3)),
    "negbin": (lambda s: 20 * np.exp(s / 2), lambda rng, mean: rng.negative_binomial(5, 5 / (5 + mean))),
    "gamma": (lambda s: 20 * np.exp(s / 2), lambda rng, mean: rng.gamma(4, mean / 4)),
    "tweedie": (lambda s: 4 * np.exp(s / 2), lambda rng, mean: rng.gamma(rng.poisson(2 * mean**0.5), mean**0.5 / 2)),
    "binomial": (lambda s: expit(2 * s - 0.5), lambda rng, mean: rng.binomial(1, mean)),
    "multinomial": (lambda s: softmax(np.outer(s, [2, 0, -2]), axis=1), lambda rng, mean: rng.multinomial(1, mean).argmax(axis=1)),
}  # fmt: skip

pytestmark = pytest.mark.parametrize("name", FAMILIES)


def sample(name, seed, n=400):
    """Return x, the true mean, and y."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 2))
    mean_at, draw = DRAWS[name]
    mean = mean_at(np.sin(x[:, 0] + 0.5 * x[:, 1]))
    return x, mean, draw(rng, mean)


def fitted(name, seed=0, n=400, **options):
    x, _, y = sample(name, seed, n)
    return gam(x, y, family=name, **options)


def a_few_rows(name):
    """Return a family whose scale is not 1, with weighted rows and a value of eta for each."""
    fit = fitted(name, n=12, nterms=0)._fit
    rng = np.random.default_rng(0)
    observed = Observations(fit.observed.y, *rng.uniform(0.5, 2, (2, 12)))
    intercept = fit.posterior.predictor.terms[0].coefficients
    return fit.family, observed, intercept + rng.normal(size=(len(intercept), 12))


def test_a_type_checker_knows_it(name):
    assert name in get_args(FamilyName)


def test_the_score_is_the_slope_of_the_loss(name):
    family, observed, eta = a_few_rows(name)
    slopes = differences(
        lambda e: family.half_deviance(observed, e.reshape(eta.shape)), eta.ravel()
    )
    assert_allclose(family.derivatives(observed, eta)[0].ravel(), -slopes, rtol=1e-5, atol=1e-6)


def test_the_weight_is_the_curvature_of_the_loss_at_a_perfect_fit(name):
    family, observed, eta = a_few_rows(name)
    perfect = replace(observed, y=family.link.mean(eta))

    def score(change):
        return family.derivatives(perfect, eta + change[:, None])[0]

    curvature = -differences(score, np.zeros(len(eta)))
    assert_allclose(family.derivatives(perfect, eta)[1], curvature, rtol=1e-5, atol=1e-6)


def test_the_links_slopes(name):
    family, _, eta = a_few_rows(name)
    slopes = differences(lambda change: family.link.mean(eta + change[:, None]), np.zeros(len(eta)))
    assert_allclose(family.link.slopes(eta), slopes.swapaxes(0, 1), rtol=1e-5, atol=1e-6)


def test_the_link_undoes_its_inverse(name):
    family, _, eta = a_few_rows(name)
    assert_allclose(family.link.eta(family.link.mean(eta)), eta, atol=1e-9)


@pytest.mark.slow
def test_a_constants_interval_is_as_wide_as_its_estimates_vary(name):
    rng = np.random.default_rng(0)
    mean_at, draw = DRAWS[name]
    mean = mean_at(np.zeros(200))
    fits = [gam(range(200), draw(rng, mean), family=name, nterms=0) for _ in range(150)]
    spread = np.std([fit.fitted_values[0] for fit in fits], axis=0)
    widths = [np.ptp(fit.confidence_interval([0]), axis=0)[0] for fit in fits]
    assert_allclose(np.mean(widths, axis=0), 2 * 1.96 * spread, rtol=0.18)


@pytest.mark.slow
def test_bands_cover_the_mean(name):
    shares = []
    for seed in range(8):
        x, mean, y = sample(name, seed)
        shares.append(within(mean, gam(x, y, family=name).confidence_interval()).mean())
    assert 0.87 < np.mean(shares) < 0.998


def test_bands_stay_in_the_range_of_the_mean(name):
    fit = fitted(name, n=30, nterms=1)
    bounds = np.array(fit.confidence_interval(level=0.9999))
    family = fit._fit.family
    least, most = family.link.bounded(np.array([-np.inf, np.inf]))
    assert within(bounds, (least, most)).all()
    assert within(fit.fitted_values, bounds).all()


def test_intervals_cover_new_responses(name):
    if not FAMILIES[name].takes_numbers:
        pytest.skip("labels have no intervals")
    fit = fitted(name)
    x, _, y = sample(name, 1, 4000)
    most = 1 if FAMILIES[name].has_classes else 0.95  # Whole bounds cover more than they must.
    assert 0.87 < within(y, fit.predict_interval(x)).mean() <= most


def test_intervals_hold_only_responses_that_the_family_allows(name):
    if not FAMILIES[name].takes_numbers:
        pytest.skip("labels have no intervals")
    bounds = fitted(name, n=30, nterms=1).predict_interval(level=0.9999)
    assert FAMILIES[name].allows(np.array(bounds)).all()


@pytest.mark.parametrize("way", ["file", "pickle"])
def test_saving_keeps_the_intervals_and_the_summary(name, way, tmp_path):
    fit = fitted(name, resamples=2)
    fit.save(tmp_path / "fit", data=True)
    again = fppr.load(tmp_path / "fit") if way == "file" else pickle.loads(pickle.dumps(fit))
    assert_same_bits(again.confidence_interval(), fit.confidence_interval())
    assert str(again.summary()) == str(fit.summary())


def test_an_update_without_changes_gives_the_same_fit(name):
    fit = fitted(name, weights=np.resize([1, 2, 3], 400), counted=True)
    again = quietly(fit.update)
    assert_allclose(again.confidence_interval(), fit.confidence_interval(), rtol=1e-9)


@pytest.mark.parametrize(("n", "p"), [(2, 1), (3, 2), (5, 5), (20, 60)])
@pytest.mark.parametrize("nterms", [None, 2])
@pytest.mark.slow
def test_tiny_and_wide_tables_give_finite_results(name, n, p, nterms):
    x = np.random.default_rng(n).normal(size=(n, p))
    y = np.arange(n) == 1 if FAMILIES[name].has_classes else 1 + np.arange(n) % 3
    fit = gam(x, y, family=name, nterms=nterms, resamples=2 if n > 3 else 0)
    assert np.isfinite(quietly(fit.confidence_interval, 3 * x)).all()
    assert np.isfinite(fit.tidy()[["estimate", "se"]]).all(axis=None)


def test_intervals_never_narrow_as_the_mean_grows_uncertain(name):
    if not FAMILIES[name].takes_numbers:
        pytest.skip("labels have no intervals")
    fit = fitted(name, nterms=0)._fit
    variances = np.append(0, 10.0 ** np.arange(-3, 9))
    eta = np.full((1, variances.size), fit.posterior.predictor.beta[0])
    seen = fit.family.residual_summary(training_fit(fit))
    lower, upper = fit.family.interval(Forecast(eta, variances, np.array([20])), 0.9, seen)
    assert (np.diff(lower) <= 0).all()
    assert (np.diff(upper) >= 0).all()


def test_counted_weights_equal_repeated_rows(name):
    x, _, y = sample(name, 0, 150)
    counts = np.resize([0, 1, 3], 150)
    options = {"family": name, "counted": True, "resamples": 2}
    weighted = gam(x, y, weights=counts, **options)
    repeated = gam(x.repeat(counts, axis=0), y.repeat(counts), **options)
    assert_same_bits(weighted.confidence_interval(x[1:3]), repeated.confidence_interval(x[1:3]))


def test_the_scale_of_relative_weights_does_not_matter(name):
    weights = np.resize([1.0, 2, 4], 400)
    light, heavy = (fitted(name, weights=weights * size, counted=False) for size in (2**-30, 2**30))
    assert_same_bits(light.confidence_interval(), heavy.confidence_interval())


@pytest.mark.slow
def test_sandwich_errors_agree_with_a_true_model(name):
    own, robust = (
        fitted(name, n=1500, robust=flag).confidence_interval() for flag in (False, True)
    )
    assert np.ptp(robust, axis=0).mean() == pytest.approx(np.ptp(own, axis=0).mean(), rel=0.15)
