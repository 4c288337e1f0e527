"""Gives a column the levels that R would."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Set

import numpy as np
import pandas as pd

from .._base.arguments import check_flag
from .._base.hints import Data
from .._base.tables import as_labels
from .._base.text import listing
from .._formula.functions.factors import with_labels, with_levels
from .._formula.values import Value, Whole, as_categorical, from_column


def factor(
    x: Data,
    levels: Data | None = None,
    labels: Data | Mapping[Hashable, str] | str | None = None,
    ordered: bool | None = None,
) -> pd.Categorical:
    """Return a column as categories, as R's ``factor`` does.

    The order of the levels is that of a model matrix's columns, and so can change the fit.

    Parameters
    ----------
    x : array_like of shape (n,)
        Text, numbers, booleans, dates or categories.
    levels : array_like, optional
        The values to keep, in order. As in R, any others become missing. By default, those that
        occur: text in R's usual order, and numbers by value. Categories keep an order that
        somebody chose.
    labels : array_like, dict or str, optional
        A name for each level, or one stem to number. Levels with the same name merge. A dict
        gives each value its name, and its keys are the `levels`, unless those are given.
    ordered : bool, optional
        Whether the levels are ranked, which gives polynomial contrasts. By default, if x's are.

    Returns
    -------
    pandas.Categorical
        Its categories are text. Fractions are spelled to 15 significant digits.

    Examples
    --------
    >>> import fppr
    >>> list(fppr.factor(["USA", "non-USA", "Ärzte", None]).categories)
    ['Ärzte', 'non-USA', 'USA']
    >>> list(fppr.factor([100000.0, 0.3, 0.1 + 0.2]).categories)
    ['0.3', '1e+05']
    >>> list(fppr.factor([0, 1, 1], levels=[1, 0], labels=["manual", "automatic"]))
    ['automatic', 'manual', 'manual']
    """
    if isinstance(labels, Mapping):
        return _named_by(labels, x, levels, ordered)
    column = as_labels(x, "x")
    is_unordered = isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered
    if is_unordered and column.cat.categories.is_monotonic_increasing:
        column = column.astype(object).infer_objects()  # Nobody chose pandas' own order.
    try:
        values = from_column(column, "x")
        found = with_levels(values, None if levels is None else _levels_for(values, levels))
        if labels is not None:
            found = with_labels(found, _as_value(labels, "labels"))
    except ValueError as error:
        raise ValueError(f"x cannot be a factor: {error}") from error
    if ordered is not None:
        found = found._replace(ordered=check_flag(ordered, "ordered"))
    return as_categorical(found)


def _named_by(
    labels: Mapping[Hashable, str], x: Data, levels: Data | None, ordered: bool | None
) -> pd.Categorical:
    """R has no such labels. So a value without one is a slip, unless `levels` leaves it out."""
    values = as_labels(x if levels is None else levels, "x").dropna().unique()
    if unnamed := [value for value in values if value not in labels]:
        raise ValueError(f"labels has no key for {listing(unnamed)}")
    keys = list(labels if levels is None else values)
    return factor(x, keys, [labels[key] for key in keys], ordered)


def _as_value(given: Data | str, name: str) -> Value:
    if isinstance(given, (Mapping, Set)):
        raise ValueError(f"{name} must be a list, in the order of the levels")
    return from_column(as_labels(given, name), name)


def _levels_for(values: Value, levels: Data) -> Value:
    """Python writes 100000 where R would have a double, whose level is "1e+05"."""
    given = _as_value(levels, "levels")
    return given.values if isinstance(given, Whole) and isinstance(values, np.ndarray) else given
