"""Tables that both generations of R saved. tests/reference/saved_tables.R wrote them."""

import math

import numpy as np
import pandas as pd
import pytest

import fppr

from ..reference import store


@pytest.fixture(params=store.GENERATIONS)
def folder(request):
    return store.folder(request.param)


@pytest.fixture
def kinds(folder):
    return fppr.read_r_data(folder / "table.rds")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("double", [1 / 3, np.nan, -1e-310]),
        ("whole", [7, -2, 0]),
        ("gaps", [1, np.nan, 3]),
        ("counted", [1, 2, 3]),
        ("flag", [True, False, True]),
        ("unsure", pd.array([True, None, False])),
        ("text", ["größe", np.nan, "NA"]),
        ("digits", ["1.5", np.nan, "3"]),
        ("kind", pd.Categorical(["b", None, "a"], ["b", "never", "a"])),
        ("rank", pd.Categorical(["2", "1", "2"], ["2", "1"], ordered=True)),
        ("day", np.array(["2024-02-29", "NaT", "1066-10-14"], "datetime64[s]")),
        ("lapse", [1.0, 2.0, 3.0]),
        ("m.b", [4, 5, 6]),
    ],
)
def test_a_column_keeps_its_type_and_values(kinds, name, values):
    pd.testing.assert_series_equal(kinds[name], pd.Series(values, name=name), check_exact=True)


def test_a_time_keeps_its_zone_and_its_bits(kinds):
    assert str(kinds.time.dt.tz) == "America/New_York"
    seconds = fppr.evaluate("as.numeric(time)", kinds)
    np.testing.assert_array_equal(seconds, [1700000000.1234567, np.nan, 0])


def test_a_scaled_column_is_a_plain_one(kinds):
    assert kinds.scaled.tolist() == fppr.evaluate("scale(x)", {"x": [1, 2, 4]}).tolist()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("named", pd.DataFrame({"u": [1.0, 2], "v": [3, math.pi]}, index=["p", "q"])),
        ("bare", pd.DataFrame({"V1": ["a", np.nan], "V2": ["c", "d"]})),
        ("filtered", pd.DataFrame({"x": [4, 2]}, index=[3, 1])),
        ("train", pd.DataFrame({"x": [4, 2]}, index=[3, 1])),
    ],
)
def test_a_table_by_name(folder, name, expected):
    pd.testing.assert_frame_equal(fppr.read_r_data(folder / "tables.RData", name), expected)


@pytest.mark.parametrize(
    ("file", "name", "cause"),
    [
        ("tables.RData", None, r"'kinds', .*'split\$test'. Pass one of those"),
        ("tables.RData", "model", "Pass one of those"),
        ("tables.RData", "listed", "column 'x' is a list"),
        ("table.rds", "kinds", "leave name out"),
        ("rock.rds", None, "class 'ppr.form', 'ppr', not a data frame"),
    ],
)
def test_refusals_name_the_cause(folder, file, name, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.read_r_data(folder / file, name)
