"""Offsets, in the formula and as an argument."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from .helpers import gam


@pytest.fixture
def rate(table):
    return gam("count ~ a + b + offset(log(time))", table, family="poisson")


def test_new_rows_bring_their_own_offset(rate, table):
    assert_allclose(rate.predict(table.assign(time=2 * table.time)), 2 * rate.fitted_values)


@pytest.mark.parametrize("offset", [1, np.ones(300)])
def test_the_argument_adds_to_the_formulas(rate, table, offset):
    assert_allclose(rate.predict(table, offset=offset), np.e * rate.predict(table))
    assert np.all(offset == 1)


def test_contributions_need_no_offset(rate, table):
    parts = rate.intercept + rate.contributions(table[["a", "b"]]).sum(axis=1)
    assert_allclose(np.exp(parts) * table.time, rate.fitted_values)


def test_projections_need_no_offset(rate, table):
    assert_allclose(rate.project(table[["a", "b"]]), rate.project())


def test_the_training_rows_take_no_offset(rate):
    with pytest.raises(ValueError, match="goes with new rows"):
        rate.predict(offset=0)


@pytest.mark.parametrize("form", ["formula", "name", "series", "arrays"])
@pytest.mark.parametrize("changes", [None, {"max_terms": 7}, {"weights": np.ones(300)}])
def test_every_form_gives_one_fit(rate, table, form, changes):
    table["exposure"] = np.log(table.time)
    if form == "formula":
        fit = rate
    elif form == "arrays":
        fit = gam(table[["a", "b"]], table["count"], family="poisson", offset=table.exposure)
    else:
        given = "exposure" if form == "name" else table.exposure[::-1]
        fit = gam("count ~ a + b", table, family="poisson", offset=given)
    if changes:
        fit = fit.update(**changes)
    offset = table.exposure if form in ("series", "arrays") else None
    assert_allclose(fit.predict(table, offset=offset), rate.fitted_values, 1e-7)


def test_an_array_must_be_given_again(table):
    fit = gam(table[["a", "b"]], table.y, offset=table.time)
    with pytest.raises(ValueError, match="pass offset="):
        fit.predict(table)


def test_for_numbers_it_is_taken_from_the_response(table):
    shifted = gam(table[["a", "b"]], table.y + table.time, offset=table.time)
    assert_allclose(shifted.residuals, gam("y ~ a + b", table).residuals, atol=1e-8)


def test_a_contrast_takes_an_array_offset_row_by_row(table):
    d = table.assign(o=np.log(table.time))
    fits = (gam("count ~ linear(a)", d, family="poisson", offset=o) for o in ("o", d.o))
    by_name, by_array = (fit.contrast({"a": (0, 1)}) for fit in fits)
    assert_allclose(by_array, by_name)
