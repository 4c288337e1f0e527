"""A pickle holds the rows and the columns that were fitted, and no others."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest

import fppr

pytestmark = pytest.mark.filterwarnings("ignore::fppr.PPRWarning")

PRIVATE = 1234.56789
FITS = {
    "subset as text": lambda d: fppr.ppr("y ~ scale(a) + g", data=d, nterms=1, subset="y < 100"),
    "arrays beside it": lambda d: fppr.ppr("y ~ a", data=d, nterms=1, subset=d.y < 100, weights=d.w),
    "a missing value": lambda d: fppr.ppr("y ~ a + gappy", data=d, nterms=1),
    "a removed column": lambda d: fppr.ppr("y ~ . - note", data=d[["y", "a", "note"]][1:], nterms=1),
    "every row": lambda d: fppr.ppr("y ~ a + g", data=d[1:], nterms=1, weights="w"),
    "classes": lambda d: fppr.ppr_classify("g ~ a + y", data=d, nterms=1, subset="y < 100"),
    "cv": lambda d: fppr.ppr_cv("y ~ a", data=d, max_terms=1, subset="y < 100"),
    "gam": lambda d: fppr.ppr_gam("y ~ s(a)", data=d, subset="y < 100", offset=d.w, groups=d.person),
    "gam by names": lambda d: fppr.ppr_gam("y ~ a + gappy", data=d, offset="w", groups="person", resamples=0),
    "gam of people": lambda d: fppr.ppr_gam("y ~ s(a) + (1 | person)", data=d, subset="y < 100"),
}  # fmt: skip
each_fit = pytest.mark.parametrize("name", FITS)


@pytest.fixture
def d(frame):
    """Its first row is never fitted, and nor is the column note."""
    d = frame.assign(note="SECRET", w=np.linspace(1, 2, 100), gappy=frame.b)
    d["person"] = pd.Categorical(["SECRET", *np.resize(list("pqrstuvwxyz"), 99)])
    d.loc["r0", ["y", "w", "gappy"]] = PRIVATE, PRIVATE, np.nan
    return d.set_axis(pd.MultiIndex.from_arrays([["SECRET", *d.index[1:]], d.g]))


def restored(result):
    return pickle.loads(pickle.dumps(result))


def assert_is_private(result):
    content = pickle.dumps(result)
    assert b"SECRET" not in content
    assert np.float64(PRIVATE).tobytes() not in content


@each_fit
def test_it_holds_nothing_that_was_not_fitted(d, name):
    assert_is_private(FITS[name](d))


def test_nor_does_a_curve(d):
    assert_is_private(fppr.ppr_gam("y ~ index(a, b)", data=d, subset="y < 100").ridge_functions[0])


def test_nor_does_a_table_beside_the_data(d):
    rest = d[1:].reset_index(drop=True)  # noqa: F841
    assert_is_private(fppr.ppr("rest$y ~ rest$a + rest$b", nterms=1))


@each_fit
def test_it_keeps_its_summary(d, name):
    fit = FITS[name](d)
    assert str(restored(fit).summary()) == str(fit.summary())


@each_fit
def test_it_keeps_its_effects_over_the_training_rows(d, name):
    fit = FITS[name](d)
    ours, theirs = (model.partial_dependence("a", points=3) for model in (restored(fit), fit))
    pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("name", ["arrays beside it", "gam", "gam by names"])
def test_it_can_be_refitted_to_the_same_rows(d, name):
    fit = FITS[name](d)
    ours, theirs = (model.update(max_terms=2).fitted_values for model in (restored(fit), fit))
    assert np.array_equal(ours, theirs)


def test_with_every_row_it_takes_a_smaller_formula(d):
    fit = FITS["every row"](d)
    assert restored(fit).update(". ~ . - g").gof == fit.update(". ~ . - g").gof


def test_without_every_row_a_new_formula_needs_the_data(d):
    with pytest.raises(ValueError, match="pass data="):
        restored(FITS["subset as text"](d)).update(". ~ . - g")


def test_new_data_need_the_arrays_again_even_after_a_refit(d):
    refitted = restored(FITS["arrays beside it"](d)).update(bass=1)
    with pytest.raises(ValueError, match="weights=, subset="):
        refitted.update(data=d)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_keeps_the_whole_table(d, duplicate):
    assert "b" in duplicate(FITS["subset as text"](d)).update(". ~ . + b").xnames
