"""The rows that a model's predictions are averaged over, while some variables are set."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats, Positions
from .._base.hints import NewRows
from .._base.tables import as_frame, column_values, without_dictionary
from .._base.text import listing
from .._base.warnings import collect_warnings
from .._formula.model_matrix import Design
from .._formula.syntax import parse
from .class_labels import sorting
from .formula_arguments import FormulaCall
from .model_data import ModelData
from .model_frame import fitted_rows
from .training_data import Columns, Predictors, near_one

_MOST_ROWS = 2000
_FACTOR_MAKERS = ("factor", "as.factor", "ordered", "as.ordered", "as.character")


class Background(NamedTuple):
    frame: pd.DataFrame  # The variables, before any formula.
    weights: Floats  # They add up to 1.
    variables: list[Hashable]  # Those that the model uses.
    is_matrix: bool
    coded: set[str]  # Columns of numbers that the formula makes factors.
    grouping: set[str]  # Those of random intercepts.
    rows: Positions  # Where these stand among those that were given, or fitted.
    is_training: bool

    def is_factor(self, name: Hashable) -> bool:
        """Tell whether only the values that occur make sense, as for a column of 0 and 1."""
        column = self.frame[name]
        if name in self.coded | self.grouping or column.dtype.kind not in "fiuM":
            return True
        return column.dtype.kind != "M" and bool(column.isin([0, 1]).all())

    def check_value(self, name: Hashable, value: object) -> None:
        self.check_name(name)
        dtype = self.frame[name].dtype
        if not pd.api.types.is_scalar(value) or pd.isna(value):
            raise ValueError(f"{name} must be set to one value that is not missing, not {value!r}")
        if isinstance(dtype, pd.CategoricalDtype) and value not in dtype.categories:
            raise ValueError(f"{name} has no level {value!r}, only {listing(dtype.categories)}")
        if dtype.kind == "b" and value not in (0, 1):
            raise ValueError(f"{name} holds True and False, not {value!r}")
        if dtype.kind in "fiu" and not isinstance(value, (numbers.Real, Decimal, np.bool_)):
            raise ValueError(f"{name} holds numbers, not {value!r}")

    def check_name(self, name: Hashable) -> None:
        if name not in self.variables:
            raise ValueError(f"the model has no variable {name!r}, only {listing(self.variables)}")

    def with_values(self, values: Mapping[Hashable, object]) -> NewRows:
        """Return the rows, as `predict` takes them, with one value in each of some variables."""
        frame = self.frame.copy(deep=False)
        for name, value in values.items():
            dtype = frame[name].dtype
            is_between_wholes = dtype.kind in "iu" and isinstance(value, (float, np.floating))
            frame[name] = pd.Series(value, frame.index, float if is_between_wholes else dtype)
        return frame.to_numpy(np.float64) if self.is_matrix else frame

    def grid(self, name: Hashable, points: int) -> pd.Index:
        """Return a factor's levels, or the observed values nearest to evenly spaced ones.

        A formula accepts any observed value, also in ``factor(k)`` or ``log(x)``.
        """
        self.check_name(name)
        values = pd.Index(self.frame[name].dropna().unique())
        values = values[sorting(values)]
        if len(values) <= points or self.is_factor(name):
            return values
        shares = (values - values[0]).to_numpy() / (values[-1] - values[0])
        ranks = np.interp(np.linspace(0, 1, points), shares.astype(float), np.arange(len(values)))
        return values[np.unique(ranks.round().astype(int))]


def read_background(
    predictors: Predictors, own: ModelData | None, data: NewRows | None
) -> Background:
    """Take the complete rows of `data`, or the training rows with their weights."""
    frame, weights = _variables_and_weights(predictors, own, data)
    rows = np.flatnonzero(weights)
    if rows.size == 0:
        raise ValueError("data has no complete rows")
    is_matrix = isinstance(predictors, Columns)
    if not is_matrix:
        frame = frame.rename(columns=str)  # As a formula spells them.
    elif not frame.columns.is_unique:
        raise ValueError("the predictors' names are repeated; make them unique")
    frame = frame.iloc[rows].reset_index(drop=True)
    for position, (_, column) in enumerate(frame.items()):
        frame.isetitem(position, _in_plain_type(column))

    names = [name for name, _ in predictors.groups]
    variables = [name for name in names if name in frame]
    if not variables:
        raise ValueError(
            f"the model's variables ({listing(names)}) are not columns of data. Name them "
            "without their table in the formula, and pass the table as data=."
        )
    shares = near_one(weights[rows])
    return Background(
        frame=frame,
        weights=shares / shares.sum(),
        variables=variables,
        is_matrix=is_matrix,
        coded=_coded(predictors),
        grouping=grouping_columns(predictors),
        rows=rows,
        is_training=data is None,
    )


def _in_plain_type(column: pd.Series) -> pd.Series:
    """Give numbers and dates numpy's widest type for them. A formula reads them the same."""
    column = without_dictionary(column)
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind == "integer" and not column.hasnans and column.max() < 2**63:
        return column.astype(np.int64)
    if kind in ("floating", "mixed-integer-float", "decimal"):
        return pd.Series(column_values(column, str(column.name)), column.index)
    if kind in ("date", "datetime", "datetime64"):
        has_zone = any(getattr(value, "tzinfo", None) for value in column.dropna()[:1])
        return pd.to_datetime(column.astype(object), utc=has_zone)
    return column


def _variables_and_weights(
    predictors: Predictors, own: ModelData | None, data: NewRows | None
) -> tuple[pd.DataFrame, Floats]:
    is_matrix = isinstance(predictors, Columns)
    columns = pd.Index(predictors.names, tupleize_cols=False)
    if data is not None:
        x = predictors.read(data).values
        frame = pd.DataFrame(x, columns=columns) if is_matrix else as_frame(data, "data")
        return frame, np.where(np.isnan(x).any(axis=1), 0.0, 1.0)
    if own and is_matrix and own.keeps_rows:
        return pd.DataFrame(own.training.x, columns=columns), own.training.weights
    if own and own.call and own.call.data is not None:
        return fitted_variables(own.call), own.training.weights
    if own and own.call and own.call.fitted is not None:
        return own.call.fitted, own.training.weights
    raise ValueError("this model does not keep its data: pass rows like the training rows as data=")


def _coded(predictors: Predictors) -> set[str]:
    variables = predictors.variables if isinstance(predictors, Design) else []
    trees = (parse(v.evaluated or v.expression) for v in variables if v.levels)
    nodes = (node for tree in trees for node in tree.walk())
    calls = (node for node in nodes if node.kind == "call" and node.value in _FACTOR_MAKERS)
    return {call.arguments[0].value for call in calls if call.arguments[0].kind == "name"}


def grouping_columns(predictors: Predictors) -> set[str]:
    variables = predictors.variables if isinstance(predictors, Design) else []
    names = [(v.is_grouping, parse(v.evaluated or v.expression).names) for v in variables]
    others = {name for is_grouping, own in names if not is_grouping for name in own}
    return {name for _, own in names for name in own} - others


def thinned(background: Background) -> Background:
    """Keep a fixed random sample of the rows, since more would barely move an average."""
    if len(background.frame) <= _MOST_ROWS:
        return background
    rows = np.random.default_rng(0).choice(len(background.frame), _MOST_ROWS, replace=False)
    weights = background.weights[rows]
    return background._replace(
        frame=background.frame.iloc[rows],
        weights=weights / weights.sum(),
        rows=background.rows[rows],
    )


def fitted_variables(call: FormulaCall) -> pd.DataFrame:
    """Return the fitted rows of the data, with the vectors and tables from beside it."""
    source = call.evaluator().source
    beside = dict(source.vectors)
    for table in source.tables:
        names = source.table_columns(table)
        beside |= {
            f"{table}${n}": source.table_column(table, names, k).array for k, n in enumerate(names)
        }
    with collect_warnings():  # The fit gave these.
        return source.frame.assign(**beside).iloc[fitted_rows(call)]
