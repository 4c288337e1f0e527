"""Rebuilds, from the terms of R's fit, the way from new rows to its model matrix."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._base.text import listing
from .._formula.contrasts import contrast_matrix
from .._formula.design import Design, Variable
from .._formula.functions import plain_name
from .._formula.functions.table import FUNCTIONS, Learnt
from .._formula.syntax import Node, parse
from .._formula.terms import Term, without_intercept
from .code import call_of, constant_value, expression, free_names, function_name
from .r_objects import RObject

# These only order a factor's levels or set its contrasts, and the fit has both.
_LEVEL_SETTERS = ("C", "relevel", "droplevels", "as.ordered")
_BASES = ("poly", "scale", "ns", "bs")
_SUMMARIES = ("mean", "sd", "var", "median", "min", "max", "range", "quantile")
_WITH_SETTINGS = ("cut", "factor", "ordered", "relevel", "round", "log", "scale", "ns", "bs")


def design_of(fit: dict[str, RObject], xnames: list[str]) -> Design:
    terms = fit["terms"]
    states = {}
    table = terms.attribute("factors").numbers()  # By variable: 1 for contrasts, 2 for every level.
    labels = terms.attribute("factors").dimension_names(0)
    classes = terms.attribute("dataClasses")
    kinds = list(zip(classes.attribute("names").texts(), classes.texts(), strict=True))
    calls = [code for _, code in terms.attribute("predvars").arguments()]
    levels, contrasts = (fit[n].members() if n in fit else {} for n in ("xlevels", "contrasts"))

    used = np.flatnonzero(table.any(axis=1))
    variables = []
    for v in used:
        name, kind = kinds[v]
        width = int(kind.removeprefix("nmatrix.")) if kind.startswith("nmatrix.") else 1
        node, state = _for_prediction(calls[v], width)
        states[node.text] = state
        variable = Variable(labels[v], [""] * width, evaluated=parse(node.text).text)
        if name in levels or kind == "logical":
            names = levels[name].texts() if name in levels else ["FALSE", "TRUE"]
            matrix = contrast_matrix(contrast_of(contrasts[name]), names, labels[v])
            variable = variable._replace(
                suffixes=matrix.names, levels=names, contrasts=matrix.values
            )
        variables.append(variable)

    coded = [[(k, bool(code == 1)) for k, code in enumerate(t) if code] for t in table[used].T]
    coded = without_intercept(coded, [bool(variable.levels) for variable in variables])
    variables = _with_suffixes(variables, coded, xnames)
    nodes = [parse(variable.evaluated) for variable in variables]
    tables = {
        node.value: variable.suffixes
        for node, variable in zip(nodes, variables, strict=True)
        if node.kind == "name" and not variable.levels and len(variable.suffixes) > 1
    }
    design = Design(
        variables=variables,
        terms=coded,
        states={call: state for call, state in states.items() if state},
        outside={},
        r_version=terms.origin.r_version,
        columns=list({name: None for n in nodes for name in free_names(n) if name not in tables}),
        tables=tables,
    )
    if design.names != xnames:
        raise ValueError(
            f"its model matrix has the columns {listing(xnames)}, where fppr would make "
            f"{listing(design.names)}"
        )
    return design


def contrast_of(saved: RObject) -> Any:
    """Read contrasts, which R keeps as a function's name or as a matrix."""
    if saved.kind == "STR":
        return saved.texts()[0]
    matrix = saved.numbers()
    unnamed = [str(k + 1) for k in range(matrix.shape[1])] if matrix.shape[1] > 1 else [""]
    return pd.DataFrame(matrix, columns=saved.dimension_names(1) or unnamed)


def _with_suffixes(
    variables: list[Variable], terms: list[Term], xnames: list[str]
) -> list[Variable]:
    """Take the names of a matrix's columns from R's names for the columns of its first term."""
    named = list(variables)
    start = 0
    for term in terms:
        pattern = ":".join(re.escape(variables[v].expression) + "(.*?)" for v, _ in term)
        stride = 1
        for place, (v, contrasted) in enumerate(term, 1):
            width = len(variables[v].endings(contrasted))
            if named[v] is variables[v] and width > 1 and not variables[v].levels:
                found = [re.fullmatch(pattern, name) for name in xnames[start::stride][:width]]
                named[v] = variables[v]._replace(suffixes=[m[place] if m else "" for m in found])
            stride *= width
        start += stride
    return named


def _for_prediction(code: RObject, width: int) -> tuple[Node, Learnt]:
    """Return what to evaluate on new rows, and what R learnt for it. R's call holds the rest."""
    name = plain_name(function_name(code)) if code.kind == "LANG" else ""
    if name in _LEVEL_SETTERS:
        return _for_prediction(code.arguments()[0][1], width)
    node, state = _polynomial(code, width) if name == "poly" else (expression(code), {})
    if name in ("ns", "bs"):  # R has added the knots, and leaves df.
        node = _with_arguments(node, ("knots", "Boundary.knots", "intercept", "degree"))
    elif name == "scale":
        node = _with_arguments(node, ("center", "scale"))
    for part in node.walk():
        if part.kind == "call":
            _check_call(part, node)
    return node, state


def _with_arguments(node: Node, names: tuple[str, ...]) -> Node:
    pairs = zip(node.keywords, node.arguments, strict=True)
    kept = {key: part for key, part in pairs if key in names}
    if plain_name(node.value) == "scale":  # R adds only the steps that it took.
        kept = dict.fromkeys(names, Node("name", "FALSE")) | kept if kept else kept
    if not {"knots", "center"} & kept.keys():
        raise ValueError(f"R did not keep the constants of {node}")
    return call_of(node.value, node.arguments[0], **kept)


def _polynomial(code: RObject, width: int) -> tuple[Node, Learnt]:
    named = dict(code.arguments())
    given = [expression(part) for key, part in code.arguments() if key in ("", "x")]
    if "coefs" not in named:
        if not ("raw" in named and constant_value(named["raw"])):
            raise ValueError(f"R did not keep the constants of {expression(code)}")
        if "degree" in named and len(given) > 1:
            return expression(code), {}
        return call_of("poly", given[0], Node("number", 1.0 * width), raw=Node("name", "TRUE")), {}
    is_single = "alpha" in named["coefs"].members()
    states = [
        {key: values.numbers().tolist() for key, values in constants.members().items()}
        for constants in ([named["coefs"]] if is_single else named["coefs"].entries())
    ]
    degree = Node("number", float(len(states[0]["alpha"])))
    node = call_of("poly", *given[: len(states)], degree=degree)
    return node, states[0] if is_single else {"each": states}


def _check_call(part: Node, whole: Node) -> None:
    name = plain_name(part.value)
    if name not in FUNCTIONS:
        raise ValueError(f"its formula uses the function {part.value}, which fppr does not have")
    given = FUNCTIONS[name].match(part)[1]
    if _loses_constants(name, given, is_outermost=part is whole):
        raise ValueError(
            f"R does not keep the constants of {part}, which came from the training rows. Write "
            "them out in the formula, or fit it with fppr.ppr."
        )
    settings = [node for key, node in given.items() if key != "x" and name in _WITH_SETTINGS]
    if unknown := [variable for node in settings for variable in free_names(node)]:
        raise ValueError(f"R does not keep the value of {unknown[0]} in {part}. Write it out.")


def _loses_constants(name: str, given: Mapping[str, Node], is_outermost: bool) -> bool:
    """Tell whether a call learns from the training rows something that R's fit does not hold."""
    if name in _BASES:
        return not is_outermost and "raw" not in given
    if name == "cut":
        return given["breaks"].kind in ("number", "whole")
    if name in ("factor", "ordered"):
        return "labels" in given and "levels" not in given
    return name in _SUMMARIES
