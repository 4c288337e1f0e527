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
NOT_CATEGORIES = [
    (["?", *NUMBERS[1:]], r"because of '\?'.*na_values"),
    (["1", "2", "3", "n/a"] * 25, "because of 'n/a'"),
    ([text.replace(".", ",") for text in NUMBERS], "'0,0'.*decimal=','"),
    (NUMBERS[:25] * 4, "holds numbers.*as.numeric"),
    ([f"id{k}" for k in range(100)], "'id0'.*identifier"),
    (pd.date_range("2020", periods=100).astype(str), "dates as text.*parse_dates"),
]


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(("cells", "cause"), NOT_CATEGORIES)
def test_text_that_cannot_be_categories_is_refused(frame, fit, cells, cause):
    with pytest.raises(ValueError, match=rf"notes.*{cause}.*factor\(notes\) or .* Categorical"):
        FITS[fit](frame.assign(notes=list(cells)))


@pytest.mark.filterwarnings("ignore:there are .* columns")
@pytest.mark.parametrize("cells", [cells for cells, _ in NOT_CATEGORIES])
def test_factor_or_a_categorical_says_that_the_levels_are_meant(frame, cells):
    data = frame.assign(notes=list(cells), declared=pd.Categorical(cells))
    for term in ("factor(notes)", "declared"):
        assert fppr.ppr(f"y ~ {term}", data=data, nterms=1).p == len(set(cells))


def test_numbers_are_classes_only_if_they_are_declared(xy):
    labels = ["1", "2", "3", "?"] * 25
    with pytest.raises(ValueError, match=r"because of '\?'.*Categorical"):
        fppr.ppr_classify(xy[0], labels, nterms=1)
    assert len(fppr.ppr_classify(xy[0], pd.Categorical(labels), nterms=1).classes) == 4


@pytest.mark.parametrize("function", [fppr.ppr_classify, fppr.ppr_cv, fppr.ppr_ensemble])
@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("offset(b)", "offset.*Subtract it.*For R's fit, remove it"),
        ("(1 | g)", r"random effect.*ppr_gam.*write I\(1 \| g\)"),
        ("(1 | c)", "random effect"),
        ("(b | g)", "random effect"),
        ("(1 + b | g)", "random effect"),
        ("(1 | g/c)", "random effect"),
    ],
)
def test_what_only_ppr_gam_fits_is_refused(frame, function, term, cause):
    with pytest.raises(ValueError, match=cause):
        function(f"y > 0.5 ~ a + {term}", data=frame)


def test_a_bar_inside_a_call_is_a_logical_or(frame):
    assert fppr.ppr("y ~ a + I(1 | b)", data=frame, nterms=1).xnames[-1] == "I(1 | b)TRUE"


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (pd.date_range("2020", periods=25).astype(str), "dates as text.*parse_dates"),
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
