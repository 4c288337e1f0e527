"""Evaluates one expression of a formula, to prepare data as R would."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .._base.hints import Frame
from .._formula.source import Source
from .._formula.syntax import parse
from .._formula.values import Dates, Factor, Logical, Matrix, Value, Whole, array_of, as_categorical
from .._numerics.r_build import RBuild
from .scope import evaluator_of, outside_values


def evaluate(
    expression: str, data: Frame, r_version: str = "4.6", r_platform: str = "x86-64"
) -> pd.Series | pd.DataFrame:
    """Compute a column with R's arithmetic, as it would be computed in a formula.

    Use it where an R script prepares its data, since pandas and numpy round otherwise.

    Parameters
    ----------
    expression : str
        In R's spelling, with any function that formulas know, such as ``"scale(log(x))"``.
    data : DataFrame or dict
        Its columns. Any other name is looked up among your variables.
    r_version, r_platform : str, default "4.6" and "x86-64"
        As for `ppr`.

    Returns
    -------
    Series or DataFrame
        With the index of `data`, and a DataFrame if there are several columns. A factor is
        categorical. A summary, such as ``"quantile(x)"``, is a Series of its own length.

    Examples
    --------
    >>> import fppr
    >>> people = {"age": [23, 35, 41, 80]}
    >>> fppr.evaluate("cut(age, 3)", people).tolist()
    ['(22.9,42]', '(22.9,42]', '(22.9,42]', '(61,80.1]']
    >>> fppr.evaluate("scale(age)", people).round(2).tolist()
    [-0.88, -0.4, -0.15, 1.43]
    """
    if not isinstance(expression, str):
        raise ValueError(f"expression must be a string, not {type(expression).__name__}")
    tree = parse(expression)
    if tree.is_operator("~"):
        raise ValueError(
            f"{expression!r} is a whole formula; pass one expression, such as 'log(x)'"
        )
    r = RBuild.read(r_version, r_platform)
    source = Source.read(data, (), "data")
    outside = outside_values([tree], source, {})
    with np.errstate(all="ignore"):
        value = evaluator_of(source.frame, outside, r).evaluate(tree)
    if value is None:
        raise ValueError(f"{expression!r} gives no value")

    has_rows = array_of(value).shape[:1] == (len(source),)
    index = source.frame.index if has_rows else None
    if isinstance(value, Matrix) and len(value.names) > 1:
        return pd.DataFrame(value.values, index, value.names, copy=True)
    return pd.Series(_as_column(value), index, name=tree.text, copy=True)


def _as_column(value: Value) -> ArrayLike:
    """Choose the types that `read_csv` chooses."""
    if isinstance(value, Factor):
        flat = value._replace(codes=value.codes.ravel())
        return flat.labels() if value.is_text else as_categorical(flat)
    numbers = array_of(value).ravel()
    has_gaps = np.isnan(numbers).any()
    if isinstance(value, Dates):
        return pd.to_datetime(numbers * value.unit, unit="s")
    if isinstance(value, Logical):
        return pd.array(numbers, "boolean") if has_gaps else numbers == 1
    if isinstance(value, Whole) and not has_gaps:
        return (numbers if value.digits is None else value.digits.ravel()).astype(np.int64)
    return numbers
