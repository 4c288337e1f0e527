"""The problems that fppr and R are compared on. Fixtures store them, so tests never redraw them."""

from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    name: str
    inputs: dict  # The arrays x, y and perhaps new.
    options: dict
    outputs: dict | None = None  # What R returned.


VARIANTS = {
    "default": {},
    "level0": {"optlevel": 0},
    "level1": {"optlevel": 1},
    "level3": {"optlevel": 3},
    "bass": {"bass": 5.5},
    "bass10": {"bass": 10},
    "span": {"span": 0.3},
    "spline": {"sm_method": "spline"},
    "spline-df": {"sm_method": "spline", "df": 3.5, "optlevel": 3},
    "gcv": {"sm_method": "gcvspline"},
    "gcv-pen": {"sm_method": "gcvspline", "gcvpen": 2, "optlevel": 1},
}
SHAPES = ("plain", "ties", "duplicates", "zero-weights", "weights", "one-column", "wide", "multi")


def new_rows(x, rng):
    """Return rows to predict: some from training, some between, and some far outside."""
    a, b = x[rng.integers(len(x), size=(2, 4))]
    return np.vstack([a[:2], (a + b) / 2, 5 * a[:2] - 4 * b[:2], -10 * b[:1]])


def real_cases(data):
    rock, mtcars, iris, boston = (data[name] for name in ("rock", "mtcars", "iris", "boston"))
    rock_x = np.column_stack([rock[:, 0] / 10000, rock[:, 1] / 10000, rock[:, 2]])
    problems = {
        "rock": (rock_x, data["log_perm"], 2, 5),
        "mtcars": (mtcars[:, 1:], mtcars[:, 0], 2, 4),
        "mtcars-two": (mtcars[:, 2:6], mtcars[:, [0, 6]], 2, 3),
        "iris": (iris[:, :4], np.eye(3)[iris[:, 4].astype(int) - 1], 2, 4),
        "boston": (boston[:, :13], boston[:, 13], 3, 6),
    }
    rng = np.random.default_rng(1)
    for name, (x, y, nterms, max_terms) in problems.items():
        inputs = {"x": x, "y": y, "new": new_rows(x, rng)}
        for variant, options in VARIANTS.items():
            sizes = {"nterms": nterms, "max_terms": max_terms}
            yield Case(f"{name}-{variant}", inputs, sizes | options)


def synthetic_problem(shape, n, rng):
    """Return the inputs and options of a seeded problem with one kind of difficulty."""
    n, p = {"one-column": (n, 1), "wide": (14, 20)}.get(shape, (n, int(rng.integers(2, 7))))
    x = rng.integers(0, 7, (n, p)).astype(float) if shape == "ties" else rng.normal(size=(n, p))
    if shape == "duplicates":
        x[-(n // 4) :] = x[: n // 4]
    q = int(rng.integers(2, 7)) if shape == "multi" else 1
    t = (x - x.mean(axis=0)) @ rng.normal(size=(p, 3)) / np.sqrt(p)
    y = np.column_stack([np.sin(t[:, 0]), t[:, 1] ** 2, t[:, 2]]) @ rng.normal(size=(3, q))
    y += 0.2 * rng.normal(size=(n, q))
    nterms = int(rng.integers(1, 4))
    options = {"nterms": nterms, "max_terms": nterms + int(rng.integers(0, 4))}
    if "weights" in shape or (shape == "multi" and rng.random() < 0.5):
        options["weights"] = rng.uniform(0.2, 2, n)
    if shape == "zero-weights":
        options["weights"][rng.random(n) < 0.15] = 0
    if shape == "multi":
        options["ww"] = rng.uniform(0.2, 3, q)
    return {"x": x, "y": y[:, 0] if q == 1 else y, "new": new_rows(x, rng)}, options


def synthetic_cases(seed, sizes):
    rng = np.random.default_rng(seed)
    for shape in SHAPES:
        for n in sizes:
            inputs, options = synthetic_problem(shape, n, rng)
            for variant, more in VARIANTS.items():
                yield Case(f"{shape}-{n}-{variant}", inputs, options | more)


def one_term_cases():
    """Well-conditioned problems, which must agree with R closely on any platform."""
    rng = np.random.default_rng(2)
    x = rng.normal(size=(120, 3))
    y = np.tanh(x @ [0.8, 0.6, 0]) + 0.05 * rng.normal(size=120)
    for variant, options in VARIANTS.items():
        inputs = {"x": x, "y": y, "new": new_rows(x, rng)}
        yield Case(f"stable-{variant}", inputs, {"nterms": 1} | options)


def ppr_cases(data):
    return [*real_cases(data), *synthetic_cases(3, (40, 130)), *one_term_cases(), *large_cases(4)]


def large_cases(seed):
    """Enough rows for the smoother's pipeline and for several blocks of every kernel."""
    rng = np.random.default_rng(seed)
    for shape in ("plain", "weights", "ties", "multi"):
        inputs, options = synthetic_problem(shape, 1003, rng)
        for variant in ("default", "gcv"):
            yield Case(f"large-{shape}-{variant}", inputs, options | VARIANTS[variant])


def supsmu_cases(seed):
    rng = np.random.default_rng(seed)
    variants = [{}, {"bass": 3.3}, {"bass": 10}, {"span": 0.02}, {"span": 0.6}, {"span": 1}]
    variants += [{"periodic": True} | more for more in ({}, {"bass": 7}, {"span": 0.25})]
    for n, shape in (
        (7, "plain"), (33, "ties"), (60, "repeats"), (90, "weights"), (120, "zero-weights"),
        (64, "missing"), (700, "plain"), (450, "weights"),
    ):  # fmt: skip
        x = rng.random(n)
        y = np.sin(6 * x) + 0.3 * rng.normal(size=n)
        weights = {} if shape in ("plain", "ties") else {"wt": rng.uniform(0.1, 2, n)}
        if shape in ("ties", "repeats"):
            x, y = x.round(1), y.round(0 if shape == "repeats" else 9)
        if shape == "zero-weights":
            weights["wt"][rng.random(n) < 0.2] = 0
        if shape == "missing":
            y[10], y[11], weights["wt"][20] = np.inf, np.nan, np.nan
        for options in variants:
            label = "-".join(f"{name}={value}" for name, value in options.items()) or "default"
            gaps = shape == "missing" and "periodic" not in options  # With both, R stops.
            inputs = {"x": np.where(np.arange(n) == 3, np.nan, x) if gaps else x, "y": y}
            yield Case(f"{shape}-{n}-{label}", inputs, weights | options)


ASYMMETRIC_LOSS = [[0, 1, 2], [3, 0, 1], [10, 4, 0]]


def corrected_ww(labels, weights, loss):
    """Komarov's response weights, in plain Python and apart from fppr's."""
    ww = []
    for c, losses in enumerate(loss):
        total = count = 0
        for label, weight in zip(labels, weights, strict=True):
            if label == c:
                total, count = total + weight, count + 1
        ww.append(total / count * sum(losses))
    return np.array(ww)


def classification_cases(data):
    rng = np.random.default_rng(7)
    labels = rng.choice(3, 300, p=[0.8, 0.15, 0.05])
    x = rng.normal(size=(300, 4)) + np.array([[0, 0, 0, 0], [2, 0, 1, 0], [0, 2, 1, 0]])[labels]
    weights = rng.uniform(0.5, 1.5, 300) * np.array([1, 3, 9])[labels]
    iris = data["iris"]
    for name, problem in {
        "iris": (iris[:, :4], iris[:, 4].astype(int) - 1, np.ones(150), 1 - np.eye(3)),
        "imbalanced": (x, labels, weights, ASYMMETRIC_LOSS),
    }.items():
        x, labels, weights, loss = problem
        inputs = {"x": x, "y": np.eye(3)[labels], "new": new_rows(x, rng)}
        ww = corrected_ww(labels, weights, loss)
        yield Case(name, inputs, {"nterms": 2, "max_terms": 4, "weights": weights, "ww": ww})
