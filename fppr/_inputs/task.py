"""The one way from a fit's arguments, as arrays or as a formula, to checked training data."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd

from .._base.arguments import check_choice
from .._base.arrays import Floats, Positions
from .._base.hints import (
    Contrasts,
    Data,
    Folds,
    Frame,
    NaAction,
    PerRow,
    ResponseWeights,
    Subset,
    TaskName,
    Weighting,
)
from .._base.tables import Table, align, as_labels, as_table, check_lengths, is_pandas
from .._formula.values import Factor, Matrix, array_of
from .._numerics.r_build import RBuild
from .class_labels import Classes, encode, holds_categories
from .formula_arguments import FormulaCall
from .model_frame import model_frame
from .screening import numbers_as_text, warn_of_width
from .training_data import Columns, Training, names_of, training_from_tables


class Task(NamedTuple):
    data: Training
    classes: Classes | None  # None in a regression.
    groups: Positions | None  # For each row, a number that it shares with its group.
    offset: Floats | None  # The sum of the formula's offsets.
    per_row: Callable[[object, str], pd.Series]  # Reads a user's value for each fitted row.

    def numbered(self, given: object, name: str) -> Positions:
        """Read a label for each row, or a column's name, and number the distinct labels."""
        labels = self.per_row(given, name)
        if labels.isna().any():
            raise ValueError(f"{name} has a missing value")
        return pd.factorize(labels, sort=True)[0]


def read_task(
    x: Data | str | FormulaCall,
    y: Data | None = None,
    *,
    task: TaskName,
    r: RBuild,
    weights: PerRow | None = None,
    ww: ResponseWeights | None = None,
    loss: Data | None = None,
    weighting: Weighting = "corrected",
    groups: PerRow | None = None,
    data: Frame | None = None,
    subset: Subset | None = None,
    na_action: NaAction = "omit",
    contrasts: Contrasts | None = None,
    offset: PerRow | None = None,
    folds: Folds = 0,
    uses_offset: bool = False,
    has_named_terms: bool = False,
    are_classes: Callable[[pd.Series], bool] = holds_categories,
) -> Task:
    """Read the data. `x` holds the predictors, or is a formula or a `FormulaCall`.

    With ``task="auto"``, `are_classes` decides: by default, text, categories and booleans are.
    `offset` and `folds` are only looked at for missing values, whose rows `na_action` may drop.
    """
    check_choice(task, "task", ("auto", "regression", "classification"))
    if isinstance(x, str):
        if y is not None and data is not None:
            raise ValueError("with a formula, the response comes from data; do not pass y as well")
        table = y if data is None else data  # As in R, the data may come second.
        x = FormulaCall.capture(x, table, weights, subset, na_action, contrasts, r)
    else:
        _refuse_formula_arguments(data, subset, na_action, contrasts)
    if isinstance(x, FormulaCall):
        labelled = folds if are_labels(folds, has_formula=True) else None
        call = x.with_gaps({"offset": offset, "groups": groups, "folds": labelled})
        source: _Arrays | _Formula = _Formula(call._replace(has_named_terms=has_named_terms))
    else:
        source = _Arrays(x, y, weights)
    if source.offset is not None and not uses_offset:
        raise ValueError(
            "the formula has an offset(), which R's ppr ignores. Subtract it from the response, or "
            "use fppr.ppr_gam. For R's fit, remove it, and any rows where it is missing."
        )

    labels = _class_labels(source, task, are_classes)
    if labels is None:
        if loss is not None or weighting != "corrected":
            raise ValueError("loss and weighting are for classes: pass task='classification'")
        classes = None
        training = source.training(source.response(), ww)
    else:
        if ww is not None:
            raise ValueError("ww is for a regression; for classes it follows from weights and loss")
        classes, indicators = encode(labels, source.response_name, loss, weighting)
        row_labels = labels.index if is_pandas(y) else None
        training = source.training(indicators._replace(labels=row_labels), None)
        training = training.reweighted(training.weights, classes.response_weights(training))
    if training.x.shape[1] >= len(training.x):
        warn_of_width(len(training.x), training.predictors.names)
    read = Task(training, classes, None, source.offset, partial(source.per_row, data=training))
    return read if groups is None else read._replace(groups=read.numbered(groups, "groups"))


def are_labels(folds: Folds, has_formula: bool) -> bool:
    """Tell whether `folds` gives the fold of each row, or names a column that does."""
    if isinstance(folds, str):
        return has_formula
    if isinstance(folds, (list, tuple, range)):
        return len(folds) > 0 and not pd.api.types.is_list_like(folds[0])
    return len(getattr(folds, "shape", ())) == 1


def _refuse_formula_arguments(
    data: object, subset: object, na_action: str, contrasts: object
) -> None:
    given = {"data": data, "subset": subset, "contrasts": contrasts}
    given["na_action"] = None if na_action == "omit" else na_action
    for name, value in given.items():
        if value is not None:
            raise ValueError(f"{name} goes with a formula, such as 'y ~ a + b', but x is not one")


def _class_labels(
    source: _Arrays | _Formula, task: str, are_classes: Callable[[pd.Series], bool]
) -> pd.Series | None:
    """Return the class labels, or None if this is a regression."""
    if task == "regression":
        return None
    try:
        labels = source.labels()
    except ValueError:
        if task == "auto":  # Several responses, or an error that the regression will name.
            return None
        raise
    return labels if task == "classification" or are_classes(labels) else None


class _Arrays:
    """Data given as arrays, lists or data frames."""

    response_name = "y"
    offset = None

    def __init__(self, x: Data, y: Data | None, weights: Data | None) -> None:
        if y is None:
            raise ValueError("y is missing: pass x and y, or a formula and data")
        self._x = as_table(x, "x")
        self._y = align(y, "y", x)
        self._weights = weights

    def labels(self) -> pd.Series:
        return as_labels(self._y, "y")

    def response(self) -> Table:
        return as_table(self._y, "y")

    def training(self, y: Table, ww: ResponseWeights | None) -> Training:
        data = training_from_tables(self._x, y, Columns(*names_of(self._x, "X")))
        if self._weights is None and ww is None:
            return data
        return data.reweighted(self._weights, ww)

    def per_row(self, values: object, name: str, data: Training) -> pd.Series:
        """Read a label for each fitted row."""
        labels = as_labels(data.per_row(values, name), name)
        check_lengths({"x": data.x, name: labels})
        return labels


class _Formula:
    """Data given as a formula and a data frame."""

    def __init__(self, call: FormulaCall) -> None:
        self._call = call
        self._frame = model_frame(call)
        self.response_name = self._frame.response_name
        self.offset = self._frame.offset

    def labels(self) -> pd.Series:
        return self._frame.labels()

    def response(self) -> Table:
        response = self._frame.response
        x = self._frame.x
        if isinstance(response, Factor):
            complaint = numbers_as_text(response.used_levels(), response.is_text)
            usual = "holds text or categories; use fppr.ppr_classify for those"
            raise ValueError(f"the response {self.response_name} {complaint or usual}")
        names = response.names if isinstance(response, Matrix) else [self.response_name]
        values = array_of(response).reshape(len(x.values), -1)
        return Table(values, list(names), x.labels, not isinstance(response, Matrix))

    def training(self, y: Table, ww: ResponseWeights | None) -> Training:
        frame = self._frame
        data = training_from_tables(frame.x, y, frame.design)
        data = data._replace(
            labels=frame.shown, kept=frame.kept, call=self._call, left_out=frame.left_out
        )
        return data.reweighted(frame.weights, ww)

    def per_row(self, values: object, name: str, data: Training) -> pd.Series:
        """Read a column's name, or a label for each row of the data, and keep the fitted rows."""
        return self._call.per_row(values, name).iloc[self._frame.rows]
