"""Compares the columns of the model matrices, and builds R's from our data where it can."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.text import listing
from ..._formula.model_matrix import Design
from ..._formula.terms import expand, sides
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.training_data import Columns, Predictors, Training
from .evidence import Finding, Inputs, RFit, are_near, evaluated
from .factors import coded_as_in_r
from .pairing import pair_rows

_Terms = list[list[str]]  # The variables of each.
_Pairing = tuple["PairedColumns", list[Finding]]


class PairedColumns(NamedTuple):
    """Our data, and which of its columns are R's."""

    data: Training
    order: list[int] | None = None  # If names do not tell.
    signs: Floats | float = 1.0  # For each of R's columns.

    @property
    def names(self) -> list[str]:
        return list(map(str, self.data.predictors.names))

    @property
    def in_place(self) -> PairedColumns:
        return self._replace(order=list(range(len(self.names))))

    def places(self, theirs: RFit) -> list[int] | None:
        """Return where each of R's columns stands among ours, if we have them all."""
        if self.order is not None:
            return self.order if max(self.order) < len(self.names) else None
        if self.names == theirs.xnames:
            return self.in_place.order
        by_name = {name: k for k, name in enumerate(self.names)}
        if _are_named(self.data, theirs) and set(theirs.xnames) <= set(by_name):
            return [by_name[name] for name in theirs.xnames]
        return None

    def inputs(self, theirs: RFit) -> Inputs:
        places = self.places(theirs)
        return Inputs.of(self.data, None if places is None else self.data.x[:, places] * self.signs)

    def predictors(self, theirs: RFit) -> Predictors:
        """Return what makes R's columns of new rows."""
        ours = self.data.predictors
        places = self.places(theirs) or []
        if places == self.in_place.order:
            return ours
        if ours.named:
            return Columns([ours.names[k] for k in places], True)
        return Columns(ours.names[: len(places)], False)


def compare_columns(data: Training, theirs: RFit) -> tuple[PairedColumns, list[Finding]]:
    """Pair our columns with R's, and report how they differ.

    Columns that only levels or contrasts have changed are no finding of their own.
    """
    terms = _terms(data)
    if data.call:
        data = _as_in_r(data.call, theirs, terms) or data
    ours = PairedColumns(data)
    columns, findings = (
        _by_formula(ours, terms, theirs)
        or _by_position(ours, theirs)
        or _by_values(ours, theirs)
        or _by_names(ours, theirs)
        or _from_formula_of_r(ours, theirs)
    )
    columns = _with_signs(columns, theirs)
    return columns, findings + _describe_signs(columns, theirs)


def _by_formula(ours: PairedColumns, terms: _Terms, theirs: RFit) -> _Pairing | None:
    call = theirs.data.call
    has_same_terms = call is not None and terms == _terms_of_call(call)
    return (ours, []) if has_same_terms and _has_same_factors(ours.data, theirs) else None


def _by_position(ours: PairedColumns, theirs: RFit) -> _Pairing | None:
    """Pair the columns in order if the projections agree, whatever their names."""
    is_as_wide = len(ours.names) == len(theirs.xnames)
    return (ours.in_place, []) if is_as_wide and _agrees(ours.in_place, theirs) else None


def _by_values(ours: PairedColumns, theirs: RFit) -> _Pairing | None:
    order = None if _are_named(ours.data, theirs) else _order_by_values(ours.data, theirs)
    if order is None:
        return None
    text = f"R's columns are this fit's {order}, counting from 0. Give x those, in that order."
    findings = [] if order == ours.in_place.order else [Finding("columns", text)]
    return ours._replace(order=order), findings


def _by_names(ours: PairedColumns, theirs: RFit) -> _Pairing | None:
    """Pair the columns by their names.

    The columns seem to be the same, so it is their values that differ.
    """
    if _are_named(ours.data, theirs):
        return (ours.in_place, []) if ours.names == theirs.xnames else None
    return (ours.in_place, []) if len(ours.names) == len(theirs.xnames) else None


def _from_formula_of_r(ours: PairedColumns, theirs: RFit) -> _Pairing:
    findings = [Finding("columns", _describe(ours.names, theirs))]
    call = ours.data.call
    if call and theirs.data.call:
        formula = f"{sides(call.formula)[0]} ~ {sides(theirs.data.call.formula)[1]}"
        data = _as_in_r(call._replace(formula=formula), theirs, _terms_of_call(theirs.data.call))
        ours = PairedColumns(data or ours.data)
    return ours, findings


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


def _as_in_r(call: FormulaCall, theirs: RFit, terms: _Terms) -> Training | None:
    """Evaluate our call with R's arithmetic and, where R kept them, its levels and contrasts."""
    if theirs.data.call:
        call = coded_as_in_r(call, theirs.data.call, [name for term in terms for name in term])
    return evaluated(call._replace(r=theirs.options.r))


def _has_same_factors(data: Training, theirs: RFit) -> bool:
    """Tell whether, with the same terms, only a factor's coding could change the columns."""
    assert isinstance(data.predictors, Design) and theirs.data.call
    known = theirs.data.call.levels or {}
    variables = data.predictors.variables
    factors = {v.expression for v in variables if v.levels not in (None, ["FALSE", "TRUE"])}
    return factors <= set(known) and (bool(known) or data.predictors.names == theirs.xnames)


def _agrees(columns: PairedColumns, theirs: RFit) -> bool:
    """Tell whether most of the rows that both sides have give R's projections."""
    inputs = columns.inputs(theirs)
    assert inputs.x is not None
    partners = pair_rows(inputs, theirs)
    shared = partners >= 0
    near = are_near(theirs.project(inputs.x[partners[shared]]), theirs.projections[:, shared])
    return bool(2 * near.sum() > near.size)


def _regressed(x: Floats, data: Training, theirs: RFit) -> Floats:
    """Regress R's projections on some columns. If those include R's, its directions come out."""
    partners = pair_rows(Inputs.of(data, None), theirs)
    shared = partners >= 0
    slopes = np.linalg.lstsq(x[partners[shared]], theirs.projections[:, shared].T)[0]
    return np.asarray(slopes.T, np.float64)


def _order_by_values(data: Training, theirs: RFit) -> list[int] | None:
    sizes = np.abs(_regressed(data.x, data, theirs))
    distances = np.abs(np.abs(theirs.directions)[:, :, None] - sizes[:, None]).sum(axis=0)
    order = distances.argmin(axis=1).tolist()
    is_distinct = len(set(order)) == len(order)
    columns = PairedColumns(data, order)
    return order if is_distinct and _agrees(_with_signs(columns, theirs), theirs) else None


def _with_signs(columns: PairedColumns, theirs: RFit) -> PairedColumns:
    """Change the signs of some columns, if that gives R's projections."""
    x = columns.inputs(theirs).x
    if x is None or _agrees(columns, theirs):
        return columns
    products = (_regressed(x, columns.data, theirs) * theirs.directions).sum(axis=0)
    signed = columns._replace(signs=np.where(products < 0, -1.0, 1.0))
    return signed if _agrees(signed, theirs) else columns


def _describe_signs(columns: PairedColumns, theirs: RFit) -> list[Finding]:
    places = columns.places(theirs) or []
    flipped = [columns.names[places[k]] for k in np.flatnonzero(np.less(columns.signs, 0))]
    text = (
        f"R has the opposite sign in column {listing(flipped, 20)}, as can happen with principal "
        "components. Multiply those by -1, in new rows too."
    )
    return [Finding("columns", text)] if flipped else []


def _describe(names: list[str], theirs: RFit) -> str:
    wanted = theirs.xnames
    call = theirs.data.call
    remedy = f"R's formula is {call.formula!r}." if call else "Give x R's columns, in R's order."
    if sorted(names) == sorted(wanted):
        return f"R has the columns in another order: {listing(wanted)}. {remedy}"
    parts = [f"This fit has {len(names)} columns, and R's {len(wanted)}."]
    if theirs.data.predictors.named:
        for side, these, other in (("R", wanted, set(names)), ("this fit", names, set(wanted))):
            if alone := [name for name in these if name not in other]:
                parts.append(f"Only {side} has {listing(alone)}.")
    return " ".join([*parts, remedy])
