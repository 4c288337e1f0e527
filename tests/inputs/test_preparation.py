"""`evaluate` and `factor`. tests/reference compares their values with R's."""

import numpy as np
import pandas as pd
import pytest

import fppr

from ..reference.compare import assert_same_bits


@pytest.mark.parametrize("expression", ["scale(a)", "log(abs(b))", "poly(a, 3)", "ns(c, 4)"])
def test_an_expression_has_the_bits_that_it_has_in_a_formula(frame, expression):
    matrix = fppr.ppr(f"y ~ {expression}", data=frame, nterms=1).model_matrix
    assert_same_bits(fppr.evaluate(expression, frame), matrix)


@pytest.mark.parametrize(
    ("expression", "dtype", "values"),
    [
        ("k + x", "float64", [1.5, np.nan, 5.5]),
        ("k", "int64", [1, 2, 3]),
        ("k > 1", "bool", [False, True, True]),
        ("x > 1", "boolean", [False, None, True]),
        ("cut(x, 0:3)", "category", ["(0,1]", None, "(2,3]"]),
        ("cut(x, 0:3, labels = FALSE)", "float64", [1, np.nan, 3]),
        ('ifelse(k > 1, "b", "a")', None, ["a", "b", "b"]),
    ],
)
def test_a_column_has_its_type_and_the_index_of_the_data(expression, dtype, values):
    data = pd.DataFrame({"k": [1, 2, 3], "x": [0.5, np.nan, 2.5]}, index=list("pqr"))
    expected = pd.Series(values, data.index, dtype, name=expression)
    pd.testing.assert_series_equal(
        fppr.evaluate(expression, data), expected, check_categorical=False
    )


def test_several_columns_are_a_frame(frame):
    scaled = fppr.evaluate("scale(cbind(a, b))", frame)
    assert list(scaled) == ["a", "b"]
    assert scaled.index.equals(frame.index)


def test_a_summary_has_its_own_length():
    assert fppr.evaluate("quantile(x)", {"x": [1, 2, 3]}).tolist() == [1, 1.5, 2, 2.5, 3]


def test_dates_stay_dates():
    days = pd.to_datetime(["2020-01-31", None])
    assert fppr.evaluate("I(day)", {"day": days}).tolist() == days.tolist()


def test_the_callers_variables_are_found():
    breaks = [0, 2, 4]  # noqa: F841
    assert fppr.evaluate("cut(x, breaks)", {"x": [1, 3]}).tolist() == ["(0,2]", "(2,4]"]


def test_the_result_does_not_share_memory_with_the_data(frame):
    assert not np.shares_memory(fppr.evaluate("a", frame).to_numpy(), frame.a.to_numpy())


def test_the_version_of_r_applies(frame):
    old, new = (fppr.evaluate("a^3", frame, version) for version in ("R version 4.4.1", "4.6"))
    assert not old.equals(new)


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("y ~ a", "whole formula"),
        ("log(nope)", "no column 'nope'"),
        ("NULL", "no value"),
        (3, "string"),
    ],
)
def test_refusals_name_the_cause(frame, expression, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.evaluate(expression, frame)


@pytest.mark.parametrize(
    ("x", "options", "levels", "codes"),
    [
        (list("abc"), {"levels": ["c", "a", "z"]}, ["c", "a", "z"], [1, -1, 0]),
        ([8, 4, 6], {"labels": ["few", "some", "some"]}, ["few", "some"], [1, 0, 1]),
        ([8, 4], {"labels": "L"}, ["L1", "L2"], [1, 0]),
        ([1e5, 2.0], {"levels": [100000, 2]}, ["1e+05", "2"], [0, 1]),
        ([100000, 2], {"levels": range(100000, 100002)}, ["100000", "100001"], [0, -1]),
        ([True, False], {"levels": [True, False]}, ["TRUE", "FALSE"], [0, 1]),
        ([1, 0], {"levels": [0, 1], "labels": [5, 3]}, ["5", "3"], [1, 0]),
    ],
)
def test_levels_and_labels(x, options, levels, codes):
    found = fppr.factor(x, **options)
    assert (list(found.categories), found.codes.tolist()) == (levels, codes)


def test_a_factor_is_ordered_if_asked_or_if_it_was():
    ranked = fppr.factor(["low", "high"], ["low", "high"], ordered=True)
    assert fppr.factor(ranked).ordered
    assert not fppr.factor(ranked, ordered=False).ordered


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"levels": ["a", "a"]}, "repeated"), ({"labels": ["p", "q", "r"]}, "a label for each")],
)
def test_levels_and_labels_that_cannot_be_used(options, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.factor(["a", "b"], **options)


def test_factor_keeps_an_order_that_somebody_chose():
    assert list(fppr.factor(pd.Categorical(["b", "B", "a"])).categories) == ["a", "b", "B"]
    assert list(fppr.factor(pd.Categorical(["a", "z"], ["z", "m", "a"])).categories) == ["z", "a"]


def test_a_dict_of_labels_follows_its_keys():
    found = fppr.factor([1, 0, 0], labels={1: "treated", 0: "control"})
    assert list(found) == ["treated", "control", "control"]
    assert list(found.categories) == ["treated", "control"]


def test_levels_choose_the_order_of_a_dict_of_labels():
    found = fppr.factor([1, 0], levels=[0, 1], labels={1: "treated", 0: "control"})
    assert (list(found), list(found.categories)) == (["treated", "control"], ["control", "treated"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": {1: "treated"}}, "no key for 0"),
        ({"labels": {"treated": 1, "control": 0}}, "no key for 1, 0"),
        ({"labels": {"treated", "control"}}, "labels must be a list"),
        ({"levels": {1: "treated", 0: "control"}}, "levels must be a list"),
    ],
)
def test_labels_that_could_be_misplaced_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fppr.factor([1, 0, 0], **arguments)


TIMES = {
    "day": pd.to_datetime(["2020-01-02", "2020-01-02"]),
    "time": pd.to_datetime(["2020-01-01 23:00", "2020-01-02 01:00"]),
}


@pytest.mark.parametrize("expression", ["time < day", "day > time", 'time < as.Date("2020-01-02")'])
def test_times_are_compared_with_dates_in_one_unit(expression):
    assert fppr.evaluate(expression, TIMES).tolist() == [True, False]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("time - day", "days and the other seconds"),
        ('as.Date("01/02/2020")', "pass a format"),
        ('as.Date("2020-02-30")', "day"),
        ('as.Date("02/2020", "%m/%Y")', "needs a year, a month and a day"),
        ("levels(day)", "only a factor"),
        ("contr.poly(3, c(1, 1, 2))", "3 scores, all different"),
        ("contr.sum(1e6)", "memory|GB|GiB"),
    ],
)
def test_what_r_would_answer_with_nonsense_is_refused(expression, message):
    with pytest.raises(ValueError, match=message):
        fppr.evaluate(expression, TIMES)


def test_a_matrix_of_contrasts_follows_the_order_of_levels_that_are_numbers():
    data = {"g": fppr.factor([0, 1, 2], levels=[2, 1, 0])}
    matrix = fppr.model_matrix("~ C(g, contr.treatment(3))", data)
    assert matrix.iloc[:, 1:].to_numpy().tolist() == [[0, 1], [1, 0], [0, 0]]


@pytest.mark.parametrize("kind", [pd.Series, np.asarray, pd.Index, lambda days: list(days.date)])
def test_supsmu_counts_dates_in_days(kind):
    y = np.sin(np.arange(50) / 7)
    smooth = fppr.supsmu(kind(pd.date_range("2020-01-01", periods=50)), y)
    assert_same_bits(smooth, fppr.supsmu(18262 + np.arange(50), y))
