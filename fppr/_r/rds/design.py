"""Rebuilds, from the terms of R's fit, the way from new rows to its model matrix."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from ..._base.text import listing
from ..._formula.contrasts import contrast_matrix
from ..._formula.model_matrix import Design, Variable
from ..._formula.syntax import parse
from ..._formula.terms import Term, without_intercept
from ..._formula.values import KnownLevels
from .code import expression, free_names
from .predvars import Reader
from .r_objects import RObject


def design_of(fit: dict[str, RObject], xnames: list[str]) -> Design:
    terms = fit["terms"]
    reader = Reader(terms.origin.r)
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
        node = reader.variable(expression(calls[v]), width)
        variable = Variable(labels[v], [""] * width, evaluated=parse(node.text).text)
        if name in levels or kind == "logical":
            names = levels[name].texts() if name in levels else ["FALSE", "TRUE"]
            matrix = contrast_matrix(contrast_of(contrasts[name]), names, labels[v], terms.origin.r)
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
        states=reader.states,
        outside={},
        r=terms.origin.r,
        columns=list({name: None for n in nodes for name in free_names(n) if name not in tables}),
        tables=tables,
    )
    if design.names != xnames:
        raise ValueError(
            f"its model matrix has the columns {listing(xnames)}, where fppr would make "
            f"{listing(design.names)}"
        )
    return design


def known_levels(fit: dict[str, RObject]) -> dict[str, KnownLevels]:
    """Return the levels of each factor, by our spelling of its variable."""
    terms = fit["terms"]
    classes = terms.attribute("dataClasses")
    levels = fit["xlevels"].members() if "xlevels" in fit else {}
    codes = [code for _, code in terms.attribute("variables").arguments()]
    variables = zip(codes, classes.attribute("names").texts(), classes.texts(), strict=False)
    return {
        parse(expression(code).text).text: KnownLevels(levels[name].texts(), kind)
        for code, name, kind in variables
        if name in levels
    }


def contrast_of(saved: RObject) -> Any:
    """Read contrasts, which R keeps as a function's name or as a matrix."""
    if saved.kind == "STR":
        return saved.texts()[0]
    matrix = saved.numbers()
    unnamed = [str(k + 1) for k in range(matrix.shape[1])]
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
                matches = [re.fullmatch(pattern, name) for name in xnames[start::stride][:width]]
                named[v] = variables[v]._replace(suffixes=[m[place] if m else "" for m in matches])
            stride *= width
        start += stride
    return named
