"""Signs, shapes and periods."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fppr

from .helpers import gam


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("part", ["s(x, shape='increasing')", "index(x, z, shape='increasing')"])
def test_a_monotone_curve_never_falls(rng, part):
    d = pd.DataFrame(rng.uniform(size=(400, 2)), columns=["x", "z"])
    d["y"] = rng.normal(5 / (1 + np.exp(-25 * (d.x - 0.5))), 0.6)
    curve = gam(f"y ~ {part}", d).predict(pd.DataFrame({"x": np.linspace(0, 1, 5001), "z": 0.5}))
    assert (np.maximum.accumulate(curve) - curve).max() < 1e-7


def test_an_entrys_interval_stays_within_its_sign(table):
    fit = gam("I(a + y) ~ index(a, c, time, sign='+')", table)
    assert fit.tidy().lower.min() == 0


def test_a_contrasts_interval_stays_within_its_shape(table):
    assert gam("y ~ s(c, shape='increasing')", table).contrast({"c": (0, 1)}).lower.item() == 0


def test_each_sign_goes_to_its_own_argument(table):
    def entries(inside):
        fit = gam(f"I(c - a * b + y / 3) ~ index({inside}, shape='increasing')", table)
        return fit.tidy().set_index("variable").estimate.sort_index()

    swapped = entries("a:b, c, sign=c('-', '+')")
    assert_allclose(swapped, entries("c, a:b, sign=c('+', '-')"), atol=1e-3)


def test_a_minus_in_an_index_is_refused(table):
    with pytest.raises(ValueError, match="sign"):
        gam("y ~ index(a, -b)", table)


class TestACyclicSmooth:
    @pytest.fixture
    def d(self, rng):
        month = np.tile(np.arange(1, 13), 30)
        truth = 10 * np.sin(np.pi * (month - 0.5) / 6)
        return pd.DataFrame({"month": month, "truth": truth, "y": rng.normal(truth)})

    def test_the_last_month_is_not_the_first(self, d):
        fit = gam("y ~ s(month, bs='cc', period=12)", d)
        assert_allclose(fit.fitted_values, d.truth, atol=0.6)

    def test_it_repeats_at_its_period(self, d):
        fit = gam("y ~ s(month, bs='cc', period=12)", d)
        assert_allclose(fit.predict(d.assign(month=d.month + 12)), fit.predict(d))

    @pytest.mark.parametrize("count", [12, 400])
    def test_equally_spaced_values_need_a_period(self, rng, count):
        d = {"time": np.tile(np.arange(count), 3), "y": rng.normal(size=3 * count)}
        with pytest.raises(ValueError, match=f"period={count}.*period={count - 1}"):
            fppr.ppr_gam("y ~ s(time, bs='cc')", d)


@pytest.mark.parametrize("part", ["s(x)", "s(x, shape='increasing')", "x"])
def test_one_wild_value_leaves_the_rest_of_a_curve(rng, part):
    x = rng.normal(size=300)
    truth = np.tanh(2 * x)
    fit = gam(f"y ~ {part}", {"x": [999999, *x], "y": [0, *rng.normal(truth, 0.5)]})
    assert np.std(fit.fitted_values[1:] - truth) < 0.12


def test_a_shape_constrains_no_other_term(table):
    d = table.assign(y=np.cos(2 * table.a - table.b) + table.c + table.y / 20)
    free, shaped = (
        gam(f"y ~ index(a, b) + s(time) + s(c{shape})", d) for shape in ("", ", shape='increasing'")
    )
    assert_allclose(shaped.fitted_values, free.fitted_values, atol=0.01)
