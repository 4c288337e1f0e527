"""Classification. tests/reference compares the regression underneath with R's."""

import datetime

import numpy as np
import pandas as pd
import pytest

import fppr

from ..reference.compare import assert_same_bits

LOSS = np.array([[0, 1, 2], [3, 0, 1], [10, 4, 0]])


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 600, p=[0.7, 0.2, 0.1])
    return rng.normal(size=(600, 3)) + 2 * np.eye(3)[codes], codes


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [2 * 2, 5 * 2, 0.5 * 2]),
        ({"loss": LOSS}, [2 * 3, 5 * 4, 0.5 * 14]),
        ({"loss": LOSS, "weighting": "friedman"}, [3 / 2, 4 / 5, 14 / 0.5]),
    ],
)
def test_response_weights(options, expected):
    """The classes' mean weights are 2, 5 and 0.5."""
    fit = fppr.ppr_classify(
        range(6), list("cabaab"), weights=[0.5, 1, 4, 2, 3, 6], nterms=1, **options
    )
    np.testing.assert_allclose(fit.ww, expected, rtol=1e-15)


def test_probabilities_and_decisions(problem):
    x, codes = problem
    fit = fppr.ppr_classify(x, codes, loss=LOSS)
    indicators = fit.regression.predict(x)
    floored = indicators.clip(0.001)
    np.testing.assert_allclose(fit.predict_proba(x), floored / floored.sum(axis=1, keepdims=True))
    assert np.array_equal(fit.predict(x), (fit.predict_proba(x) @ LOSS).argmin(axis=1))
    assert np.array_equal(fit.predict(x, decision="argmax"), indicators.argmax(axis=1))
    assert LOSS[codes, fit.predict(x)].mean() < LOSS[codes, fit.predict(x, "argmax")].mean()
    plain = fppr.ppr_classify(x, codes)
    assert np.array_equal(plain.predict(x), plain.predict(x, decision="argmax"))


@pytest.mark.parametrize(
    "classes",
    [
        ["a", "b", "c"],
        [-1.5, 0.0, 2.0],
        [(0, "z"), (1, "a"), (1, "b")],
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        [1, 2, "other"],
        pd.Categorical(["low", "mid", "high"], categories=["low", "never", "mid", "high"]),
    ],
)
def test_any_label_type(problem, classes):
    x, codes = problem
    labels = classes[codes] if isinstance(classes, pd.Categorical) else [classes[k] for k in codes]
    fit, numbered = fppr.ppr_classify(x, labels), fppr.ppr_classify(x, codes)
    assert list(fit.classes) == list(classes)
    assert list(fit.predict(x)) == [classes[k] for k in numbered.predict(x)]


def test_formula_and_labelled_loss(problem):
    x, codes = problem
    data = pd.DataFrame(x, columns=list("abc")).assign(kind=np.array(list("pqr"))[codes])
    loss = pd.DataFrame(LOSS, list("pqr"), list("pqr")).loc[list("rpq"), list("qrp")]
    fit = fppr.ppr_classify("kind ~ .", data=data, loss=loss)
    assert list(fit.predict_proba(data).columns) == list("pqr")
    assert_same_bits(
        fit.predict_proba(data), fppr.ppr_classify(x, codes, loss=LOSS).predict_proba(x)
    )
    assert fppr.ppr_classify("I(a > 0) ~ b + c", data=data, nterms=1).classes.tolist() == [
        False,
        True,
    ]


def test_incomplete_rows_get_no_label(problem):
    x, codes = problem
    fit = fppr.ppr_classify(x, codes)
    new = np.array([[np.nan, 0, 0], [0, 4, 0]])
    assert pd.isna(fit.predict(new)).tolist() == [True, False]
    assert fit.predict(new)[1] == 1
    large = pd.array(codes + 2**60, dtype="Int64")  # Not to be rounded to floats.
    assert int(fppr.ppr_classify(x, large).predict(new)[1]) == 2**60 + 1
    assert np.isnan(fit.predict_proba(new)).tolist() == [[True] * 3, [False] * 3]


@pytest.mark.parametrize("weighting", ["corrected", "friedman"])
def test_a_class_of_no_weight(problem, weighting):
    x, codes = problem
    with pytest.warns(fppr.PPRWarning, match="weights of class 2 are all zero"):
        fit = fppr.ppr_classify(x, codes, weights=codes != 2, weighting=weighting)
    assert fit.ww.tolist() == [2, 2, 0]
    assert set(fit.predict(x)) == {0, 1}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"loss": np.eye(2)}, "shape 3 by 3"),
        ({"loss": -LOSS}, "negative"),
        ({"loss": LOSS + 1}, "diagonal"),
        ({"loss": 0 * LOSS}, "all zero"),
        ({"loss": pd.DataFrame(LOSS)}, "must be the classes; missing: 'a'"),
        ({"y": list("aaaaaa")}, "only one class"),
        ({"y": [*"abcab", None]}, "missing label, first at row 5"),
        ({"y": np.eye(6)}, "one label for each row"),
        ({"y": list("abc")}, "y has 3 rows"),
        ({"weights": [1, 0, 0, 1, 0, 0]}, "zero in all classes but one"),
        ({"weighting": "komarov"}, "weighting"),
    ],
)
def test_refusals_name_the_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.ppr_classify(**({"x": range(6), "y": list("abcabc")} | changes))
