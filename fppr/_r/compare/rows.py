"""Compares which rows were fitted, and takes R's from our data where it can."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Positions
from ..._base.text import listing
from ..._formula.model_matrix import Design
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.model_frame import fitted_rows
from .columns import PairedColumns
from .evidence import Finding, Inputs, RFit, evaluated
from .pairing import pair_rows


class PairedRows(NamedTuple):
    """The rows that both sides have, in R's order."""

    inputs: Inputs
    in_r: Positions
    columns: PairedColumns  # The data that they were taken from.
    call: FormulaCall | None  # One that gives just these rows.
    is_certain: bool = True  # False if rows with the same response may have been swapped.


def compare_rows(columns: PairedColumns, theirs: RFit) -> tuple[PairedRows, list[Finding]]:
    inputs = columns.inputs(theirs)
    call = columns.data.call
    partners = pair_rows(inputs, theirs)
    if np.array_equal(partners, np.arange(len(inputs.labels))):
        return PairedRows(inputs, partners, columns, call), []
    findings = [Finding("rows", _describe(inputs, partners, theirs))]

    if call and (partners < 0).any() and (whole := evaluated(call._replace(subset=None))):
        columns = columns._replace(data=whole)
        inputs = columns.inputs(theirs)
        call = whole.call
        partners = pair_rows(inputs, theirs)
    in_r = np.flatnonzero(partners >= 0)
    shared = inputs.take(partners[in_r])
    design = columns.data.predictors
    if isinstance(design, Design) and _learns_from_rows(design):
        shared = shared._replace(x=None)  # Other rows give other values, which is no new cause.
    has_ties = np.unique(shared.y, axis=1).shape[1] < in_r.size
    best = PairedRows(shared, in_r, columns, None, is_certain=inputs.x is not None or not has_ties)
    if call and call.data is not None and in_r.size == partners.size:
        again = _evaluated_again(columns, partners, shared, theirs)
        usable = [rows for rows in again if _exact_rows(rows.inputs, theirs) > 0.9 * in_r.size]
        best = max(usable, key=lambda rows: _exact_rows(rows.inputs, theirs), default=best)
    return best, findings


def _evaluated_again(
    columns: PairedColumns, partners: Positions, shared: Inputs, theirs: RFit
) -> Iterator[PairedRows]:
    """Yield the shared rows, with the formula evaluated on them alone.

    scale() and the like learn from all of the data, so a subset is not the same as a filter.
    """
    call = columns.data.call
    assert call is not None
    fitted = fitted_rows(call)
    places = fitted[partners]
    filtered = call._replace(weights=None, gaps=None)
    calls = [
        call._replace(subset=places, gaps=None),
        filtered._replace(data=call.frame.iloc[places], subset=None),
        filtered._replace(data=call.frame.iloc[_without(np.delete(fitted, partners), call)]),
    ]
    for data in filter(None, map(evaluated, calls)):
        if shared.labels.equals(data.fitted_labels):
            again = columns._replace(data=data)
            inputs = again.inputs(theirs)._replace(weights=shared.weights)
            yield PairedRows(inputs, np.arange(partners.size), again, data.call)


def _without(rows: Positions, call: FormulaCall) -> Positions:
    return np.delete(np.arange(len(call.frame)), rows)


def _exact_rows(inputs: Inputs, theirs: RFit) -> int:
    if inputs.x is None:
        return -1
    return int((theirs.project(inputs.x) == theirs.projections).all(axis=0).sum())


def _learns_from_rows(design: Design) -> bool:
    states = (state for key, state in design.states.items() if not key.startswith("$"))
    return any(state.keys() - {"levels"} for state in states)


def _describe(ours: Inputs, partners: Positions, theirs: RFit) -> str:
    names = theirs.rows.names or range(1, partners.size + 1)
    lacking = [names[row] for row in np.flatnonzero(partners < 0)]
    extra = ours.labels.delete(partners[partners >= 0])
    if not (lacking or len(extra)):
        first = int(np.argmax(partners != np.arange(partners.size)))
        return (
            f"R has the rows in another order: where this fit has {listing([ours.labels[first]])}, "
            f"R has {listing([ours.labels[partners[first]]])}. Put the data in R's order, which is "
            "that of the fitted values of this comparison's refit."
        )
    parts = [f"This fit has {len(ours.labels)} rows, and R's {partners.size}."]
    if len(extra):
        parts.append(f"Only this fit has {listing(extra)}.")
    if lacking:
        parts.append(f"Only R has the rows that it calls {listing(lacking)}.")
    call = theirs.data.call
    if call and call.subset is not None:
        parts.append(f"R's subset was {call.subset!r}.")
    if theirs.data.left_out:
        parts.append(f"R dropped {theirs.data.left_out.incomplete} for missing values.")
    return " ".join([*parts, "Check the filters, and what counts as missing."])
