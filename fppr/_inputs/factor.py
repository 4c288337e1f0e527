"""Gives a column the levels that R would."""

from __future__ import annotations

import pandas as pd

from .._base.hints import Data
from .._base.tables import as_labels
from .._formula.collation import collated
from .._formula.values import as_factor, from_column


def factor(values: Data) -> pd.Categorical:
    """Return a column as categories, with the levels that R's ``factor`` gives, in R's order.

    The order of the levels is that of a model matrix's columns, and so can change the fit.

    Parameters
    ----------
    values : array_like of shape (n,)
        Text, numbers, booleans, dates or categories.

    Returns
    -------
    pandas.Categorical
        Its categories are text. Text sorts by the Unicode Collation Algorithm, as in R outside
        the C locale. Numbers sort by value, and are spelled to 15 significant digits. Categories
        keep an order that somebody chose, and lose those that are not used.

    Examples
    --------
    >>> import fppr
    >>> list(fppr.factor(["USA", "non-USA", "Ärzte", None]).categories)
    ['Ärzte', 'non-USA', 'USA']
    >>> list(fppr.factor([100000.0, 0.3, 0.1 + 0.2]).categories)
    ['0.3', '1e+05']
    """
    column = as_labels(values, "values")
    is_unordered = isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered
    if is_unordered and column.cat.categories.is_monotonic_increasing:
        column = column.astype(object).infer_objects()  # Nobody chose pandas' own order.
    try:
        found = as_factor(from_column(column, "values"))
    except ValueError as error:
        raise ValueError(f"values cannot be a factor: {error}") from error
    levels = found.used_levels()
    found = found.recoded(collated(levels) if found.is_text else levels)
    return pd.Categorical.from_codes(found.codes, pd.Index(found.levels, dtype=str), found.ordered)
