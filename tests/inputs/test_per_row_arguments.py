"""Every argument with a value for each row follows `subset` and `na_action`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fppr

pytestmark = pytest.mark.filterwarnings("ignore::fppr.PPRWarning")

FORMULA = "y ~ a + b"
GAM = {"resamples": 0}
CALLS = [
    (fppr.ppr_gam, "offset", GAM),
    (fppr.ppr_gam, "groups", GAM),
    (fppr.ppr_gam, "weights", GAM),
    (fppr.ppr_cv, "groups", {"max_terms": 2}),
    (fppr.ppr_cv, "folds", {"max_terms": 2}),
    (fppr.ppr_ensemble, "groups", {"repeats": 1}),
    (fppr.ppr_ensemble, "folds", {}),
]
every_call = pytest.mark.parametrize(("function", "name", "options"), CALLS)
every_form = pytest.mark.parametrize("form", ["name", "series", "array"])


@pytest.fixture
def d(frame):
    return frame.assign(v=1.0 + np.arange(100) % 6)


def given(d, form):
    return {"name": "v", "series": d.v[::-1], "array": d.v.to_numpy()}[form]


def effect(fit, d):
    return fit.partial_dependence("a", d.fillna(1), points=4).prediction


@every_call
@every_form
def test_a_missing_value_drops_its_row(d, function, name, options, form):
    d.loc["r4", "v"] = np.nan
    fit = function(FORMULA, data=d, **{name: given(d, form)}, **options)
    kept = d.dropna()
    same = function(FORMULA, data=kept, **{name: given(kept, form)}, **options)
    assert_allclose(effect(fit, d), effect(same, d))


@every_call
@every_form
def test_rows_outside_the_subset_change_nothing(d, function, name, options, form):
    d.loc[d.c > 1, "v"] = 1000
    fit = function(FORMULA, data=d, subset="c <= 1", **{name: given(d, form)}, **options)
    kept = d[d.c <= 1]
    same = function(FORMULA, data=kept, **{name: given(kept, form)}, **options)
    assert_allclose(effect(fit, d), effect(same, d))


@every_call
def test_fail_names_the_argument(d, function, name, options):
    d.loc["r4", "v"] = np.nan
    with pytest.raises(ValueError, match=f"the {name} has a missing value, first at row 'r4'"):
        function(FORMULA, data=d, na_action="fail", **{name: "v"}, **options)


def test_exclude_pads_a_row_without_an_offset(d):
    d.loc["r4", "v"] = np.nan
    fit = fppr.ppr_gam(FORMULA, data=d, offset="v", na_action="exclude", **GAM)
    assert fit.fitted_values.isna().equals(d.v.isna())


@pytest.mark.parametrize("function", [fppr.ppr_gam, fppr.ppr_cv, fppr.ppr_ensemble])
def test_an_offset_in_the_place_of_the_decision_is_refused(xy, function):
    fit = function(*xy, **({"repeats": 1} if function is fppr.ppr_ensemble else {"max_terms": 1}))
    with pytest.raises((TypeError, ValueError), match="decision"):
        fit.predict(xy[0], np.ones(100))
