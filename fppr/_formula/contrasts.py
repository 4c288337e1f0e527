"""The columns that stand for the levels of a factor."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .._base.arguments import check_whole
from .._base.arrays import Floats
from .._base.tables import as_table, check_finite
from .._base.text import listing
from .._numerics.r_build import RBuild
from .arithmetic import two_pass_mean
from .polynomials import orthogonal_polynomials
from .values import Matrix

CONTRASTS = ("treatment", "sum", "helmert", "poly", "SAS")
MOST_ORDERED_LEVELS = 95


def is_contrast_name(name: str) -> bool:
    return name.removeprefix("contr.") in CONTRASTS


def polynomial_contrasts(scores: Floats, variable: str, r: RBuild) -> Matrix:
    k = scores.size
    if k > MOST_ORDERED_LEVELS:
        raise ValueError(f"{variable} has {k} ordered levels, too many for polynomial contrasts")
    names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, k))]
    values = orthogonal_polynomials(scores, two_pass_mean(scores, r), k - 1, r)[0]
    return Matrix(values, names[: k - 1])


def contrast_matrix(
    contrast: Any, levels: list[str], variable: str, r: RBuild, base: int = 1
) -> Matrix:
    """Return a row for each level. `contrast` is R's name, a matrix, or one of formulaic's."""
    k = len(levels)
    numbered = [str(number) for number in range(1, k + 1)]
    if hasattr(contrast, "get_coding_matrix"):
        contrast = contrast.get_coding_matrix(levels)
    if not isinstance(contrast, str):
        what = f"the contrasts of {variable}"
        table = as_table(contrast, what)
        check_finite(table, what)
        rows, columns = table.values.shape
        if rows != k or not 0 < columns <= k:
            raise ValueError(f"{what} need a row for each of {k} levels, and 1 to {k} columns")
        labels = table.labels
        given = [] if labels is None or isinstance(labels, pd.RangeIndex) else [*map(str, labels)]
        order = [given.index(level) for level in levels] if set(given) == set(levels) else range(k)
        return Matrix(table.values[list(order)], list(map(str, table.names or numbered[:columns])))

    name = contrast.removeprefix("contr.")
    if name == "treatment":
        kept = np.delete(np.arange(k), check_whole(base, "base", 1, k) - 1)
        return Matrix((np.arange(k)[:, None] == kept) * 1.0, [levels[row] for row in kept])
    if name == "SAS":
        return Matrix(np.eye(k)[:, :-1].copy(), levels[:-1])
    if name == "poly":
        return polynomial_contrasts(np.arange(1.0, k + 1), variable, r)
    if name not in CONTRASTS:
        known = listing(f"contr.{name}" for name in CONTRASTS)
        raise ValueError(
            f"the contrasts of {variable} must be a matrix or {known}, not {contrast!r}"
        )
    rows, columns = np.ogrid[:k, 1:k]
    if name == "sum":
        return Matrix(np.where(rows == k - 1, -1.0, rows == columns - 1), numbered[:-1])
    return Matrix(np.where(rows < columns, -1.0, (rows == columns) * columns), numbered[:-1])
