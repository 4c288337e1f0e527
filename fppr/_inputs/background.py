"""The rows that a model's predictions are averaged over, while some variables are set."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats
from .._base.hints import NewRows
from .._base.tables import as_frame
from .._base.text import listing
from .._base.warnings import collect_warnings
from .._formula.design import Design
from .._formula.syntax import parse
from .formula_call import FormulaCall
from .model_frame import model_frame
from .training import Columns, Predictors, Training, near_one

_MOST_ROWS = 2000
_FACTOR_MAKERS = ("factor", "as.factor", "ordered", "as.ordered", "as.character")


class Background(NamedTuple):
    frame: pd.DataFrame  # The variables, before any formula.
    weights: Floats  # They add up to 1.
    variables: list[Hashable]  # Those that the model uses.
    is_matrix: bool
    coded: set[str]  # Columns of numbers that the formula makes factors.

    def is_factor(self, name: Hashable) -> bool:
        return name in self.coded or self.frame[name].dtype.kind not in "fiuM"

    def with_values(self, values: Mapping[Hashable, object]) -> NewRows:
        """Return the rows, as `predict` takes them, with one value in each of some variables."""
        frame = self.frame.copy(deep=False)
        for name, value in values.items():
            frame[name] = pd.Series(value, frame.index, frame[name].dtype)
        return frame.to_numpy(np.float64) if self.is_matrix else frame

    def grid(self, name: Hashable, points: int) -> pd.Index:
        """Return a factor's levels, or the observed values nearest to evenly spaced ones.

        A formula accepts any observed value, also in ``factor(k)`` or ``log(x)``.
        """
        if name not in self.variables:
            raise ValueError(f"the model has no variable {name!r}, only {listing(self.variables)}")
        values = pd.Index(self.frame[name].dropna().unique()).sort_values()
        if len(values) <= points or self.is_factor(name):
            return values
        numbers = (values - values[0]).to_numpy() / (values[-1] - values[0])
        ranks = np.interp(np.linspace(0, 1, points), numbers.astype(float), np.arange(len(values)))
        return values[np.unique(ranks.round().astype(int))]


def read_background(
    predictors: Predictors, training: Training | None, data: NewRows | None
) -> Background:
    """Take the complete rows of `data`, or the training rows with their weights."""
    frame, weights = _variables_and_weights(predictors, training, data)
    rows = np.flatnonzero(weights)
    if rows.size == 0:
        raise ValueError("data has no complete rows")
    is_matrix = isinstance(predictors, Columns)
    if not is_matrix:
        frame = frame.rename(columns=str)  # As a formula spells them.
    elif not frame.columns.is_unique:
        raise ValueError("the predictors' names are repeated; make them unique")
    frame = frame.iloc[rows].reset_index(drop=True)

    names = [name for name, _ in predictors.groups]
    variables = [name for name in names if name in frame]
    if not variables:
        raise ValueError(
            f"the model's variables ({listing(names)}) are not columns of data. Name them "
            "without their table in the formula, and pass the table as data=."
        )
    shares = near_one(weights[rows])
    return Background(frame, shares / shares.sum(), variables, is_matrix, _coded(predictors))


def _variables_and_weights(
    predictors: Predictors, training: Training | None, data: NewRows | None
) -> tuple[pd.DataFrame, Floats]:
    is_matrix = isinstance(predictors, Columns)
    columns = pd.Index(predictors.names, tupleize_cols=False)
    if data is not None:
        x = predictors.read(data).values
        frame = pd.DataFrame(x, columns=columns) if is_matrix else as_frame(data, "data")
        return frame, np.where(np.isnan(x).any(axis=1), 0.0, 1.0)
    if training and is_matrix and training.keeps_rows:
        return pd.DataFrame(training.x, columns=columns), training.weights
    if training and training.call and training.call.data is not None:
        return _fitted_variables(training.call), training.weights
    raise ValueError("this model does not keep its data: pass rows like the training rows as data=")


def _coded(predictors: Predictors) -> set[str]:
    variables = predictors.variables if isinstance(predictors, Design) else []
    trees = (parse(v.evaluated or v.expression) for v in variables if v.levels)
    nodes = (node for tree in trees for node in tree.walk())
    calls = (node for node in nodes if node.kind == "call" and node.value in _FACTOR_MAKERS)
    return {call.arguments[0].value for call in calls if call.arguments[0].kind == "name"}


def thinned(background: Background) -> Background:
    """Keep a fixed random sample of the rows, since more would barely move an average."""
    if len(background.frame) <= _MOST_ROWS:
        return background
    rows = np.random.default_rng(0).choice(len(background.frame), _MOST_ROWS, replace=False)
    weights = background.weights[rows]
    return background._replace(frame=background.frame.iloc[rows], weights=weights / weights.sum())


def _fitted_variables(call: FormulaCall) -> pd.DataFrame:
    """Return the fitted rows of the data, with the vectors and tables from beside it."""
    source = call.evaluator().source
    beside = dict(source.vectors)
    for table in source.tables:
        names = source.table_columns(table)
        beside |= {
            f"{table}${n}": source.table_column(table, names, k).array for k, n in enumerate(names)
        }
    with collect_warnings():  # The fit gave these.
        return source.frame.assign(**beside).iloc[model_frame(call).rows]
