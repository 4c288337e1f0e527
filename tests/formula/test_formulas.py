"""Formulas on messy data. tests/reference compares their model matrices and fits with R's."""

import math
import pickle

import formulaic.transforms.contrasts
import numpy as np
import pandas as pd
import polars as pl
import pytest

import fppr

from ..reference.compare import assert_same_bits, quietly


def fit(formula, data, **options):
    return fppr.ppr(formula, data=data, nterms=1, **options)


def test_log_and_exp_are_the_c_librarys():
    """numpy's own differ in the last bit on processors with AVX-512."""
    data = pd.DataFrame({"a": np.random.default_rng(0).uniform(0.01, 5, 20_000)}).assign(
        y=lambda d: d.a
    )
    matrix = fit("y ~ log(a) + exp(a)", data).model_matrix
    assert_same_bits(matrix, [[math.log(a), math.exp(a)] for a in data.a])


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame.convert_dtypes,
        lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
        lambda d: d.astype(object),
        lambda d: d.astype({"g": "category"}),
        lambda d: d.to_dict("list"),
        pl.from_pandas,
        lambda d: pl.from_pandas(d).cast({"g": pl.Categorical}),
        lambda d: pl.from_pandas(d).cast({"g": pl.Enum(["u", "v", "w"])}),
    ],
)
def test_every_kind_of_frame_gives_the_same_bits(frame, convert):
    data = frame.assign(flag=(frame.c > 0).astype(object))
    data.loc["r3", "a"] = data.loc["r4", "g"] = data.loc["r5", "flag"] = None
    clean = fit("y ~ a + g * b + flag", data)
    other = fit("y ~ a + g * b + flag", convert(data))
    assert other.xnames == clean.xnames == ["a", "gu", "gv", "gw", "b", "flagTRUE", "gv:b", "gw:b"]
    assert_same_bits(other.fitted_values, clean.fitted_values)
    assert_same_bits(other.predict(convert(data)), clean.fitted_values.reindex(data.index))


def test_na_action(frame):
    frame.loc["r7", "a"] = np.nan
    omitted, excluded = (
        fit("y ~ a + b", frame, na_action=action) for action in ("omit", "exclude")
    )
    assert omitted.residuals.index.equals(frame.index.drop("r7"))
    pd.testing.assert_series_equal(excluded.residuals, omitted.residuals.reindex(frame.index))
    assert excluded.project().loc["r7"].isna().all()
    with pytest.raises(ValueError, match="a has a missing value, first at row 'r7'"):
        fit("y ~ a + b", frame, na_action="fail")


def test_a_removed_column_may_be_of_any_type(frame):
    dated = frame.assign(day=pd.date_range("2020", periods=100).where(np.arange(100) != 7))
    assert_same_bits(fit("y ~ . - day", dated).residuals, fit("y ~ .", frame.drop("r7")).residuals)
    assert quietly(fit, "y ~ day", dated).model_matrix.iloc[0, 0] == 18262  # Days since 1970.


def test_rows_lost_to_an_expression_are_reported(frame):
    with pytest.warns(
        fppr.PPRWarning, match=rf"log\(a \+ 1\) is undefined in {(frame.a < -1).sum()} rows"
    ):
        fit("y ~ log(a + 1) + b", frame)


def test_subset_and_weights_in_every_form(frame):
    frame["w"] = frame.c.abs()
    mask = frame.a > 0
    expected = fppr.ppr(frame.loc[mask, ["a", "b"]], frame.y[mask], weights=frame.w[mask], nterms=1)
    for subset in ("a > 0", mask, mask[::-1], mask.tolist(), np.flatnonzero(mask)):
        for weights in ("w", "abs(c)", frame.w.to_numpy(), frame.w.sort_values()):
            found = fit("y ~ a + b", frame, subset=subset, weights=weights)
            assert_same_bits(found.fitted_values, expected.fitted_values)


class TestLevelsAtPrediction:
    @pytest.fixture
    def table(self, frame):
        return frame.assign(k=np.resize([4, 6, 8], 100)[::-1])

    @pytest.fixture
    def model(self, table):
        return fit("y ~ a + g + factor(k)", table)

    def test_one_row_in_any_form(self, model, table):
        row = table.iloc[[1]]
        retyped = row.astype({"k": float, "g": "category"})
        for new in (row, retyped, row.iloc[0], row.iloc[0].to_dict()):
            assert_same_bits(model.predict(new), model.fitted_values.iloc[1])

    def test_no_rows(self, model, table):
        assert model.predict(table[:0]).shape == (0,)

    def test_a_missing_level(self, model, table):
        assert model.predict(table.assign(g=None)).isna().all()

    def test_a_new_level(self, model, table):
        with pytest.raises(ValueError, match="g has levels that training did not have: 'new'"):
            model.predict(table.assign(g="new"))

    def test_text_for_numbers(self, model, table):
        with pytest.raises(ValueError, match="a held numbers in training"):
            model.predict(table.assign(a="1.5"))

    def test_a_lost_column(self, model, table):
        with pytest.raises(ValueError, match="no column 'k'"):
            model.predict(table.drop(columns="k"))


def test_odd_names_and_levels_are_only_text(frame):
    names = ["a + b", "`tick`", "__import__('os')", "x\\y", 7, "größe"]
    data = pd.DataFrame({name: frame.a**k for k, name in enumerate(names, 1)}).assign(y=frame.y)
    model = quietly(fit, "y ~ .", data)
    assert_same_bits(model.model_matrix, data[names])
    assert_same_bits(model.predict(data), model.fitted_values)


@pytest.mark.slow
def test_a_thousand_columns():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 1201))).add_prefix("x")
    formula = "x0 ~ " + " + ".join(data.columns[1:])
    assert quietly(fit, formula, data, optlevel=0).p == 1200


def test_the_callers_functions_and_variables(frame, tmp_path):
    degree, extra = 2, frame.c.to_numpy()  # noqa: F841
    model = fppr.ppr("y ~ np.tanh(a) + poly(b, degree) + extra", data=frame, nterms=1)
    assert_same_bits(model.model_matrix.iloc[:, 0], np.tanh(frame.a))
    new = frame.assign(extra=frame.c)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(new), model.fitted_values)
    with pytest.raises(ValueError, match=r"cannot use the function np\.tanh"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (fppr.ppr, {"nterms": 1}),
        (fppr.ppr_classify, {"nterms": 1}),
        (fppr.ppr_cv, {}),
        (fppr.ppr_ensemble, {}),
        (fppr.ppr_gam, {}),
    ],
)
def test_every_fitting_function_finds_its_caller(frame, function, options):
    """For its variables, and for the line that a warning points to."""
    degree, frame["place"] = 2, np.resize(["north", "North"], 100)  # noqa: F841
    formula = "I(y > 0) ~ np.tanh(a) + poly(b, degree) + place + bs(c, df = 2)"
    with pytest.warns(fppr.PPRWarning) as caught:
        model = function(formula=formula, data=frame, **options)
    assert len(model.predict(frame)) == 100
    assert {warning.filename for warning in caught} == {__file__}


def test_effects_need_the_variables_in_the_data(frame):
    model = fppr.ppr("y ~ frame$a + frame$b", data=frame, nterms=1)
    with pytest.raises(ValueError, match=r"'frame\$a'.* are not columns of data"):
        model.plot("effects", data=frame)
    with pytest.raises(ValueError, match="at least one variable"):
        model.plot("effects", variables=[])


def test_formulaics_contrasts(frame, tmp_path):
    frame["h"] = np.resize(list("pqrs"), 100)
    ours = fit("y ~ a + h + g", frame, contrasts={"g": "contr.sum"})
    theirs = fit(
        "y ~ a + h + g", frame, contrasts={"g": formulaic.transforms.contrasts.SumContrasts()}
    )
    theirs.save(tmp_path / "model")
    assert_same_bits(
        fppr.load(tmp_path / "model").update(data=frame).model_matrix, ours.model_matrix
    )


def test_update(frame):
    model = fit("y ~ a + b", frame, subset="c > -1")
    original = frame.copy()
    frame["a"] = 0.0  # The model has its own copy.
    assert model.update(formula=". ~ . * c - b:c").xnames == ["a", "b", "c", "a:c"]
    assert model.update(formula="~ . - b").xnames == ["a"]
    assert model.update(formula="abs(.) ~ .").ynames == ["abs(y)"]
    assert_same_bits(model.update(subset=None).residuals, fit("y ~ a + b", original).residuals)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("a + b", {}, "needs a response"),
        ("~ a", {}, "needs a response"),
        ("y ~ a +", {}, "incomplete"),
        ("y ~ a b", {}, "cannot be read at 'b'"),
        ("y ~ absent$a", {}, "needs absent to be one of your data frames"),
        ("y ~ a@b", {}, "cannot be read"),
        ("y ~ pnorm(a)", {}, "no function 'pnorm'. Make its result a column"),
        ("y ~ cut(a, 3, nope = 1)", {}, "no argument 'nope'"),
        ("y ~ ns(a, knots = 99)", {}, "within its boundary knots"),
        ("y ~ I(a - mean(c(a, NA)))", {}, "na.rm = TRUE"),
        ("y ~ a + I(b %in% 1:1e12)", {}, "above the limit"),
        ("y ~ 1", {}, "no predictors"),
        ("y ~ a + 2", {}, "not a term"),
        ("y ~ a + nope", {}, "no column 'nope'"),
        ("y ~ eval('1')", {}, "no function 'eval'"),
        ("y ~ log(g)", {}, r"log\(g\).*needs numbers"),
        ("y ~ poly(a, 100)", {}, "more distinct"),
        ("y ~ I(1)", {}, "a value for each row"),
        ("y ~ I(1/(a - a))", {}, "infinite value in column"),
        ("y ~ " + "(" * 500 + "a" + ")" * 500, {}, "nested too deeply"),
        ("g ~ a", {}, "use fppr.ppr_classify"),
        ("y ~ a + g", {"subset": "g == 'u'"}, "fewer than two levels"),
        ("y ~ a", {"subset": "a > 99"}, "no rows in the subset"),
        ("y ~ a", {"subset": [100]}, "positions from 0 to 99"),
        ("y ~ a", {"weights": "w"}, "no column 'w'"),
        ("y ~ a", {"weights": [1, 2]}, "weights has 2 rows"),
        ("y ~ a", {"na_action": "pass"}, "na_action"),
        ("y ~ a", {"contrasts": {"a": "contr.sum"}}, "not a factor"),
        ("y ~ a", {"contrasts": {"g": "contr.sum"}}, "contrasts names 'g'"),
    ],
)
def test_refusals_name_the_cause(frame, formula, options, cause):
    with pytest.raises(ValueError, match=cause):
        fit(formula, frame, **options)


def test_update_takes_the_columns_that_the_dot_had(frame):
    assert fit("y ~ .", frame).update(formula="b ~ . - b").xnames == ["a", "c", "gu", "gv", "gw"]
    assert fit("y ~ a + (b > 0)", frame).update(formula=". ~ . + c").p == 4  # R loses the meaning.


def test_what_is_learnt_is_kept(frame):
    model = fit("y ~ I(a - mean(a)) + cut(b, 3) + ns(c, 3) + I(scale(c)^2)", frame)
    assert_same_bits(model.predict(frame[:1]), model.predict(frame)[:1])


def test_columns_with_the_names_of_constants(frame):
    named = frame.rename(columns={"a": "T", "b": "pi", "c": "NA"})
    with pytest.raises(ValueError, match="no column 'T'"):
        fit("y ~ I(T * pi)", named).predict(named.drop(columns="T"))
    ensemble = fppr.ppr_ensemble("y ~ .", data=named, folds=2, repeats=1)
    assert set(ensemble.importance.index) == {"T", "pi", "NA", "g"}


def test_columns_called_dot_or_nothing(frame, tmp_path):
    named = frame.rename(columns={"a": ".", "b": ""})
    fit("y ~ .", named).save(tmp_path / "model")
    assert_same_bits(
        fppr.load(tmp_path / "model").predict(named), fit("y ~ .", frame).predict(frame)
    )


def test_whole_constants_reach_the_callers_functions_as_integers(frame):
    model = fppr.ppr("y ~ np.round(99 * a, -1)", data=frame, nterms=1)
    assert_same_bits(model.model_matrix, np.round(99 * frame.a, -1))


def test_huge_whole_numbers_do_not_merge_as_levels(frame):
    data = frame.assign(id=2**53 + np.arange(100) % 2)
    model = fit("y ~ factor(id)", data, subset="a > 0")
    assert model.xnames == [f"factor(id){2**53}", f"factor(id){2**53 + 1}"]
    assert model.predict(data).nunique() == 2


def test_long_identifiers_as_doubles_are_refused(frame):
    with pytest.raises(ValueError, match="over 15 digits, so levels would merge"):
        fit("y ~ factor(id)", frame.assign(id=4e15 + np.arange(100) % 2))


@pytest.mark.parametrize("name", ["mean", "sd", "cut", "round", "log", "ns"])
def test_a_callers_name_does_not_hide_a_documented_function(frame, monkeypatch, name):
    formula = "y ~ I((a - mean(a))/sd(a)) + cut(b, 3) + log(round(c + 9)) + ns(c, 2)"
    expected = fit(formula, frame).model_matrix
    monkeypatch.setitem(globals(), name, lambda x, *_: x)
    assert_same_bits(fit(formula, frame).model_matrix, expected)


@pytest.mark.parametrize("name", ["s", "linear", "index"])
def test_a_callers_name_does_not_hide_a_part(frame, monkeypatch, name):
    monkeypatch.setitem(globals(), name, np.tanh)
    model = quietly(fppr.ppr_gam, f"y ~ {name}(a)", data=frame, resamples=0)
    assert model.xnames == ["a"]


def test_a_callers_name_does_not_hide_a_reserved_word(frame, monkeypatch):
    monkeypatch.setitem(globals(), "TRUE", 5)
    assert_same_bits(fit("y ~ I(a * TRUE)", frame).model_matrix, frame.a)


def test_update_takes_a_formula_by_position(frame):
    assert fit("y ~ a + b", frame).update(". ~ . - a", nterms=1).xnames == ["b"]


def test_update_forgets_the_contrasts_of_a_factor_that_has_left(frame):
    model = fit("y ~ a + g", frame, contrasts={"g": "contr.sum"})
    assert model.update(". ~ . - g").xnames == ["a"]


def test_sizes_are_counted_before_anything_is_made():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 501))).add_prefix("x")
    flat = wide.iloc[:, :19].assign(x0=1.0)  # Any other response would take minutes to fit.
    assert quietly(fit, "x0 ~ .^4", flat).p == 4047
    with pytest.raises(ValueError, match="limit of 100,000 terms"):
        fit("x0 ~ .^2", wide)
    with pytest.raises(ValueError, match="48,205 columns needs"):
        fit("x0 ~ .^2", wide.iloc[:, :311])
    many = pd.DataFrame({"y": np.arange(60_000.0), "g": pd.Categorical(np.arange(60_000) // 2)})
    with pytest.raises(ValueError, match="30,000 columns needs"):
        fit("y ~ g", many)
