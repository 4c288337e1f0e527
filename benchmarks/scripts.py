"""Workloads that start from a CSV file: each is a few lines of R, and the same in Python."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

import fppr
from support.problems import regression

SMALL = "Ozone ~ Solar.R + Wind + Temp + factor(Month)"
LARGE = "y ~ poly(x1, 3) + poly(x2, 2) + x3 + x4 + x5 + g + h"


class Script(NamedTuple):
    name: str
    write: Callable  # Takes R's session, a path and a generator.
    in_r: str  # An expression of the data frame `d`, or of its `path`.
    in_python: Callable  # Takes `d`, the path and R's version, and returns what to time.
    setup: str = "NULL"


def airquality(r, path, rng):
    r.call("write_data_set", name="airquality", path=path)


def factors(r, path, rng):
    x, y = regression(100_000, 5, 1, rng)
    g, h = rng.integers(0, 4, (2, y.size))
    frame = pd.DataFrame(x, columns=[f"x{k}" for k in range(1, 6)])
    frame = frame.assign(g=np.array(list("abcd"))[g], h=np.array(list("pqrs"))[h])
    frame.assign(y=y + g / 2 - (h == 1)).to_csv(path, index=False)


def million_cells(r, path, rng):
    frame = pd.DataFrame(rng.normal(size=(100_000, 8)).round(6)).add_prefix("x")
    frame = frame.assign(k=rng.integers(0, 999, 100_000), g=rng.choice(list("abcd"), 100_000))
    frame.to_csv(path, index=False)


def small_fit(d, path, version):
    return lambda: fppr.ppr(SMALL, data=d, nterms=1, r_version=version).fitted_values


def loop_over_folds(d, path, version):
    d = d.dropna()
    fold = np.arange(len(d)) % 10

    def held_out(k):
        return fppr.ppr(SMALL, data=d[fold != k], nterms=1, r_version=version).predict(d[fold == k])

    return lambda: np.concatenate([held_out(k) for k in range(10)])


def one_row(d, path, version):
    fit, row = fppr.ppr(SMALL, data=d, nterms=1, r_version=version), d[:1]
    return lambda: fit.predict(row)


def large_fit(d, path, version):
    return lambda: fppr.ppr(LARGE, data=d, nterms=3, max_terms=6, r_version=version).fitted_values


SCRIPTS = [
    Script("formula, 111 rows", airquality, f"fitted(ppr({SMALL}, d, nterms = 1))", small_fit),
    Script(
        "ten folds, with predict", airquality,
        f"unlist(lapply(0:9, function(k) predict(ppr({SMALL}, d[fold != k, ], nterms = 1),"
        "d[fold == k, ])))",
        loop_over_folds, "d <- na.omit(d); fold <- (seq_len(nrow(d)) - 1) %% 10",
    ),
    Script(
        "predict one row", airquality, "predict(fit, row)", one_row,
        f"fit <- ppr({SMALL}, d, nterms = 1); row <- d[1, ]",
    ),
    Script(
        "formula with poly, 1e5", factors,
        f"fitted(ppr({LARGE}, d, nterms = 3, max.terms = 6))", large_fit,
    ),
    Script(
        "read_csv, 1e6 cells", million_cells, "read.csv(path, stringsAsFactors = TRUE)$x0",
        lambda d, path, version: lambda: fppr.read_csv(path, strings_as_factors=True)["x0"],
    ),
]  # fmt: skip
