"""Cuts a model's data down to the rows and the columns that were fitted, for a pickle."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import pandas as pd

from .._formula.carried_contrasts import KEY
from .._formula.model_matrix import Design
from .._formula.syntax import Node, parse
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
    if call.data is None:
        return data.without_frame()
    try:
        variables = fitted_variables(call)
        used = {*_columns_read(design, variables), *named}
    except ValueError:  # An old pickle can hold a formula that a fit would now refuse.
        return data.without_frame()

    needed = used.union(*(tree.names for tree in _response_and_weights(call)))
    labelling = {*grouping_columns(design), *named, *_factors_without_unused(design)}
    if _is_unchanged_by_cutting(call, needed, data.nobs):
        return data._replace(call=_with_columns(call, needed, labelling))
    fitted = _only(variables, used, labelling)
    call = call._replace(fitted=fitted.reset_index(drop=True))
    return data._replace(call=call).without_frame()


def _factors_without_unused(design: Design) -> list[str]:
    """List the columns of which the model has only the levels that were fitted."""
    nodes = [parse(each.expression) for each in design.variables if each.levels and not each.unused]
    return [node.value for node in nodes if node.kind == "name"]


def _columns_read(design: Design, variables: pd.DataFrame) -> Iterable[str]:
    evaluator = design.evaluator(variables)
    texts = [*(own.evaluated or own.expression for own in design.variables), *design.offsets]
    evaluator.variables(list(map(parse, texts)))
    return evaluator.source.names_read()


def _response_and_weights(call: FormulaCall) -> list[Node]:
    response = sides(call.formula)[0]
    if not isinstance(call.weights, str):
        return [response]
    return [response, as_expression(call.weights, call.evaluator().source)]


def _is_unchanged_by_cutting(call: FormulaCall, needed: set[str], nobs: int) -> bool:
    """Tell whether the fitted rows of the needed columns still give the same fit."""
    source = call.evaluator().source
    has_every_row = call.subset is None and len(source) == nobs
    right = sides(call.formula)[1]
    only_mentioned = [name for name in right.names if name in source and name not in needed]
    return has_every_row and not source.tables and not only_mentioned  # As id is in ". - id".


def _with_columns(call: FormulaCall, needed: set[str], labelling: set[str]) -> FormulaCall:
    trees = [sides(call.formula)[1], *_response_and_weights(call)]
    mentioned = {name for tree in trees for name in (*tree.names, *tree.calls)}
    outside = {name: value for name, value in call.outside.items() if name in mentioned}
    frame = _only(call.frame, needed, labelling)
    return call._replace(data=frame.set_axis(_without_unused(frame.index)), outside=outside)


def _only(frame: pd.DataFrame, names: Collection[str], labelling: Collection[str]) -> pd.DataFrame:
    """The columns in `labelling` may name people, so they also lose the levels of other rows."""
    kept = frame.loc[:, [str(label) in names for label in frame.columns]].copy()
    contrasts = {name: each for name, each in kept.attrs.get(KEY, {}).items() if name in names}
    kept.attrs = {KEY: contrasts} if contrasts else {}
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
