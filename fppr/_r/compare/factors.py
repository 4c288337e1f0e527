"""Compares the levels and contrasts of the factors that both formulas have."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._base.text import listing
from ..._formula.contrasts import CONTRASTS, MOST_ORDERED_LEVELS, contrast_matrix
from ..._formula.model_matrix import Design, Variable
from ..._formula.syntax import Node
from ..._formula.values import Factor, conformed
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.training_data import Training
from ..._numerics.r_build import RBuild
from .evidence import Finding, RFit


def coded_as_in_r(call: FormulaCall, theirs: FormulaCall, variables: list[str]) -> FormulaCall:
    """Give a call R's levels and contrasts. Levels that R lacks come last."""
    known = theirs.levels or {}
    levels = {name: known_levels._replace(kind="factor") for name, known_levels in known.items()}
    coded = {*known, *(text for key in theirs.contrasts or () for text in (key, _spelled(key)))}
    contrasts = {name: _contrast_in_r(name, theirs) for name in variables if name in coded}
    return call._replace(levels=levels, contrasts=contrasts)


def compare_levels(data: Training, theirs: RFit, have_same_rows: bool) -> list[Finding]:
    findings = []
    known = (theirs.data.call and theirs.data.call.levels) or {}
    for variable in _variables(data):
        name = variable.expression
        if name not in known:
            continue
        wanted = known[name].levels
        ours = _spelled_as(variable.levels or [], wanted)
        here, there = ours, wanted
        if not have_same_rows and set(ours) & set(wanted):  # Other rows may bring other levels.
            here = [level for level in ours if level in wanted or level in variable.unused]
            there = [level for level in wanted if level in ours]
        if here != there:
            has = f"has the levels {listing(ours)}" if ours else "holds numbers"
            text = (
                f"{name} {has} here, and the levels {listing(wanted)} in R. Give it those, in that "
                "order, with fppr.factor(x, levels)."
            )
            findings.append(Finding("levels", text))
    return findings


def compare_contrasts(data: Training, theirs: RFit) -> list[Finding]:
    findings = []
    call = theirs.data.call
    for variable in _variables(data):
        name = variable.expression
        if not (call and data.call and variable.levels and variable.contrasts is not None):
            continue
        known = (call.levels or {}).get(name)
        if not known and variable.levels != ["FALSE", "TRUE"]:  # R lists no levels of a logical.
            continue
        levels = known.levels if known else variable.levels
        matrix = contrast_matrix(_contrast_in_r(name, call), levels, name, call.r).values
        here, there = _usual_name(variable.contrasts, data.call.r), _usual_name(matrix, call.r)
        if here != there or not (here or np.array_equal(variable.contrasts, matrix)):
            remedy = repr(there) if there else matrix.tolist()
            codings = f"{here or 'a matrix'} here, and {there or 'another matrix'} in R"
            text = f"{name} is coded by {codings}. Pass contrasts={{{name!r}: {remedy}}}."
            findings.append(Finding("contrasts", text))
    return findings


def _variables(data: Training) -> list[Variable]:
    return data.predictors.variables if isinstance(data.predictors, Design) else []


def _spelled(key: str) -> str:
    return Node("name", key).text


def _contrast_in_r(name: str, call: FormulaCall) -> Any:
    matches = (
        contrast for key, contrast in (call.contrasts or {}).items() if name in (key, _spelled(key))
    )
    known = (call.levels or {}).get(name)
    return next(matches, "contr.poly" if known and known.kind == "ordered" else "contr.treatment")


def _spelled_as(levels: list[str], others: list[str]) -> list[str]:
    """Spell levels as the other side does: TRUE is R's "True", and 100000 its "1e+05"."""
    respelled = conformed(Factor(np.arange(len(levels)), levels), others, "", allows_new=True)
    return [label or level for label, level in zip(respelled.labels(), levels, strict=True)]


def _usual_name(matrix: Floats, r: RBuild) -> str | None:
    levels = list(map(str, range(len(matrix))))
    names = (name for name in CONTRASTS if name != "poly" or len(levels) <= MOST_ORDERED_LEVELS)
    usual = {name: contrast_matrix(name, levels, "", r).values for name in names}
    matches = (name for name, values in usual.items() if np.array_equal(values, matrix))
    return next((f"contr.{name}" for name in matches), None)
