"""From a formula, data, subset and weights to the rows and the model matrix that R would fit."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats, Mask, Positions
from .._base.hints import Contrasts, PerRow, Subset
from .._base.tables import Table, as_vector, without_dictionary
from .._base.text import listing
from .._base.warnings import warn
from .._formula.expressions import Evaluator
from .._formula.model_matrix import Design, check_width, describe, describe_grouping, total_offset
from .._formula.named_terms import TermList, is_random_effect, read_named_terms
from .._formula.source import Source
from .._formula.syntax import Node
from .._formula.terms import expand, is_offset, sides, with_contrasts
from .._formula.values import Factor, Logical, Matrix, Value, array_of, as_categorical, rows_of
from .formula_arguments import FormulaCall, as_expression
from .screening import screen_factor
from .training_data import LeftOut


class ModelFrame(NamedTuple):
    """The complete rows of the subset."""

    x: Table
    design: Design
    response: Value
    response_name: str
    response_source: Source | None  # Where the response is, if it is a plain column.
    weights: Floats | None
    offset: Floats | None  # The sum of the formula's offsets.
    rows: Positions  # In the data.
    shown: pd.Index  # The rows that results are shown for.
    kept: Mask | None
    left_out: LeftOut

    def labels(self) -> pd.Series:
        """Return the response as class labels."""
        response = self.response
        if self.response_source is not None:
            column = self.response_source.column(self.response_name)
            return without_dictionary(column).iloc[self.rows]
        if isinstance(response, Matrix):
            raise ValueError(f"the response {self.response_name} must be one label for each row")
        if isinstance(response, Factor):
            return pd.Series(as_categorical(response))
        return pd.Series(
            response.values == 1 if isinstance(response, Logical) else array_of(response)
        )


class _Rows(NamedTuple):
    chosen: Positions  # By the subset.
    complete: Mask  # Of those.
    gaps: dict[str, Mask]  # Where each variable is missing, among those.

    @property
    def fitted(self) -> Positions:
        return self.chosen[self.complete]


def model_frame(call: FormulaCall) -> ModelFrame:
    """Evaluate on all the data, as R does, and only then choose rows."""
    evaluator = call.evaluator()
    source = evaluator.source
    left, right = sides(call.formula)
    layout = _predictors(left, right, evaluator, call.has_named_terms)
    nodes = layout.variables
    if not call.has_named_terms:
        _refuse_random_effects(nodes, evaluator)
    layout = _without_idle_variables(layout)
    offsets = [node for node in nodes if is_offset(node)]
    response, *values = evaluator.variables([left, *layout.variables])
    response = _named_response(left, response)
    weights = _weights(call.weights, evaluator)
    found = _choose_rows(call, evaluator, [left, *nodes], weights)
    rows = found.fitted

    values = [rows_of(value, rows) for value in values]
    values = _with_known_levels(call, layout.variables, values)
    design = _design(call, evaluator, layout, values, offsets)
    is_whole = call.subset is None and not found.gaps
    labels = source.frame.index if is_whole else source.frame.index.take(rows)
    excludes = call.na_action == "exclude" and bool(found.gaps)
    is_column = left.kind == "name" and left.value in source
    return ModelFrame(
        x=Table(design.matrix(values), design.names, labels, False),
        design=design,
        response=rows_of(response, rows),
        response_name=_plain_name(left),
        response_source=source if is_column else None,
        weights=None if weights is None else weights[rows],
        offset=total_offset(evaluator, offsets)[rows] if offsets else None,
        rows=rows,
        shown=source.frame.index[found.chosen] if excludes else labels,
        kept=found.complete if excludes else None,
        left_out=_left_out(call, found),
    )


def coded_columns(call: FormulaCall, has_response: bool, has_intercept: bool) -> Table:
    """Return the columns of R's ``model.matrix``, but for its intercept."""
    evaluator = call.evaluator()
    left, right = sides(call.formula)
    layout = _predictors(left, right, evaluator, has_named_terms=False)
    _refuse_random_effects(layout.variables, evaluator)
    nodes = [left, *layout.variables] if has_response else layout.variables
    layout = _without_idle_variables(layout)
    values = evaluator.variables(layout.variables)
    rows = _choose_rows(call, evaluator, nodes, None).fitted
    values = [rows_of(value, rows) for value in values]
    design = _design(call, evaluator, layout, values, [], has_intercept)
    return Table(design.matrix(values), design.names, call.frame.index.take(rows), False)


def _without_idle_variables(layout: TermList) -> TermList:
    """Leave out those that no term has, such as offsets."""
    used = sorted(set().union(*layout.sets))
    numbers = {v: k for k, v in enumerate(used)}
    sets = [frozenset(map(numbers.__getitem__, term)) for term in layout.sets]
    return TermList([layout.variables[v] for v in used], sets, layout.named)


def fitted_rows(call: FormulaCall) -> Positions:
    """Return where the rows of a model that has been fitted stand in its data."""
    evaluator = call.evaluator()
    left, right = sides(call.formula)
    nodes = _predictors(left, right, evaluator, call.has_named_terms).variables
    return _choose_rows(call, evaluator, [left, *nodes], _weights(call.weights, evaluator)).fitted


def _choose_rows(
    call: FormulaCall, evaluator: Evaluator, nodes: list[Node], weights: Floats | None
) -> _Rows:
    # As in R, a variable that "-" removed still loses its missing rows.
    missing = {node.text: evaluator.missing(node) for node in nodes}
    if weights is not None:
        missing["the weights"] = np.isnan(weights)
    for name, positions in (call.gaps or {}).items():
        missing[f"the {name}"] = np.isin(np.arange(len(evaluator.source)), positions)
    chosen, missing["the subset"] = _chosen_rows(call.subset, evaluator)
    gaps = _gaps(missing, chosen)
    complete = _complete_rows(call, gaps, chosen)
    _warn_of_undefined(nodes, evaluator.source, gaps, chosen)
    return _Rows(chosen, complete, gaps)


def _left_out(call: FormulaCall, rows: _Rows) -> LeftOut:
    return LeftOut(
        outside_subset=0 if call.subset is None else len(call.frame) - np.unique(rows.chosen).size,
        incomplete=int(np.count_nonzero(~rows.complete)),
        missing_in={name: int(np.count_nonzero(mask)) for name, mask in rows.gaps.items()},
    )


def _gaps(missing: dict[str, Mask], chosen: Positions) -> dict[str, Mask]:
    """Return, of the variables that are missing in a chosen row, where they are."""
    somewhere = {name: mask[chosen] for name, mask in missing.items() if np.count_nonzero(mask)}
    return {name: mask for name, mask in somewhere.items() if np.count_nonzero(mask)}


def _plain_name(node: Node) -> str:
    """Return an expression's text; a name without backticks."""
    return node.value if node.kind == "name" else node.text


def _predictors(left: Node, right: Node, evaluator: Evaluator, has_named_terms: bool) -> TermList:
    if has_named_terms:
        layout = read_named_terms(left, right, evaluator)
    else:
        layout = TermList(*expand(left, right, evaluator.source.names()), [])
    for v, node in enumerate(layout.variables):
        if node.text == left.text and frozenset([v]) in layout.sets:
            warn(f"the response {left} was dropped from the right side. Remove it from there.")
            layout = layout.without(frozenset([v]))
    if not layout.sets:
        raise ValueError("the formula has no predictors")
    return layout


def _refuse_random_effects(nodes: list[Node], evaluator: Evaluator) -> None:
    for node in nodes:
        if is_random_effect(node, evaluator):
            raise ValueError(
                f"({node}) is a random effect, which only fppr.ppr_gam fits. R's ppr takes the bar "
                f"for a logical or: for that fit, write I({node})."
            )


def _with_known_levels(call: FormulaCall, nodes: list[Node], values: list[Value]) -> list[Value]:
    known = call.levels or {}
    return [
        known[node.text].imposed_on(value, node.text) if node.text in known else value
        for node, value in zip(nodes, values, strict=True)
    ]


def _named_response(left: Node, response: Value) -> Value:
    """Name each column of a ``cbind`` by its expression, where R would leave it blank."""
    if not (isinstance(response, Matrix) and left.value == "cbind"):
        return response
    if len(left.arguments) != len(response.names):
        return response._replace(
            names=[name or f"Y{k + 1}" for k, name in enumerate(response.names)]
        )
    pairs = zip(left.keywords, left.arguments, strict=True)
    return response._replace(names=[keyword or _plain_name(node) for keyword, node in pairs])


def _design(
    call: FormulaCall,
    evaluator: Evaluator,
    layout: TermList,
    values: list[Value],
    offsets: list[Node],
    has_intercept: bool = False,
) -> Design:
    names = [node.text for node in layout.variables]
    kinds = {v: spec.kind for spec in layout.named for t in spec.terms for v in layout.sets[t]}
    shapes = [_as_coded(value, kinds.get(v)) for v, value in enumerate(values)]
    are_factors = [isinstance(value, (Factor, Logical)) for value in shapes]
    plain = len(layout.sets) - sum(len(spec.terms) for spec in layout.named)
    terms = with_contrasts(layout.sets, are_factors, 0 if has_intercept else plain)
    for name, value in zip(names, shapes, strict=True):
        if isinstance(value, Factor) and name not in (call.levels or ()):
            screen_factor(name, value)
    check_width(shapes, terms)
    contrasted = {v for term in terms for v, flag in term if flag}
    contrasts = _contrasts(call.contrasts or {}, names)
    variables = [
        describe_grouping(name, values[v])
        if kinds.get(v) == "random"
        else describe(name, shapes[v], contrasts.get(name), v in contrasted, call.r)
        for v, name in enumerate(names)
    ]
    nodes = [*layout.variables, *offsets]
    needed = {name for node in nodes for name in (*node.names, *node.calls)}
    memory = evaluator.memory
    return Design(
        variables=variables,
        terms=terms,
        states={key: state for key, state in memory.states.items() if state},
        outside={name: value for name, value in evaluator.outside.items() if name in needed},
        r=call.r,
        columns=[name for name in memory.columns if name in needed],
        tables={name: columns for name, columns in memory.tables.items() if name in needed},
        offsets=[node.text for node in offsets],
        named_terms=layout.named,
    )


def _as_coded(value: Value, kind: str | None) -> Value:
    """Return a value that makes the same columns as this one does in a kind of named term."""
    if kind == "random":
        return np.zeros(len(array_of(value)))
    if kind and isinstance(value, Factor) and value.used_levels() != value.levels:
        return value.recoded(value.used_levels())  # As lm does, and ppr does not.
    return value


def _contrasts(given: Contrasts, names: list[str]) -> dict[str, object]:
    contrasts: dict[str, object] = {}
    for key, contrast in given.items():
        name = key if key in names else Node("name", str(key)).text
        if name not in names:
            raise ValueError(f"contrasts names {key!r}, but the variables are {listing(names)}")
        contrasts[name] = contrast
    return contrasts


def _weights(given: PerRow | None, evaluator: Evaluator) -> Floats | None:
    source = evaluator.source
    if given is None:
        return None
    if isinstance(given, str):
        value = evaluator.variable(as_expression(given, source))
        if isinstance(value, Factor):
            raise ValueError(f"weights ({given!r}) holds text or categories")
        return as_vector(array_of(value), "weights")
    weights = as_vector(given, "weights", rows_of=source.frame)
    if len(weights) != len(source):
        raise ValueError(f"weights has {len(weights)} rows but data has {len(source)}")
    return weights


def _chosen_rows(subset: Subset | None, evaluator: Evaluator) -> tuple[Positions, Mask]:
    """Return the rows, and where the subset is missing. As in R, such rows count as incomplete."""
    source = evaluator.source
    n = len(evaluator.source)
    if subset is None or isinstance(subset, slice):
        return np.arange(n)[subset or slice(None)], np.zeros(n, bool)
    if isinstance(subset, str):
        value = evaluator.variable(as_expression(subset, source))
        if not isinstance(value, Logical):
            raise ValueError(f"subset ({subset!r}) must be a condition")
        return np.flatnonzero(value.values != 0), np.isnan(value.values)
    if pd.api.types.infer_dtype(pd.Series(subset)) == "boolean":
        mask = as_vector(subset, "subset", rows_of=source.frame)
        if len(mask) != n:
            raise ValueError(f"subset has {len(mask)} rows but data has {n}")
        return np.flatnonzero(mask != 0), np.isnan(mask)
    positions = as_vector(subset, "subset")
    if not np.isin(positions, np.arange(n)).all():
        raise ValueError(f"subset must be a mask, or row positions from 0 to {n - 1}")
    looks_like_mask = n > 2 and len(positions) == n and positions.max() <= 1
    if looks_like_mask:
        raise ValueError("subset holds only 0 and 1; if it is a mask, make it boolean")
    return positions.astype(np.intp), np.zeros(n, bool)


def _complete_rows(call: FormulaCall, gaps: dict[str, Mask], chosen: Positions) -> Mask:
    if chosen.size == 0:
        raise ValueError("data has no rows" + ("" if call.subset is None else " in the subset"))
    if not gaps:
        return np.ones(chosen.size, bool)

    def first_row(name: str) -> object:
        return call.frame.index.to_list()[chosen[np.argmax(gaps[name])]]

    if call.na_action == "fail":
        name = next(iter(gaps))
        raise ValueError(
            f"{name} has a missing value, first at row {first_row(name)!r}, and na_action='fail'"
        )
    complete = ~reduce(np.logical_or, gaps.values())
    if not np.count_nonzero(complete):
        raise ValueError(f"no rows are complete: values are missing in {listing(gaps)}")
    if 2 * np.count_nonzero(complete) < complete.size:
        worst = max(gaps, key=lambda name: gaps[name].sum())
        warn(
            f"only {complete.sum()} of {complete.size} rows are complete and will be fitted: "
            f"{worst} is missing in {gaps[worst].sum()}, first at row {first_row(worst)!r}. "
            "Drop that column from the data, or fill it."
        )
    return complete


def _warn_of_undefined(
    nodes: list[Node], source: Source, gaps: dict[str, Mask], chosen: Positions
) -> None:
    """Warn of rows that are lost to an expression, such as the log of a negative number."""
    for node in nodes:
        is_looked_up = node.kind in ("name", "field") or node.is_operator("[", "[[")
        if is_looked_up or node.text not in gaps:
            continue
        lost = gaps[node.text].copy()
        for name in filter(source.__contains__, node.names):
            lost &= source.column(name).notna().to_numpy()[chosen]
        if lost.any():
            warn(
                f"{node} is undefined in {lost.sum()} rows, which were dropped. "
                "Change the expression, or leave those rows out with subset."
            )
