"""Compares the columns of the model matrices, and builds R's from our data where it can."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base.text import listing
from ..._formula.model_matrix import Design
from ..._formula.terms import expand, sides
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.training_data import Training
from .evidence import Finding, Inputs, RFit, are_near, evaluated
from .factors import coded_as_in_r
from .pairing import pair_rows

_Terms = list[list[str]]  # The variables of each.


class PairedColumns(NamedTuple):
    """Our data, and which of its columns are R's."""

    data: Training
    order: list[int] | None = None  # If names do not tell.

    @property
    def names(self) -> list[str]:
        return list(map(str, self.data.predictors.names))

    def inputs(self, theirs: RFit) -> Inputs:
        order = self.order
        places = {name: k for k, name in enumerate(self.names)}
        if self.names == theirs.xnames and order is None:
            order = list(range(len(self.names)))
        elif order is None and _are_named(self.data, theirs) and set(theirs.xnames) <= set(places):
            order = [places[name] for name in theirs.xnames]
        is_usable = order is not None and max(order) < len(self.names)
        return Inputs.of(self.data, self.data.x[:, order] if is_usable else None)


def compare_columns(data: Training, theirs: RFit) -> tuple[PairedColumns, list[Finding]]:
    """Columns that only levels or contrasts have changed are no finding of their own."""
    terms = _terms(data)
    their_call = theirs.data.call
    if data.call and their_call:
        data = _recoded(data.call, their_call, terms) or data
    ours = PairedColumns(data)
    has_same_terms = bool(their_call and terms == _terms_of_call(their_call))
    if has_same_terms and _has_same_factors(data, theirs):
        return ours, []

    is_as_wide = len(ours.names) == len(theirs.xnames)
    in_place = PairedColumns(data, list(range(len(ours.names))))
    if is_as_wide and _agreement(in_place, theirs) > 0.5:
        return in_place, []
    if not _are_named(data, theirs) and (order := _order_by_values(data, theirs)):
        if order == in_place.order:
            return in_place, []
        text = f"R's columns are this fit's {order}, counting from 0. Give x those, in that order."
        return PairedColumns(data, order), [Finding("columns", text)]
    if is_as_wide and (ours.names == theirs.xnames or not _are_named(data, theirs)):
        return in_place, []

    text = _describe(ours.names, theirs)
    if data.call and their_call:
        formula = f"{sides(data.call.formula)[0]} ~ {sides(their_call.formula)[1]}"
        call = data.call._replace(formula=formula)
        ours = PairedColumns(_recoded(call, their_call, _terms_of_call(their_call)) or data)
    return ours, [Finding("columns", text)]


def _are_named(data: Training, theirs: RFit) -> bool:
    return data.predictors.named and theirs.data.predictors.named


def _terms(data: Training) -> _Terms:
    design = data.predictors
    if not isinstance(design, Design):
        return []
    return [[design.variables[v].expression for v, _ in term] for term in design.terms]


def _terms_of_call(call: FormulaCall) -> _Terms:
    variables, sets = expand(*sides(call.formula), ())
    return [[variables[v].text for v in sorted(term)] for term in sets]


def _recoded(call: FormulaCall, theirs: FormulaCall, terms: _Terms) -> Training | None:
    return evaluated(coded_as_in_r(call, theirs, [name for term in terms for name in term]))


def _has_same_factors(data: Training, theirs: RFit) -> bool:
    """Tell whether, with the same terms, only a factor's coding could change the columns."""
    assert isinstance(data.predictors, Design) and theirs.data.call
    known = theirs.data.call.levels or {}
    variables = data.predictors.variables
    factors = {v.expression for v in variables if v.levels not in (None, ["FALSE", "TRUE"])}
    return factors <= set(known) and (bool(known) or data.predictors.names == theirs.xnames)


def _agreement(columns: PairedColumns, theirs: RFit) -> float:
    """Return the share of the rows, of those that both have, whose projections are R's."""
    inputs = columns.inputs(theirs)
    assert inputs.x is not None
    partners = pair_rows(inputs, theirs)
    found = partners >= 0
    near = are_near(theirs.project(inputs.x[partners[found]]), theirs.projections[:, found])
    return np.count_nonzero(near) / max(near.size, 1)


def _order_by_values(data: Training, theirs: RFit) -> list[int] | None:
    """Regress R's projections on our columns. If we have all of R's, its entries come out."""
    partners = pair_rows(Inputs.of(data, None), theirs)
    found = partners >= 0
    if not (found.any() and theirs.directions.size):
        return None
    entries = np.linalg.lstsq(data.x[partners[found]], theirs.projections[:, found].T)[0]
    distances = np.abs(theirs.directions.T[:, None] - entries).sum(axis=2)
    order = distances.argmin(axis=1).tolist()
    is_found = (
        len(set(order)) == len(order) and _agreement(PairedColumns(data, order), theirs) > 0.5
    )
    return order if is_found else None


def _describe(names: list[str], theirs: RFit) -> str:
    wanted = theirs.xnames
    call = theirs.data.call
    remedy = f"R's formula is {call.formula!r}." if call else "Give x R's columns, in R's order."
    if sorted(names) == sorted(wanted):
        return f"R has the columns in another order: {listing(wanted)}. {remedy}"
    parts = [f"This fit has {len(names)} columns, and R's {len(wanted)}."]
    if theirs.data.predictors.named:
        for side, own, other in (("R", wanted, set(names)), ("this fit", names, set(wanted))):
            if alone := [name for name in own if name not in other]:
                parts.append(f"Only {side} has {listing(alone)}.")
    return " ".join([*parts, remedy])
