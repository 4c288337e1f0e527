"""A running R sources what `to_r` wrote, and `read_rds` reads what R then saves."""

import numpy as np
import pandas as pd
import pytest

import fppr

from .compare import assert_same_bits, without_offset
from .formula_cases import data_frame, formula_cases
from .live import needs_r, with_seed
from .vocabulary_cases import MORE_KINDS, draw_more_columns, random_cases, vocabulary_cases

pytestmark = [needs_r, pytest.mark.filterwarnings("ignore::fppr.PPRWarning")]

CASES = [*formula_cases(), *vocabulary_cases()]
ODD_TEXTS = [
    'a"b', "it's", "back`tick", "new\nline", "sla\\sh", "é ü 名 😀", "#", "%in%", "if", "TRUE", " ", "\u202e",
    '"); assign("RAN", 1, globalenv()); ("', '`; assign("RAN", 1, globalenv()); `', "\\", "x y" * 200,
]  # fmt: skip


@pytest.fixture
def in_r(r, tmp_path):
    def use(fit, new, kinds=None):
        fit.to_r(tmp_path / "fit.R")
        paths = {"path": str(tmp_path / "fit.R"), "rds": str(tmp_path / "fit.rds")}
        return r.call("use_written_fit", **paths, new=new, kinds=kinds)

    return use


@pytest.fixture
def check_formula(r, in_r, tmp_path):
    def check(formula, data, new, kinds=MORE_KINDS, **options):
        """The new rows have other means, ranges and levels than the training rows."""
        d = data_frame(data, kinds)
        X = d[["a", "b"]]  # noqa: F841  # Formulas find this and d here.
        fit = fppr.ppr(without_offset(formula), data=d, **r.build, **{"nterms": 2} | options)
        rows = data_frame(new, kinds)
        found = in_r(fit, new, kinds)
        assert_same_bits(found["predicted"], fit.predict(rows), formula)
        assert [text for text in found["warned"] if "beyond boundary" not in text] == []
        back = fppr.read_rds(tmp_path / "fit.rds")
        assert back.xnames == fit.xnames
        assert_same_bits(back.predict(rows), fit.predict(rows), f"{formula}, read back")
        return fit, found

    return check


def some_rows(columns, rows):
    return {name: np.asarray(values)[rows] for name, values in columns.items()}


def fitted_rows(case):
    """Return a few rows that have only levels which the fit knows, and give no missing value."""
    d = data_frame(case.inputs["data"], case.inputs["kinds"]).dropna()
    return some_rows(case.inputs["data"], d.query("g != 'x' and f != 'mid' and b > -1").index[:7])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_r_predicts_our_bits_from_a_formula(case, check_formula):
    inputs = case.inputs
    new = inputs.get("new") or fitted_rows(case)
    if "X" in inputs["formula"].split():
        new = inputs["data"]  # R finds the matrix outside the new rows.
    check_formula(inputs["formula"], inputs["data"], new, inputs["kinds"], **case.options)


@with_seed
def test_r_predicts_our_bits_from_random_formulas(seed, check_formula):
    for case in random_cases(seed, 100):
        data = case.inputs["data"]
        check_formula(
            case.inputs["formula"], data, some_rows(data, slice(20, 26)), nterms=1
        )  # No gaps.


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ b + I(scale(a)^2)",
        "y ~ b + abs(poly(a, 2))",
        "y ~ b + I(2 * ns(a, 2)[, 1])",
        "y ~ b + poly(a - mean(a), 2)",
        "y ~ b + poly(cbind(a, c), 2)",
        "y ~ b + I(min(a)^2 * c)",
        "y ~ b + I((day - min(day))/7)",
        "y ~ b + as.numeric(factor(g)) + cbind(c, factor(spare))",
        "y ~ b + as.integer(relevel(factor(g), 'z'))",
        "y ~ b + pmax(a, gap, na_rm = True)",
        "y ~ b + I(a > 0 == flag)",
        "y ~ b + ns(a, knots = KNOTS) + I(c^NEGATIVE) + I(NEGATIVE^k) + I(g %in% CHOSEN)",
        "y ~ b + I(np.pi * a) + I(pi * c)",
    ],
)
def test_what_a_formula_learnt_or_looked_up_is_written_out(formula, check_formula):
    data = draw_more_columns(90, np.random.default_rng(0), gaps=False)
    check_formula(formula, data, some_rows(data, np.array(data["g"]) == "x"))


@pytest.mark.parametrize(
    "term",
    ["poly(a, 2)", "poly(a, c, degree = 2)", "poly(a, c, degree = 2, raw = TRUE)", "poly(a, c)", "ns(a, 3)", "bs(a, 4)", "scale(a)", "cut(a, 3)", "g"],
)  # fmt: skip
def test_r_predicts_one_row(term, check_formula):
    data = draw_more_columns(90, np.random.default_rng(0), gaps=False)
    check_formula(f"y ~ b + {term}", data, some_rows(data, [4]))


KNOTS = np.array([-0.1, 1 / 3])
NEGATIVE = -2
CHOSEN = ["x", "z"]


@pytest.mark.parametrize("sm_method", ["supsmu", "spline", "gcvspline", "poly"])
@pytest.mark.parametrize(("p", "q", "nterms"), [(3, 1, 2), (3, 2, 2), (1, 1, 1), (3, 2, 1)])
def test_r_predicts_our_bits_from_arrays(xy, in_r, sm_method, p, q, nterms):
    x, y = xy
    y = np.column_stack([y, x[:, 0] ** 2])[:, :q]
    fit = fppr.ppr(x[:70, :p], y[:70], nterms=nterms, max_terms=3, sm_method=sm_method)
    assert_same_bits(in_r(fit, x[:, :p])["predicted"], fit.predict(x[:, :p]))


@pytest.mark.parametrize("scale", [1e-310, 1e-150, 1e150])
def test_numbers_of_any_size_are_exact(xy, in_r, scale):
    x, y = xy
    fit = fppr.ppr(x, y * scale, nterms=1)
    assert_same_bits(in_r(fit, x)["fitted"], fit.fitted_values)


def test_terms_that_r_would_hide_are_kept(xy, in_r):
    fit = fppr.ppr(*xy, nterms=1, max_terms=3, optlevel=0)
    assert_same_bits(in_r(fit, xy[0])["predicted"], fit.fitted_values)


@pytest.mark.parametrize("sm_method", ["supsmu", "spline"])
@pytest.mark.parametrize("q", [1, 2])
def test_r_summarises_it_as_it_does_its_own_fit(xy, r, in_r, sm_method, q):
    x, y = xy
    y = np.column_stack([y, x[:, 0] ** 2])[:, :q]
    options = {"nterms": 2, "max_terms": 3, "sm_method": sm_method}
    ours = in_r(fppr.ppr(x, y, **r.build, **options), x)["summary"]
    own = r.call("summary_of_own_fit", x=x, y=y, options=options)
    assert ours[ours.index("Goodness of fit:") :] == own[own.index("Goodness of fit:") :]


def columns_of(frame):
    return {name: np.array(column.tolist()) for name, column in frame.items()}


def test_r_prints_the_call(frame, in_r):
    fit = fppr.ppr("y ~ a + g", data=frame, nterms=1, bass=2, weights="abs(b)")
    call = "ppr(formula = y ~ a + g, data = data, weights = abs(b), nterms = 1, bass = 2)"
    assert call in " ".join(" ".join(in_r(fit, columns_of(frame))["printed"]).split())


def test_excluded_rows_are_padded_in_r(frame, in_r):
    frame.loc["r3", "a"] = np.nan
    fit = fppr.ppr("y ~ a + b", data=frame, nterms=1, na_action="exclude")
    assert_same_bits(in_r(fit, columns_of(frame.dropna()))["residuals"], fit.residuals)


@pytest.mark.parametrize("index", [range(100), range(1900, 2000), [f"r{i}" for i in range(100)]])
def test_row_labels_survive_the_round_trip(frame, in_r, tmp_path, index):
    fit = fppr.ppr("y ~ a + b", data=frame.set_axis(index), nterms=1)
    in_r(fit, columns_of(frame))
    assert list(fppr.read_rds(tmp_path / "fit.rds").fitted_values.index) == list(index)


def test_options_survive_the_round_trip(xy, r, in_r, tmp_path):
    fit = fppr.ppr(*xy, nterms=1, max_terms=2, sm_method="spline", df=3.3, **r.build)
    in_r(fit, xy[0])
    assert_same_bits(fppr.read_rds(tmp_path / "fit.rds").update(x=xy[0], y=xy[1]).gofn, fit.gofn)


@pytest.mark.parametrize("text", ODD_TEXTS, ids=lambda text: ascii(text[:20]))
def test_names_and_levels_stay_text(frame, in_r, tmp_path, text):
    frame = frame.assign(g=frame.g.replace("v", text)).rename(columns={"a": text})
    frame.index = [text, *frame.index[1:]]
    fit = fppr.ppr("y ~ . + .:g", data=frame, nterms=1)
    found = in_r(fit, columns_of(frame))
    assert not found["ran_text"][0]
    assert found["xnames"] == fit.xnames
    assert_same_bits(found["predicted"], fit.fitted_values)
    assert_same_bits(fppr.read_rds(tmp_path / "fit.rds").predict(frame), fit.fitted_values)


def test_a_classifier_gives_its_regression_on_the_indicators(frame, in_r):
    fit = fppr.ppr_classify("g ~ a + b", data=frame, nterms=2)
    assert_same_bits(in_r(fit, columns_of(frame))["predicted"], fit.regression.fitted_values)


def test_a_cross_validation_gives_its_model(xy, in_r):
    cv = fppr.ppr_cv(*xy, max_terms=2)
    assert_same_bits(in_r(cv, xy[0])["predicted"], cv.predict(xy[0]))


@pytest.mark.parametrize("data", [True, None])
def test_a_loaded_model_goes_to_r(frame, in_r, tmp_path, data):
    fit = fppr.ppr("y ~ poly(a, 2) + .", data=frame, nterms=1)
    fit.save(tmp_path / "fit.fppr", data=data)
    found = in_r(fppr.load(tmp_path / "fit.fppr"), columns_of(frame))
    assert_same_bits(found["predicted"], fit.predict(frame))


def test_a_model_from_r_goes_back(frame, in_r, tmp_path):
    fit = fppr.ppr("y ~ poly(a, 2) + ns(b, 2) + I(c - mean(c)) + g", data=frame, nterms=1)
    in_r(fit, columns_of(frame))
    found = in_r(fppr.read_rds(tmp_path / "fit.rds"), columns_of(frame))
    assert_same_bits(found["predicted"], fit.predict(frame))


def test_a_categorical_of_booleans_takes_r_s_logicals(frame, in_r):
    frame["flag"] = pd.Categorical(frame.c > 0)
    fit = fppr.ppr("y ~ a + g + flag", data=frame, nterms=1)
    assert_same_bits(in_r(fit, columns_of(frame))["predicted"], fit.fitted_values)


@pytest.fixture
def refitted(r, tmp_path):
    def refit(fit, data, more=""):
        fit.to_r(tmp_path / "fit.R")
        columns = {name: column.tolist() for name, column in data.items()}
        return r.call(
            "update_written_fit", path=str(tmp_path / "fit.R"), data=columns, kinds={}, more=more
        )

    return refit


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a + g + h", {"contrasts": {"h": "contr.sum"}}),
        ("y ~ a + g + factor(h)", {"contrasts": {"factor(h)": np.eye(4)[:, :2]}}),
        (
            "y ~ ns(a, knots) + poly(b, degree)",
            {"subset": "c > limit | False", "weights": "abs(c)"},
        ),
        ("y ~ . - gap", {"na_action": "exclude", "sm_method": "spline", "df": 4}),
        ("cbind(y, c) ~ a + b", {"ww": "inverse-variance", "max_terms": 3, "degree": 2}),
    ],
)
def test_r_refits_the_same_model(r, refitted, frame, formula, options):
    knots, degree, limit = 3, 2, -1.25  # noqa: F841
    data = frame.assign(h=np.resize(list("pqrs"), 100), gap=frame.a.where(frame.b < 1))
    fit = fppr.ppr(formula, data=data, nterms=2, **r.build, **options)
    again = refitted(fit, data)
    assert again["names"] == fit.xnames
    assert_same_bits(again["alpha"], fit.alpha)


@pytest.mark.parametrize(
    ("fit", "reason"),
    [
        (lambda d: fppr.ppr("y ~ a", data=d, nterms=1, weights=d.b.abs()), "not hold weights"),
        (lambda d: fppr.ppr("y ~ a", data=d, nterms=1, subset=d.b > 0), "not hold subset"),
        (
            lambda d: fppr.ppr("y ~ a", data=d, nterms=1, subset="np.cbrt(b) > 0"),
            "function np.cbrt",
        ),
        (lambda d: fppr.ppr("y ~ a", data=d, nterms=1, sm_method="poly"), "no polynomial smoother"),
        (lambda d: fppr.ppr(d[["a"]], d.y, nterms=1), "not hold x"),
        (lambda d: fppr.ppr_classify("sign(y) ~ a", data=d, nterms=1), "fitted classes"),
    ],
)
def test_r_is_told_why_it_cannot_refit(refitted, frame, fit, reason):
    assert reason in refitted(fit(frame), frame)["error"][0]


def test_r_refits_once_it_has_what_was_missing(r, refitted, frame):
    fit = fppr.ppr("y ~ a + b", data=frame, nterms=1, weights=frame.c.abs(), **r.build)
    assert_same_bits(refitted(fit, frame, ", weights = abs(c)")["alpha"], fit.alpha)


def nested(depth):
    return "y ~ a + " + "ifelse(b > 0, " * depth + "c" + ", 1)" * depth


@pytest.mark.parametrize(
    ("make", "readable", "too_large"),
    [
        (lambda d, size: (nested(size), d), 41, 45),
        (lambda d, size: ("y ~ a + g", d.assign(g=["a", "é" * size] * 50)), 4990, 5010),
        (lambda d, size: ("y ~ .", d.rename(columns={"a": "z" * size})), 8000, 8200),
    ],
)
def test_what_r_cannot_parse_is_refused(r, frame, tmp_path, make, readable, too_large):
    def write(size):
        formula, data = make(frame, size)
        fppr.ppr(formula, data=data, nterms=1).to_r(tmp_path / "fit.R")

    write(readable)
    r.call("run_script", code='source("fit.R")', folder=str(tmp_path))
    with pytest.raises(ValueError, match=r"R cannot read|too deeply for R"):
        write(too_large)
