"""Writes the parts of R's fit that lead from new rows to the model matrix."""

from __future__ import annotations

import numpy as np

from ..._formula.contrasts import contrast_matrix
from ..._formula.functions import unknown_functions
from ..._formula.model_matrix import Design, Variable
from ..._formula.syntax import Node, call_of, in_parentheses, parse
from ..._formula.terms import expand, is_offset, sides
from ..._numerics.r_build import DEFAULT_R
from . import spelling
from .frozen import Freezer, has_missing_level


def formula_in_r(formula: str, design: Design) -> str:
    """Return the formula, with its terms in place of any dot."""
    tree = parse(formula)
    own = unknown_functions(tree)
    own += [name for name in tree.calls if callable(design.outside.get(name))]
    if own:
        raise ValueError(
            f"R cannot run the Python function {own[0]} in the formula. Make its result a column "
            "of the data."
        )
    label = Freezer(design).label
    left, right = (spelling.code(label(side)) for side in sides(formula))
    if tree.has_dot:
        names = [
            spelling.code(in_parentheses(label(parse(v.expression)))) for v in design.variables
        ]
        right = " + ".join(":".join(names[v] for v, _ in term) for term in design.terms)
        for node in _removed(formula, design):  # They still lose their missing rows.
            right += f" - {spelling.code(in_parentheses(label(node)))}"
    return f"{left} ~ {right}"


def _removed(formula: str, design: Design) -> list[Node]:
    """Return the variables that a formula spells out and no term has."""
    left, right = sides(formula)
    used = [variable.expression for variable in design.variables]
    spelled = {node.text for node in right.walk()} - set(used)
    variables = expand(left, right, used).variables
    return [node for node in variables if node.text in spelled and not is_offset(node)]


def variables_in_r(formula: str, design: Design) -> str:
    """Return the statements that `formula_components` relies on."""
    freezer = Freezer(design)
    nodes = [sides(formula)[0], *(parse(variable.expression) for variable in design.variables)]
    listed = spelling.code(call_of("list", *map(freezer.label, nodes)))
    return f'variables <- quote({listed})\nlabels <- vapply(as.list(variables)[-1], deparse1, "")'


def formula_components(formula: str, design: Design) -> dict[str, str]:
    """R matches these by its own spelling of each variable, so R is left to name them."""
    factors = {k: variable for k, variable in enumerate(design.variables, 2) if variable.levels}
    components = {"terms": _terms(formula, design)}
    for name, write in (("contrasts", contrasts_in_r), ("xlevels", _levels)):
        if factors:
            entries = ",\n    ".join(map(write, factors.values()))
            places = spelling.numbers(list(factors))
            components[name] = f"structure(list({entries}), names = labels[{places}])"
    return components


def _terms(formula: str, design: Design) -> str:
    response = sides(formula)[0]
    names = [variable.expression for variable in design.variables]
    term_names = [":".join(names[v] for v, _ in term) for term in design.terms]

    freezer = Freezer(design)
    evaluated: list[Node] = [freezer.label(response), *map(freezer.variable, design.variables)]
    classes = spelling.strings(["numeric", *map(_class_in_r, design.variables)])
    attributes = {
        "variables": "variables",
        "factors": _coding(design, [response.text, *names], term_names),
        "term.labels": spelling.strings(term_names),
        "order": f"as.integer({spelling.numbers(list(map(len, design.terms)))})",
        "intercept": "0L",
        "response": "1L",
        "class": 'c("terms", "formula")',
        ".Environment": "globalenv()",
        "predvars": f"quote({spelling.code(call_of('list', *evaluated))})",
        "dataClasses": f"structure({classes}, names = labels)",
    }
    return f"structure(quote({formula_in_r(formula, design)}),\n{spelling.arguments(attributes)})"


def _coding(design: Design, rows: list[str], columns: list[str]) -> str:
    """Write a matrix of variables by terms: 1 for contrasts, 2 for every level, and mostly 0."""
    codes = {
        len(rows) * column + v + 2: "1L" if contrasted else "2L"  # The response is row 1.
        for column, term in enumerate(design.terms)
        for v, contrasted in term
    }
    names = f"list({spelling.strings(rows)}, {spelling.strings(columns)})"
    zeros = f"matrix(0L, {len(rows)}, {len(columns)}, dimnames = {names})"
    return f"replace({zeros}, {spelling.numbers(list(codes))}, {spelling.vector(codes.values())})"


def _class_in_r(variable: Variable) -> str:
    if variable.levels:
        return "factor"
    width = len(variable.suffixes)
    return "numeric" if width == 1 else f"nmatrix.{width}"


def _levels(variable: Variable) -> str:
    levels = variable.levels or []
    has_gap = has_missing_level(parse(variable.evaluated or variable.expression), levels)
    return spelling.vector("NA" if has_gap and v == "NA" else spelling.string(v) for v in levels)


def contrasts_in_r(variable: Variable) -> str:
    """Any but the usual ones are written out, since R's last bits depend on its BLAS."""
    levels = variable.levels or []
    if variable.contrasts is None:
        return '"contr.treatment"'
    usual = contrast_matrix("treatment", levels, variable.expression, DEFAULT_R)
    if variable.suffixes == usual.names and np.array_equal(variable.contrasts, usual.values):
        return '"contr.treatment"'
    return spelling.matrix(variable.contrasts, levels, variable.suffixes)
