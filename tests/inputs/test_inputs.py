"""What users pass gives the clean result, or an error that names the cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

import fppr

from ..reference.compare import assert_same_bits, quietly

RNG = np.random.default_rng(0)
X = RNG.integers(0, 9, (60, 3)).astype(float)
Y = (X[:, 0] - X[:, 1]) ** 2 + RNG.integers(0, 3, 60)


def read_only(array):
    return np.broadcast_to(array, array.shape)


def pandas(array, dtype=None):
    return (pd.Series if array.ndim == 1 else pd.DataFrame)(array).astype(dtype or float)


FORMS = {
    "list": np.ndarray.tolist,
    "int8": lambda a: a.astype(np.int8),
    "float32": lambda a: a.astype(np.float32),
    "big-endian": lambda a: a.astype(">f8"),
    "decimal": np.vectorize(Decimal),
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=0)[::2],
    "unmasked": np.ma.masked_invalid,
    "pandas": pandas,
    "nullable": lambda a: pandas(a, "Int64"),
    "arrow-backed": lambda a: pandas(a, "double[pyarrow]"),
    "object": lambda a: pandas(a, object),
    "polars": lambda a: pl.Series(a) if a.ndim == 1 else pl.DataFrame(a),
    "arrow": lambda a: pa.array(a) if a.ndim == 1 else pa.table(dict(zip("abc", a.T, strict=True))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_bits(form):
    convert, weights = FORMS[form], X[:, 2] + 1
    clean = fppr.ppr(X, Y, weights=weights, nterms=2)
    fit = fppr.ppr(convert(X), convert(Y), weights=convert(weights), nterms=2)
    assert_same_bits(fit.fitted_values, clean.fitted_values)
    assert_same_bits(fit.predict(convert(X)), clean.fitted_values)
    assert_same_bits(fppr.supsmu(convert(X[:, 0]), convert(Y)).y, fppr.supsmu(X[:, 0], Y).y)


@pytest.mark.parametrize("dtype", [bool, "boolean", "bool[pyarrow]"])
def test_booleans_are_zero_and_one(dtype):
    fit = fppr.ppr(pd.DataFrame(X > 4).astype(dtype), Y, nterms=1)
    assert_same_bits(fit.fitted_values, fppr.ppr((X > 4) * 1.0, Y, nterms=1).fitted_values)


GAP = np.where(np.arange(180).reshape(60, 3) == 22, np.nan, X)
GAPS = {
    "nan": GAP,
    "none": np.where(np.isnan(GAP), None, X).tolist(),
    "masked": np.ma.array(X, mask=np.isnan(GAP)),
    "masked rows": list(np.ma.array(X, mask=np.isnan(GAP))),
    "pd.NA": pandas(GAP, "Int64"),
    "arrow": pandas(GAP, "double[pyarrow]"),
    "polars": pl.DataFrame(GAP, nan_to_null=True).cast(pl.Int64),
}


@pytest.mark.parametrize("form", GAPS)
def test_missing_values_are_refused_in_training_and_nan_in_prediction(form):
    with pytest.raises(
        ValueError, match=r"x has a missing value.*column '?(column_)?1'?, first at row 7"
    ):
        fppr.ppr(GAPS[form], Y, nterms=1)
    fit = fppr.ppr(X, Y, nterms=2)
    assert_same_bits(
        fit.predict(GAPS[form]), np.where(np.arange(60) == 7, np.nan, fit.fitted_values)
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y": np.append(Y[1:], np.inf)}, "y has an infinite value in row 59"),
        ({"x": X.astype(str)}, "x holds text"),
        ({"x": pandas(X).assign(g="a")}, "column 'g' of x holds text"),
        ({"x": pandas(X).assign(g=pd.Categorical(X[:, 0]))}, "column 'g' of x is categorical"),
        ({"x": pandas(X).assign(t=pd.Timestamp("2020"))}, "column 't' of x holds dates"),
        ({"x": X + 1j}, "complex"),
        ({"x": scipy.sparse.csr_array(X)}, "sparse"),
        ({"x": [[1, 2], [3]]}, "not rectangular"),
        ({"x": X[:, :, None]}, "3 dimensions"),
        ({"x": X[:0], "y": Y[:0]}, "x has no rows"),
        ({"x": X[:, :0]}, "x has no columns"),
        ({"y": X[:, :0]}, "y has no columns"),
        ({"y": None}, "y is missing"),
        ({"y": Y[1:]}, "y has 59 rows but x has 60"),
        ({"weights": Y[1:]}, "weights has 59 rows"),
        ({"weights": -Y - 1}, "weights must not be negative"),
        ({"weights": 0 * Y}, "weights is all zero"),
        ({"weights": GAP[:, 1]}, "weights has a missing value"),
        ({"ww": [1, 1]}, "ww has 2 entries"),
        ({"ww": [-1]}, "ww must not be negative"),
        ({"ww": [0]}, "ww is all zero"),
        ({"ww": "inverse"}, "ww must be"),
        ({"nterms": 0}, "nterms"),
        ({"nterms": 1.5}, "nterms must be a whole number"),
        ({"nterms": True}, "nterms must be a whole number"),
        ({"nterms": np.nan}, "nterms"),
        ({"nterms": 3, "max_terms": 2}, "max_terms .* at least nterms"),
        ({"max_terms": 2.5}, "max_terms must be a whole number"),
        ({"max_terms": 10**9}, r"needs [\d,.]+ GiB, above the limit of 16 GiB"),
        ({"x": np.ones((2, 10**5)), "y": [1, 2]}, "GiB"),
        ({"optlevel": 4}, "optlevel"),
        ({"span": 1.1}, "span"),
        ({"bass": -1}, "bass"),
        ({"bass": 11}, "bass"),
        ({"df": 0}, "df"),
        ({"gcvpen": -1}, "gcvpen"),
        ({"degree": 0}, "degree"),
        ({"sm_method": "s"}, "sm_method must be one of"),
        ({"standardize": "no"}, "standardize"),
        ({"r_version": 4.6}, "r_version must be a string"),
        ({"subset": [0, 1]}, "subset goes with a formula"),
    ],
)
def test_refusals_name_the_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        quietly(fppr.ppr, **({"x": X, "y": Y, "nterms": 1} | changes))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"x": X}, "x must be a vector"),
        ({"y": Y[1:]}, "y has 59 rows"),
        ({"y": Y * np.nan}, "no row in which"),
        ({"wt": -Y - 1}, "wt must not be negative"),
        ({"span": "auto"}, "span"),
        ({"bass": 11}, "bass"),
        ({"periodic": True}, r"x must lie in \[0, 1\]"),
    ],
)
def test_supsmu_refusals_name_the_cause(changes, cause):
    with pytest.raises(ValueError, match=cause):
        fppr.supsmu(**({"x": X[:, 0], "y": Y} | changes))


def test_the_memory_limit_can_be_set(monkeypatch):
    monkeypatch.setenv("FPPR_MEMORY_LIMIT_GIB", "1e-6")
    with pytest.raises(ValueError, match="above the limit of 1e-06 GiB"):
        fppr.ppr(X, Y, nterms=1)


def test_pandas_objects_are_paired_by_label(frame):
    x, y, weights = frame[["a", "b"]], frame[["y", "c"]], frame["a"].abs()
    clean = fppr.ppr(x, y, weights=weights, ww=[1, 3], nterms=2)
    fit = fppr.ppr(
        x, y[::-1], weights=weights.sort_values(), ww=pd.Series({"c": 3, "y": 1}), nterms=2
    )
    assert_same_bits(fit.fitted_values, clean.fitted_values)
    with pytest.raises(ValueError, match="the index of y does not match"):
        fppr.ppr(x, y.reset_index(drop=True), nterms=1)


def test_one_row_and_no_rows(frame):
    fit = fppr.ppr(frame[["a", "b", "c"]], frame["y"], nterms=2)
    row = frame.iloc[5]
    for new in (row, row.to_dict(), frame.iloc[[5]], list(row[:3]), [list(row[:3])]):
        assert_same_bits(fit.predict(new), fit.fitted_values.iloc[5])
    assert fit.predict(frame[:0]).shape == fit.predict([]).shape == (0,)
    assert fit.project(np.empty((0, 3))).shape == (0, 2)
    with pytest.raises(ValueError, match="needs 3 columns, but new has 2"):
        fit.predict(X[:, :2])
    with pytest.raises(
        ValueError, match="new has an infinite value in column 'b', first at row 'r0'"
    ):
        fit.predict(frame.assign(b=np.inf))


def test_a_series_is_one_predictor(frame):
    fit = fppr.ppr(frame["a"], frame["y"], nterms=1)
    assert fit.xnames == ["a"]
    for new in (frame, frame["a"], frame["a"].to_numpy()):
        assert_same_bits(fit.predict(new), fit.fitted_values)
    with pytest.raises(ValueError, match="lack these columns: 'a'"):
        fit.predict(frame["b"])


@pytest.mark.parametrize("names", [["a", "b", "c"], [2, 0, 1], [("t", 1), 1.5, "x"]])
def test_columns_are_matched_by_name(names):
    x = pd.DataFrame(X, columns=pd.Index(names, tupleize_cols=False))
    fit = fppr.ppr(x, Y, nterms=2)
    assert_same_bits(fit.predict(x.iloc[:, ::-1].assign(other="text")), fit.fitted_values)
    with pytest.raises(ValueError, match=f"lack these columns: {names[2]!r}"):
        fit.predict(x.iloc[:, :2])


def test_repeated_names_work_only_in_their_old_order():
    x = pd.DataFrame(X, columns=["a", "a", "b"])
    fit = fppr.ppr(x, Y, nterms=1)
    assert_same_bits(fit.predict(x), fit.fitted_values)
    with pytest.raises(ValueError, match="repeated: 'a'"):
        fit.predict(x.iloc[:, ::-1])
