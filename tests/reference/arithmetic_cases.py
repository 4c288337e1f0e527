"""Expressions whose last bits depend on R's platform, but not on its C library."""

import numpy as np

from .cases import Case

EXPRESSIONS = [
    "scale(b)", "a - mean(a)", "k - mean(as.integer(k))", "b/sd(b)", "b/var(a)", "a - median(b)",
    "b %% a", "b %/% a", "tenths %% 0.1", "tenths %/% 0.1", "a %% huge", "huge %/% a", "k %% 7",
    "round(b, 3)", "round(tenths/100, 2)", "poly(a, 2)", "poly(as.integer(k), 2)", "ns(a, 5)",
    "ns(a, 3, Boundary.knots = c(-1, 1))", "bs(a, 6)", "bs(a, 5, degree = 2, Boundary.knots = c(-1, 1))",
    "as.integer(cut(near_breaks, 60))", "seq(0.3, 77.1, length.out = 99)", "quantile(a, seq(0, 1, 0.03))",
    "a * 0.002877", "a * 1.50e-30", "a * 0.33333333333333331", "a * 1e23", "a * 123456789012345678901",
    'a * as.numeric("-128.625197")',
]  # fmt: skip


def arithmetic_cases(seed):
    rng = np.random.default_rng(seed)
    breaks = np.linspace(*np.sort(rng.integers(1, 900, 2)) / 10 + [0, 1], 61)
    near_breaks = np.r_[breaks, np.nextafter(breaks[1:-1], 0), np.nextafter(breaks[1:-1], 100)]
    n = near_breaks.size
    data = {
        "a": rng.normal(size=n),
        "b": rng.normal(size=n) * 10.0 ** rng.integers(-3, 9, n),
        "huge": rng.normal(size=n) * 10.0 ** rng.integers(10, 25, n),
        "k": rng.integers(1, 90, n).astype(float),
        "tenths": rng.integers(1, 400, n) / 10,
        "near_breaks": near_breaks,
    }
    return [Case(text, {"expression": text, "data": data}, {}) for text in EXPRESSIONS]


def standardize_cases(seed, count):
    rng = np.random.default_rng(seed)
    for n in rng.integers(20, 400, count):
        x = rng.normal(size=(n + 5, 4)) * 10.0 ** rng.uniform(-6, 6, 4) + rng.normal(size=4)
        x, new = x[:n], x[n:]
        y = np.sin((x - x.mean(axis=0)) @ (1 / x.std(axis=0))) + rng.normal(0, 0.1, n)
        yield Case(f"{n} rows", {"x": x, "y": y, "new": new}, {"nterms": 2})
