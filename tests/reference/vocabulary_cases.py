"""The wider vocabulary of formulas, and updates: fixed cases, and random ones for a live R."""

import numpy as np

from .cases import Case
from .formula_cases import KINDS, draw_columns

MORE_KINDS = KINDS | {"day": "date", "stamp": "time", "count": "integer", "gap": "NA"}

FORMULAS = [
    "y ~ b + cut(a, c(-Inf, -0.5, 0.25, Inf))", "y ~ b + cut(pos, breaks = c(0, 1, 2.5, 100), right = FALSE)",
    'y ~ a + cut(k, 0:2 * 2, labels = c("few", "many"))', "y ~ a + cut(k, c(1, 2, 4), include.lowest = TRUE)",
    "y ~ a + f + cut(b, seq(-6, 6, by = 4), ordered_result = TRUE)", "y ~ a + cut(b, -9:9, labels = FALSE)",
    'y ~ a + g + relevel(f, "mid")', 'y ~ a + f + relevel(factor(g), ref = "z")', "y ~ a + interaction(f, g)",
    'y ~ a + o + interaction(f, flag, sep = "_", drop = TRUE)', "y ~ a + g + C(f, sum)", "y ~ a + g + C(o, contr.helmert)",
    "y ~ a + g + C(o, poly, 1)", "y ~ a + g + C(f, treatment, base = 2)", "y ~ a + droplevels(spare)",
    'y ~ a + factor(k, levels = 1:4, labels = c("p", "q", "r", "s"))', "y ~ a + as.integer(f) + as.integer(3 * b)",
    "y ~ a + as.character(k)", "y ~ a + as.numeric(as.character(factor(k)))", "y ~ a + g + as.ordered(k)",
    "y ~ a + addNA(holes)", "y ~ a + factor(dose)", "y ~ a + factor(count)", "y ~ a + factor(thirds)",
    "y ~ ns(a, 3) + b", "y ~ ns(pos, df = 5) * b", "y ~ splines::ns(a, knots = c(-0.5, 0.3)) + b", "y ~ ns(a, 1) + ns(gap, 2)",
    "y ~ ns(a, 4, intercept = TRUE, Boundary.knots = c(-1, 1)) + b", "y ~ bs(a, 5) + b", "y ~ bs(a) + bs(b, degree = 1, df = 3)",
    "y ~ splines::bs(pos, knots = 2, degree = 2) + a", "y ~ bs(a, 6, intercept = TRUE, Boundary.knots = c(-1, 1.5)) + b",
    "y ~ a + bs(pmax(k, 2), 6)", "y ~ a + ns(pmax(b, 0), 4)",
    "y ~ poly(a, b, degree = 2) + c", "y ~ poly(a, b, c, degree = 3)", "y ~ stats::poly(a, 2) + b", "y ~ scale(cbind(a, pos)) + b",
    "y ~ poly(a, b, degree = 2, raw = TRUE)",
    "y ~ round(a, 1) + round(9 * b) + round(99 * c, -1) + sign(a) + trunc(3 * b)",
    "y ~ asin(a/9) + acos(b/9) + atan(c) + atan2(a, b)", "y ~ sinh(a) + cosh(b) + asinh(c) + acosh(pos + 1) + atanh(a/9)",
    "y ~ plogis(a) + qlogis(pos/99)", "y ~ pmin(a, Inf) + pmax(b, gap, na.rm = TRUE)",
    "y ~ a + I(k %in% 2:3)", "y ~ a + (b > 0)", "y ~ a * (pos > 2 | flag)", "y ~ a + b + offset(c)",
    "y ~ a + I(gap %in% c(1, NA))", "y ~ a + I(b * 0.002877) + I(c * -128.625197)", "y ~ a + I((b + 1e5) %% 0.7) + I((c + 1e5) %/% 0.7)",
    "y ~ a + ifelse(b > 0, f, 0)", r'y ~ a + I(spare == "\u0075")', "y ~ a + factor(nearly)",
    "y ~ a + day", "y ~ a + as.numeric(day) + as.numeric(stamp)", "y ~ a + stamp", 'y ~ a + I(day > "2020-06-01")', "y ~ a + I(T * b)",
    "y ~ a + g + C(f, contr.treatment(3, base = 2))", "y ~ a + g + C(f, contr.treatment(levels(f), 3))", "y ~ a + g + C(f, contr.sum(3))",
    "y ~ a + g + C(f, contr.SAS(nlevels(f)))", "y ~ a + g + C(f, contr.helmert(3), 1)", "y ~ a + g + C(f, contr.poly(3, scores = c(1, 2, 5.5)))",
    "y ~ a + g + C(factor(flag), c(1, -1))", "y ~ a + g + C(factor(flag), contr.sum(2))", "y ~ a + is.finite(gap) + I(b * is.infinite(1/(k - 1)))",
    'y ~ a + I(day < as.Date("2020-6-1"))', 'y ~ a + as.numeric(day - as.Date("01/02/20", "%d/%m/%y"))', "y ~ a + as.Date(stamp)",
    'y ~ a + I(as.Date(k, origin = "2020-02-27") > as.Date("2020/02/29"))',
]  # fmt: skip

# R's predict would learn these again from the new rows, or look outside them.
TRAINING_ONLY = [
    "y ~ b + cut(a, 3)", "y ~ b + cut(1000 * pos, 4, dig.lab = 5)", "y ~ b + cut(a, quantile(a), include.lowest = TRUE)",
    "y ~ I(a - mean(a)) + I(b/sd(b)) + I(c - median(c)) + I(count - mean(count))", "y ~ a + I(b/var(b))",
    "y ~ b + I((a - min(a))/(max(a) - min(a)))", "y ~ a + I(gap > mean(gap, na.rm = TRUE))",
    'y ~ a + factor(flag, labels = c("no", "yes"))', "y ~ d$a + d$f", "d$y ~ X[, 1] + X[, 2] + c", "y ~ X + c",
    'y ~ d[["a"]] + d[, "b"]', "y ~ (a + b + c + pos + k + T)^4", "y ~ a + ifelse(b > -1, flag, NA)",
    "y ~ a + I(pos/sum(pos)) + I(b * sum(flag)/length(flag))", "y ~ a + I(b * nlevels(f)) + I(f == levels(f)[2])",
]  # fmt: skip

WITH_OPTIONS = [
    ("y ~ a + b", {"subset": "gap > -1", "na_action": "exclude"}),
    ("y ~ ns(a, 3) + cut(b, c(-9, 0, 9))", {"subset": "k %in% 1:3"}),
    ("y ~ a + c", {"weights": "pos/sum(pos)"}),
    ("y ~ b + c", {"subset": 'day < as.Date("2020-09-15")'}),
]

# For model.matrix, which has an intercept unless the formula removes it.
MATRICES = [
    "~ a + g", "~ a + f + g - 1", "~ 0 + a * f", "~ a + f + 0 + 1", "~ -1 + f:a", "~ f - (a - 1)", "~ f - 0", "~ f:g", "~ a:f + o",
    "~ (a + f + flag)^2", "gap ~ a + o", "~ a + gap + holes", "~ a + f - gap", "~ a + spare + offset(gap)", "~ poly(a, 2) * g", "~ f/a",
    "~ ns(gap, 3) + C(f, sum)", "y ~ .",
]  # fmt: skip

UPDATES = [
    ("y ~ a + gap", ". ~ . - gap"), ("y ~ a * b * c", ". ~ . - a:b"), ("y ~ b:a + f", "~ . + a + g:f"),
    ("y ~ a + b", "log(pos) ~ (.)^2 + c"), ("y ~ a + f", ". ~ . * b"), ("y ~ a - gap", ". ~ . + b"),
    ("y ~ .", "b ~ . - b"), ("y ~ f/a", ". ~ g + ."), ("y ~ a + I(b > 0)", "abs(.) ~ .:c + offset(pos)"),
]  # fmt: skip

NUMBERS = [
    "a", "b", "c", "gap", "pos", "day", "log(pos)", "sqrt(pos)", "exp(a)", "abs(b)", "I(a^2)", "I(c^3)", "round(a, 2)",
    "sign(b)", "trunc(5 * c)", "atan(a)", "sinh(b)", "plogis(c)", "pmax(a, b)", "I(a * 0.{digits})", "I((b + 9) %% 0.{digits})",
    "I(a - mean(a))", "I(b/sd(b))", "I(c - median(c))", "I(a/max(pos))", "ifelse(flag, a, b)", "as.integer(o)", "as.numeric(f)",
    "poly(a, {small})", "poly(b, c, degree = 2)", "scale(pos)", "ns(a, {small})", "ns(gap, df = {small})", "bs(c, {large})",
    "bs(b, degree = 2, df = {large})", "cbind(a, c)",
]  # fmt: skip
FACTORS = [
    "f", "g", "o", "flag", "holes", "factor(k)", "ordered(k)", "(a > 0)", "I(k %in% 2:3)", "cut(b, {small})",
    "cut(c, c(-Inf, 0.{digits}, Inf))", 'relevel(f, "high")', "interaction(flag, g)", "C(f, sum)", "C(o, helmert)",
    "droplevels(spare)", "as.character(k)", "addNA(holes)", "factor(dose)",
]  # fmt: skip


def draw_more_columns(n, rng, gaps):
    choices = {"dose": [1e5, 2.5, 1e-4], "count": [100000, 7, 20], "thirds": [1 / 3, 2 / 3, 1]}
    choices["nearly"] = [0.3, 0.1 + 0.2, 1]
    columns = {k: rng.permutation(np.resize(v, n)).astype(float) for k, v in choices.items()}
    columns["day"] = rng.integers(18262, 18600, n).astype(float)
    columns["stamp"] = rng.integers(1.5e9, 1.6e9, n).astype(float)
    return draw_columns(n, rng, gaps) | columns | {"T": rng.normal(size=n)}


def vocabulary_cases():
    rng = np.random.default_rng(7)
    data, new = draw_more_columns(90, rng, gaps=True), draw_more_columns(12, rng, gaps=False)
    for formula, options in [*((text, {}) for text in FORMULAS + TRAINING_ONLY), *WITH_OPTIONS]:
        inputs = {"formula": formula, "data": data, "kinds": MORE_KINDS}
        inputs |= {} if formula in TRAINING_ONLY else {"new": new}
        yield Case(" ".join([formula, *options]), inputs, {"nterms": 2, "max_terms": 3} | options)


def update_cases():
    data = draw_more_columns(90, np.random.default_rng(7), gaps=True)
    for formula, change in UPDATES:
        inputs = {"formula": formula, "data": data, "kinds": MORE_KINDS}
        yield Case(f"{formula}, {change}", inputs, {"update": change})


def matrix_cases():
    data = draw_columns(45, np.random.default_rng(7), gaps=True)
    choices = [(text, {}) for text in MATRICES] + [("~ a * f", {"contrasts": {"f": "contr.sum"}})]
    for formula, options in choices:
        yield Case(formula, {"formula": formula, "data": data, "kinds": KINDS}, options)


def random_cases(seed, count):
    rng = np.random.default_rng(seed)
    data = draw_more_columns(120, rng, gaps=True)

    def terms(variables, depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(variables)
        left, right = terms(variables, depth - 1), terms(variables, depth - 1)
        shapes = ["{} + {}"] * 4 + ["({}):({})", "({}) * {}", "({})/({})", "({} + {})^2"]
        return rng.choice(shapes).format(left, right)

    for _ in range(count):
        blanks = {"digits": rng.integers(10**5, 10**6), "small": rng.integers(2, 5)}
        blanks["large"] = rng.integers(4, 7)
        variables = [text.format(**blanks) for text in rng.choice(NUMBERS + FACTORS, 4, False)]
        formula = f"y ~ {terms(variables, 2)} + Sepal.Length"
        change = rng.choice([". ~ . + {}", "~ {} + .", "y2 ~ . - ({}) + T", ". ~ . * ({})"])
        options = {"update": change.format(terms(variables, 1))} if rng.random() < 0.5 else {}
        if options:  # R's update loses these parentheses, and so the formula's meaning.
            formula, change = (
                t.replace("(a > 0)", "I(a > 0)") for t in (formula, options["update"])
            )
            options["update"] = change
        inputs = {"formula": formula, "data": data, "kinds": MORE_KINDS}
        yield Case(f"{formula}, {options}", inputs, options)
