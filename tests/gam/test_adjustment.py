"""No penalty undoes an adjustment, or hides the uncertainty of a weak effect."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import fppr

from .helpers import gam

COLUMNS = [f"x{k}" for k in range(8)]
PLAIN = " + ".join(COLUMNS)
INDEX = f"index({', '.join(COLUMNS)})"
adjusting = pytest.mark.parametrize("terms", [PLAIN, INDEX], ids=["pursuit", "index"])


def confounded(seed, curve=lambda u: 0.2 * u, n=400):
    """The treatment t has no effect."""
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 8)), columns=COLUMNS)
    u = (d.x0 + d.x1 + d.x2) / 3**0.5
    return d.assign(t=rng.binomial(1, expit(2 * u)), y=curve(u) + rng.normal(size=n))


def treatment(formula, data, **options):
    return gam(formula, data, **options).coefficients().loc["t"]


@adjusting
@pytest.mark.parametrize("seed", range(4))
def test_a_weak_confounder_is_adjusted_for_as_by_least_squares(terms, seed):
    """The dose is straight in the columns, so nothing is left for a curve to adjust."""
    d = confounded(seed)
    d["t"] = d.x0 + d.x1 + d.x2 + np.random.default_rng(seed + 100).normal(size=len(d))
    linear = treatment(f"y ~ linear(t + {PLAIN})", d)
    assert abs(treatment(f"y ~ linear(t) + {terms}", d).estimate - linear.estimate) < linear.se / 3


@adjusting
def test_a_confounder_of_whole_groups_is_adjusted_for(terms):
    people = confounded(0, lambda u: u, 100).assign(id=range(100))
    d = people.iloc[np.arange(100).repeat(8)]
    d = d.assign(y=d.y + np.random.default_rng(0).normal(size=800))
    linear = treatment(f"y ~ linear(t + {PLAIN}) + (1 | id)", d)
    found = treatment(f"y ~ linear(t) + {terms} + (1 | id)", d)
    assert abs(found.estimate - linear.estimate) < linear.se / 2


@adjusting
def test_the_model_contains_the_linear_one(terms):
    d = confounded(1)
    linear = gam(f"y ~ linear(t + {PLAIN})", d)
    assert gam(f"y ~ linear(t) + {terms}", d).deviance <= linear.deviance * (1 + 1e-6)


@adjusting
def test_too_few_rows_for_the_lines_are_refused(terms):
    with pytest.raises(ValueError, match="rows"):
        gam(f"y ~ linear(t) + {terms}", confounded(0, n=8))


def test_an_error_allows_for_a_bend_that_the_search_left_out():
    d = confounded(5, lambda u: np.tanh(2 * u) / 2)
    fit = gam(f"y ~ linear(t) + {PLAIN}", d)
    linear = treatment(f"y ~ linear(t + {PLAIN})", d)
    assert fit.mu == 0
    assert fit.coefficients().se["t"] > 1.02 * linear.se


@adjusting
def test_every_table_has_the_same_test_of_a_treatment(terms):
    fit = gam(f"y ~ linear(t) + {terms}", confounded(5, lambda u: np.tanh(2 * u) / 2))
    others = [fit.anova().p_value["t"], fit.contrast({"t": (0, 1)}).p_value.item()]
    assert_allclose(others, fit.coefficients().p_value["t"], rtol=1e-6)


class TestAPursuitThatFindsNothing:
    @pytest.fixture
    def d(self):
        return confounded(0, lambda u: 0 * u)

    @pytest.fixture
    def fit(self, d):
        fit = gam(f"y ~ {PLAIN}", d)
        assert fit.mu == 0
        return fit

    def test_a_contrast_is_the_linear_models(self, d, fit):
        slope = gam(f"y ~ linear({PLAIN})", d).coefficients().loc["x0"]
        assert_allclose(fit.contrast({"x0": (0, 1)}).iloc[0], slope, rtol=1e-5)

    def test_anova_says_why_it_has_no_test(self, fit):
        with pytest.warns(fppr.PPRWarning, match="nothing to test"):
            assert fit.anova().empty

    def test_a_band_is_wider_far_out(self, d, fit):
        rows = pd.DataFrame(np.outer([0, 2], np.ones(8)), columns=COLUMNS)
        near, far = np.ptp(fit.confidence_interval(rows), axis=0)
        assert far > 3 * near

    def test_an_effect_has_a_band_that_is_wider_at_its_ends(self, fit):
        widths = fit.partial_dependence("x0", points=3).eval("upper - lower")
        assert widths[0] > 1.3 * widths[1]


@pytest.mark.parametrize("constraints", ["", ", sign='+', shape='increasing'"])
@pytest.mark.slow
def test_a_weak_mixture_is_covered(constraints):
    def covers(seed):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame(rng.integers(0, 4, (300, 5)) * 1.0, columns=list("abcde"))
        d["y"] = 0.2 * d.mean(axis=1) + rng.normal(size=300)
        fit = gam(f"y ~ index(a, b, c, d, e{constraints})", d)
        row = fit.contrast(dict.fromkeys("abcde", (1, 2))).iloc[0]
        return row.lower <= 0.2 <= row.upper

    assert sum(map(covers, range(12))) >= 10


def test_a_saved_study_keeps_its_errors(tmp_path):
    fit = gam(f"y ~ linear(t) + {INDEX}", confounded(5, np.tanh))
    fit.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(fppr.load(tmp_path / "fit").coefficients(), fit.coefficients())


def test_a_slope_that_the_terms_miss_is_not_reported_as_nothing():
    d = confounded(0, lambda u: 0 * u, n=2000)
    d["y"] += 3 * d.x0**2 + 0.08 * d.x7
    row = gam(f"y ~ {PLAIN}", d, nterms=1).contrast({"x7": (0, 1)}).iloc[0]
    assert row.lower < 0.08 < row.upper
    assert row.p_value < 0.05


@pytest.mark.parametrize("seed", [122, 23])
def test_a_fit_to_skewed_columns_with_zeros_is_no_worse_than_the_linear_model(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(size=(300, 4)) * (rng.random((300, 4)) < 0.6)
    d = pd.DataFrame(x, columns=list("abcd")).assign(t=rng.integers(0, 2, 300))
    d["y"] = np.log1p(d.a + d.b) + rng.exponential(size=300)
    linear = gam("y ~ linear(t + a + b + c + d)", d)
    assert gam("y ~ linear(t) + a + b + c + d", d).deviance <= linear.deviance * (1 + 1e-6)
