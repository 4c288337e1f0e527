"""Reads the data of a regression or a classification, given as arrays or as a formula."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._arguments import align, as_table, check_choice, check_lengths, is_pandas
from ._classes import Classes, as_labels, encode, holds_categories
from ._data import Columns, Training, names_of, training_from_arrays, training_from_tables

if TYPE_CHECKING:
    from ._formula.call import FormulaCall, ModelFrame


class Task(NamedTuple):
    data: Training
    classes: Classes | None  # None in a regression.
    groups: NDArray[np.intp] | None  # For each row, a number that it shares with its group.


def read_task(
    x: Any,
    y: Any,
    call: FormulaCall | None,
    task: str,
    weights: Any,
    ww: Any = None,
    loss: Any = None,
    weighting: str = "corrected",
    groups: Any = None,
) -> Task:
    """Read the data. With ``task="auto"``, text, categories and booleans are classes."""
    check_choice(task, "task", ("auto", "regression", "classification"))
    frame = call.frame() if call else None
    if frame is None and y is None:
        raise ValueError("y is missing: pass x and y, or a formula and data")
    labels = _labels(align(y, "y", x), frame, task)
    classes = None
    if labels is None:
        if loss is not None or weighting != "corrected":
            raise ValueError("loss and weighting are for classes: pass task='classification'")
        data = (
            call.training(frame, ww) if call and frame else training_from_arrays(x, y, weights, ww)
        )
    else:
        if ww is not None:
            raise ValueError("ww is for a regression; for classes it follows from weights and loss")
        classes, indicators = encode(labels, frame.response_name if frame else "y", loss, weighting)
        if call and frame:
            data = call.finish(frame, indicators).reweighted(frame.weights, None)
        else:
            table = as_table(x, "x")
            indicators = indicators._replace(labels=labels.index if is_pandas(y) else None)
            data = training_from_tables(table, indicators, Columns(*names_of(table, "X")))
            data = data.reweighted(weights, None)
        data = data.reweighted(data.weights, classes.response_weights(data))
    return Task(data, classes, None if groups is None else _group_numbers(groups, data, frame))


def _labels(y: Any, frame: ModelFrame | None, task: str) -> pd.Series | None:
    """Return the class labels, or None if this is a regression."""
    if task == "regression":
        return None
    try:
        labels = frame.labels() if frame else as_labels(y, "y")
    except ValueError:
        if task == "auto":  # Several responses, or an error that the regression will name.
            return None
        raise
    return labels if task == "classification" or holds_categories(labels) else None


def _group_numbers(groups: Any, data: Training, frame: ModelFrame | None) -> NDArray[np.intp]:
    if data.call and frame:
        source: Any = data.call.data
        if isinstance(groups, str) and groups not in source.columns:
            raise ValueError(f"groups names {groups!r}, which is not a column of data")
        given = source[groups] if isinstance(groups, str) else align(groups, "groups", source)
        labels = as_labels(given, "groups")
        check_lengths({"data": source, "groups": labels})
        labels = labels.iloc[frame.rows]
    else:
        labels = as_labels(data.per_row(groups, "groups"), "groups")
        check_lengths({"x": data.x, "groups": labels})
    if labels.isna().any():
        raise ValueError("groups has a missing value")
    return pd.factorize(labels, sort=True)[0]
