"""Formulas that fppr and R are compared on, and the data frame that they use."""

import numpy as np
import pandas as pd

from .cases import Case

KINDS = {
    "f": {"levels": ["low", "high", "mid"], "ordered": False},
    "o": {"levels": ["s", "m", "l", "xl"], "ordered": True},
    "spare": {"levels": ["u", "never", "v"], "ordered": False},
    "flag": "logical",
}

FORMULAS = [
    "y ~ a + b", "y ~ b + a + c", "y ~ a + b - 1", "y ~ 0 + a + b + 1", "y ~ -1 + a + b",
    "y ~ .", "log(pos) ~ . - y - y2 - g", "y ~ b + . - gap", "y ~ a * b", "y ~ a * b * c",
    "y ~ a * b * c * pos", "y ~ a:b + c", "y ~ b:a + a", "y ~ a * b - a", "y ~ (a + b + c)^2",
    "y ~ (a + b + c + pos)^3", "y ~ (a + f + g)^2", "y ~ (a + b):(c + pos)", "y ~ (a + b) * c",
    "y ~ a/b", "y ~ f/a", "y ~ (a + b)/c", "y ~ f/g/a", "y ~ a + b %in% f", "y ~ f/(a + b)",
    "y ~ a + I(a^2)", "y ~ a + I(k^2)", "y ~ b + I(a^3)", "y ~ I((9 * a)^3/999) + I((9 * b)^4/9999) + I(c^5)", "y ~ a + I(pos^0.5) + I(pos^-1)",
    "y ~ I(a * b + c/2) + I(-a^2)", "y ~ a + I(k%%2) + I(k%/%2)", "y ~ b + I(a > 0)",
    "y ~ log(pos) + exp(a)", "sqrt(pos) ~ a + sqrt(pos + 1)", "y ~ a + log(pos, 2) + log(pos + 1, base = 3)",
    "y ~ log10(pos) + log1p(pos) + expm1(a) + abs(b)", "y ~ sin(a) + cos(b) + tanh(c) + tan(a/9)",
    "y ~ pmax(a, 0) + pmin(a, b) + floor(c) + ceiling(b)", "y ~ a + ifelse(b > 0 & !flag, c, 1)",
    "y ~ a + factor(k)", "y ~ f + factor(k) + a", "y ~ a + f + ordered(k)", "y ~ a + as.numeric(f)",
    'y ~ a + factor(g, levels = c("z", "x", "Y"))', 'y ~ a + I(g %in% c("x", "z")) + I(o >= "l")',
    "y ~ poly(a, 2) + b", "y ~ poly(pos, 4) * b", "y ~ poly(a, 1) + b", "y ~ f:poly(a, 2)",
    "y ~ poly(a, degree = 3, raw = TRUE) + b", "y ~ scale(a) + scale(pos)", "y ~ a + scale(gap)",
    "y ~ b + scale(pos, center = FALSE) + scale(a, scale = 3)",
    "cbind(y, y2) ~ a + b + f", "cbind(log(pos), second = y) ~ a + b", "y ~ cbind(a, b) + c",
    "y ~ Sepal.Length + a", "y ~ log(Sepal.Length) + `odd name` + a:`odd name`", "`odd name` ~ a + b",
    "y ~ a + g", "y ~ a + f + g", "y ~ flag + a", "y ~ a + f + flag", "y ~ a + o", "y ~ a + f + o",
    "y ~ a * f", "y ~ f * g + a", "y ~ a + f:a", "y ~ a + f + g + g:f", "y ~ a + f:g", "y ~ a:f + b:g",
    "y ~ a:f + g", "y ~ o * f + a", "y ~ a + f + spare", "y ~ a + gap + holes",
]  # fmt: skip

WITH_OPTIONS = [
    ("y ~ a + b + f", {"subset": "c > -0.5 & k != 2"}),
    ("y ~ a + g + f", {"subset": 'g != "x" & f != "mid"'}),
    ("y ~ poly(a, 2) + scale(b)", {"subset": "gap > -1"}),
    ("y ~ a + b", {"weights": "pos"}),
    ("y ~ a + b", {"weights": "abs(gap)", "subset": "flag"}),
    ("y ~ a + gap + holes", {"na_action": "exclude"}),
    ("cbind(y, gap) ~ a + b", {"na_action": "exclude", "ww": np.array([1, 0.5])}),
    ("y ~ a + f + g", {"contrasts": {"g": "contr.sum"}}),
    ("y ~ a * f + o", {"contrasts": {"f": "contr.helmert", "o": "contr.treatment"}}),
    ("y ~ a + g + f", {"contrasts": {"f": "contr.SAS"}}),
    ("y ~ a + g + f", {"contrasts": {"f": np.array([[1.0, 2], [0, -1], [-1, 0.5]])}}),
    ("y ~ a + b + f", {"sm_method": "gcv", "gcvpen": 2}),
]


def draw_columns(n, rng, gaps):
    a, b, c = rng.normal(size=(3, n))
    columns = {"a": a, "b": b, "c": c, "pos": rng.gamma(2, size=n) + 0.1}
    columns |= {
        "k": rng.integers(1, 5, n).astype(float),
        "flag": rng.integers(0, 2, n).astype(float),
    }
    columns |= {"Sepal.Length": rng.uniform(4, 8, n), "odd name": a + rng.normal(size=n)}
    choices = {"f": KINDS["f"]["levels"], "o": KINDS["o"]["levels"], "spare": ["u", "v"]}
    for name, levels in (choices | {"g": ["x", "Y", "z"], "holes": ["p", "q"]}).items():
        columns[name] = rng.permutation(np.resize(levels, n)).tolist()
    columns["gap"] = rng.normal(size=n)
    if gaps:
        columns["gap"][[3, 17, 40]] = np.nan
        columns["holes"][5] = columns["holes"][17] = "<NA>"
    noise = 0.2 * rng.normal(size=(2, n))
    y = np.sin(a + b) + c * c / 2 + (np.array(columns["f"]) == "mid") + noise[0]
    return columns | {"y": y, "y2": a * b + noise[1]}


def data_frame(columns, kinds=KINDS):
    """Make the frame that `as_data_frame` in functions.R makes."""
    frame = pd.DataFrame(columns).replace("<NA>", None)
    for name, kind in kinds.items():
        if kind in ("logical", "integer"):
            frame[name] = frame[name].astype(bool if kind == "logical" else int)
        elif kind in ("date", "time"):
            frame[name] = pd.to_datetime(frame[name], unit="D" if kind == "date" else "s")
        elif kind != "NA":  # That tells R to take NaN for missing.
            frame[name] = pd.Categorical(frame[name], kind["levels"], kind["ordered"])
    return frame.astype({"k": int})


def formula_cases():
    rng = np.random.default_rng(6)
    data, new = draw_columns(90, rng, gaps=True), draw_columns(12, rng, gaps=False)
    for formula, options in [*((formula, {}) for formula in FORMULAS), *WITH_OPTIONS]:
        inputs = {"formula": formula, "data": data, "kinds": KINDS}
        if 'g != "x"' not in options.get("subset", ""):  # The new rows have that level.
            inputs["new"] = new
        name = " ".join([formula, *options])
        yield Case(name, inputs, {"nterms": 2, "max_terms": 3} | options)
