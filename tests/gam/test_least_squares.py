"""`linear()` is least squares or maximum likelihood, and reports only what can be estimated."""

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.stats
from numpy.testing import assert_allclose

import fppr

from .helpers import gam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_raw_cubic_is_the_centred_one(rng, family):
    d = pd.DataFrame({"year": rng.integers(2000, 2021, 300) * 1.0})
    d["c"] = d.year - 2010
    d["y"] = rng.poisson(np.exp(1 + (d.c / 10) ** 3))
    raw, centred = (
        gam(f"y ~ linear({v} + I({v}^2) + I({v}^3))", d, family=family).coefficients().iloc[-1]
        for v in ("year", "c")
    )
    assert_allclose(raw, centred, rtol=1e-4)


def test_timestamps_have_the_errors_of_their_difference(rng):
    d = pd.DataFrame({"start": 1.4e9 + rng.uniform(0, 3e8, 240), "t": np.arange(240) % 2})
    d["end"] = d.start + 60 + 3 * d.t + rng.normal(0, 2, 240)
    raw, short = (gam(f"{y} ~ linear(start + t)", d) for y in ("end", "I(end - start)"))
    assert_allclose(raw.coefficients().loc["t"], short.coefficients().loc["t"], rtol=1e-4)


def test_without_spare_rows_there_are_estimates_but_no_errors():
    d = {"A": list("aabb"), "B": list("cdcd"), "y": [3.1, 4.7, 2.2, 5.9]}
    table = gam("y ~ linear(A * B)", d).coefficients()
    assert_allclose(table.estimate, [3.1, -0.9, 1.6, 2.1])
    assert table.drop(columns="estimate").isna().all(axis=None)


def test_the_scale_is_the_weighted_deviance_for_each_spare_row(table):
    fit = gam("y ~ linear(a)", table, weights="time")
    assert_allclose(fit.scale, fit.deviance / 298)


def test_a_gamma_fits_aic_is_at_the_best_shape(table):
    d = table.assign(amount=np.exp(3 * table.y))
    fit = gam("amount ~ linear(a)", d, family="gamma")

    def loss(shape):
        return -scipy.stats.gamma.logpdf(d.amount, shape, scale=fit.fitted_values / shape).sum()

    least = scipy.optimize.minimize_scalar(loss, bounds=(0.01, 100)).fun
    assert_allclose(fit.aic, 2 * least + 2 * 3, atol=1e-3)


def test_the_covariance_is_that_of_least_squares(table):
    fit = gam("y ~ linear(a + b)", table)
    x = np.column_stack([np.ones(300), table.a, table.b])
    assert_allclose(fit.vcov(), fit.scale * np.linalg.inv(x.T @ x))


def test_no_p_value_is_zero(table):
    fit = gam("I(a + y / 1e6) ~ linear(a)", table)
    assert min(fit.coefficients().p_value["a"], fit.anova().p_value["a"]) > 0


def test_the_first_level_changes_no_test(table):
    tables = [table.assign(g=pd.Categorical(table.g, list(order))) for order in ("uvw", "wuv")]
    one, other = (gam("y ~ linear(a * g)", d).anova() for d in tables)
    assert_allclose(one, other, rtol=1e-8)


class TestAnEmptyCell:
    @pytest.fixture
    def d(self, rng):
        cells = [
            ("old", "east"),
            ("old", "north"),
            ("old", "west"),
            ("new", "north"),
            ("new", "west"),
        ]
        return pd.DataFrame(cells * 10, columns=["drug", "site"]).assign(y=rng.normal(size=50))

    def test_a_contrast_through_it_is_refused(self, d):
        with pytest.raises(ValueError, match="have no prediction"):
            gam("y ~ linear(drug * site)", d).contrast({"drug": ("old", "new")})

    def test_a_contrast_elsewhere_is_the_difference_of_means(self, d):
        west = d[d.site == "west"]
        found = gam("y ~ linear(drug * site)", d).contrast({"drug": ("old", "new")}, data=west)
        means = west.groupby("drug").y.mean()
        assert_allclose(found.estimate, means["new"] - means["old"])

    def test_it_predicts_as_missing(self, d):
        fit = gam("y ~ linear(drug * site)", d)
        with pytest.warns(fppr.PPRWarning):
            assert np.isnan(fit.predict(pd.DataFrame({"drug": ["new"], "site": ["east"]}))).all()


@pytest.mark.parametrize("lone", ["a", "zz"], ids=["the reference", "another"])
def test_a_lone_level_is_cautioned_wherever_it_sorts(table, lone):
    d = table.assign(g=[lone, *table.g[1:]])
    with pytest.warns(fppr.PPRWarning, match="alone decides"):
        fppr.ppr_gam("y ~ linear(g)", d, robust=True)


def test_a_class_that_a_level_lacks_is_cautioned():
    counts = {"cold": [5, 16, 13, 2, 0], "warm": [0, 6, 13, 10, 7]}
    rows = [(t, grade) for t, row in counts.items() for grade in np.repeat(list("abcde"), row)]
    with pytest.warns(fppr.PPRWarning, match="coefficient is infinite"):
        fppr.ppr_gam("grade ~ linear(t)", pd.DataFrame(rows, columns=["t", "grade"]))


def test_an_update_removes_a_term_from_inside_its_part(table):
    fit = gam("y ~ linear(b + a)", table).update(". ~ . - linear(a)")
    assert list(fit.anova().index) == ["b"]
