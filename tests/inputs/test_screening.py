"""No messy table is fitted in silence, and every summary counts the rows."""

import numpy as np
import pandas as pd
import pytest

import fppr

FITS = {
    "ppr": lambda data: fppr.ppr("y ~ .", data=data, nterms=1),
    "classify": lambda data: fppr.ppr_classify("y > 0.5 ~ .", data=data, nterms=1),
    "cv": lambda data: fppr.ppr_cv("y ~ .", data=data, max_terms=1),
    "ensemble": lambda data: fppr.ppr_ensemble("y ~ .", data=data, folds=2, repeats=1),
}
NUMBERS = [f"{k / 8}" for k in range(100)]


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["?", *NUMBERS[1:]], r"because of '\?'.*na_values"),
        ([text.replace(".", ",") for text in NUMBERS], "'0,0'.*decimal=','"),
        ([f"id{k}" for k in range(100)], "'id0'.*identifier"),
        (pd.date_range("2020", periods=100).astype(str), "dates as text.*parse_dates"),
        (["north", "North", "south"], "'north' and 'North'"),
        (["north", "north ", "south"], "'north' and 'north '"),
        (["north", "", "south"], "empty level"),
        (["late", "lost"] + [None] * 18, "missing in 90, first at row 'r2'"),
    ],
)
def test_a_messy_column_is_named_before_any_fit(frame, fit, cells, message):
    messy = frame.assign(notes=np.resize(np.array(cells, object), 100))
    with pytest.raises(fppr.PPRWarning, match=f"notes.*{message}"):  # As the tests' settings say.
        FITS[fit](messy)


@pytest.mark.parametrize("fit", ["ppr", "cv", "ensemble"])
def test_a_stray_cell_in_the_response(frame, fit):
    with pytest.raises(ValueError, match=r"y .*because of '\?'"):
        FITS[fit](frame.assign(y=["?", *NUMBERS[1:]]))


def test_measurements_are_not_classes(xy):
    with pytest.raises(ValueError, match=r"100 classes for 100 rows.*Fit a regression"):
        fppr.ppr_classify(*xy)


def test_as_many_columns_as_rows(xy):
    with pytest.warns(fppr.PPRWarning, match="3 columns .* for only 3 rows"):
        fppr.ppr(xy[0][:3], xy[1][:3], nterms=1)


def test_years_and_ordered_categories_are_ordinary_factors(frame):
    years, origin = (
        np.resize(["2019", "2020", "2021", "2022"], 100),
        ["USA"] * 50 + ["non-USA"] * 50,
    )
    assert FITS["ppr"](frame.assign(year=years, origin=fppr.factor(origin))).p == 10


@pytest.mark.parametrize("fit", FITS)
def test_summaries_count_the_rows(frame, fit):
    frame.loc[["r1", "r2"], "a"] = frame.loc[["r2"], "g"] = None
    assert "Rows: 98 used, 2 dropped for missing values (a 2, g 1)." in str(
        FITS[fit](frame).summary()
    )
