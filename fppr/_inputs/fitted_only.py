"""Cuts a model's data down to the rows and the columns that were fitted, for a pickle."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable

import pandas as pd

from .._formula.model_matrix import Design
from .._formula.syntax import parse
from .._formula.terms import sides
from .background import fitted_variables, grouping_columns
from .formula_arguments import FormulaCall, as_expression
from .model_data import ModelData


def fitted_only(data: ModelData, named: Collection[str] = ()) -> ModelData:
    """`named` are the columns that arguments such as `offset` name.

    Where the formula could no longer be evaluated as it was, the call loses its `data`.
    """
    if data.rows and data.rows.labels is not None:
        labels = _without_unused(data.rows.labels)
        data = data._replace(rows=data.rows._replace(labels=labels))
    call = data.call
    design = data.predictors
    if not (call and isinstance(design, Design)):
        return data
    if call.data is not None:
        with contextlib.suppress(ValueError):  # The formula is one that a fit would now refuse.
            variables = fitted_variables(call)
            used = {*_columns_read(design, variables), *named}
            if whole := _if_still_whole(call, used, data.nobs):
                return data._replace(call=whole)
            fitted = _only(variables, used, {*grouping_columns(design), *named})
            data = data._replace(call=call._replace(fitted=fitted.reset_index(drop=True)))
    return data.without_frame()


def _columns_read(design: Design, variables: pd.DataFrame) -> Iterable[str]:
    evaluator = design.evaluator(variables)
    texts = [*(own.evaluated or own.expression for own in design.variables), *design.offsets]
    evaluator.variables(list(map(parse, texts)))
    return evaluator.source.names_read()


def _if_still_whole(call: FormulaCall, used: set[str], nobs: int) -> FormulaCall | None:
    """Return the call with fewer columns, if it then still gives the same fit."""
    source = call.evaluator().source
    if call.subset is not None or len(source) != nobs or source.tables:
        return None
    left, right = sides(call.formula)
    trees = [
        left,
        *([as_expression(call.weights, source)] if isinstance(call.weights, str) else []),
    ]
    used = used.union(*(tree.names for tree in trees))
    if any(name in source and name not in used for name in right.names):  # As in ". - id".
        return None
    mentioned = {name for tree in (right, *trees) for name in (*tree.names, *tree.calls)}
    outside = {name: value for name, value in call.outside.items() if name in mentioned}
    frame = _only(call.frame, used, ())
    return call._replace(data=frame.set_axis(_without_unused(frame.index)), outside=outside)


def _only(frame: pd.DataFrame, names: Collection[str], labelling: Collection[str]) -> pd.DataFrame:
    """The columns in `labelling` may name people, so they also lose the levels of other rows."""
    kept = frame.loc[:, [str(label) in names for label in frame.columns]].copy()
    kept.attrs = {}
    for position, (label, column) in enumerate(kept.items()):
        if str(label) in labelling and isinstance(column.dtype, pd.CategoricalDtype):
            kept.isetitem(position, column.cat.remove_unused_categories())
    return kept


def _without_unused(labels: pd.Index) -> pd.Index:
    """These two kinds of index remember the labels of the rows that were dropped."""
    if isinstance(labels, pd.MultiIndex):
        levels = map(labels.get_level_values, range(labels.nlevels))
        return pd.MultiIndex.from_arrays(list(map(_without_unused, levels)))
    if isinstance(labels, pd.CategoricalIndex):
        return labels.remove_unused_categories()
    return labels
