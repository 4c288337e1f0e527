"""Writes the call by which R's ``update`` fits again.

An argument that R cannot have becomes a ``stop``, which says why until the user replaces it.
"""

from __future__ import annotations

import numpy as np

from ..._formula.functions import unknown_functions
from ..._formula.model_matrix import Design
from ..._formula.syntax import Node, parse
from ..._formula.terms import sides
from ..._formula.values import from_python
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.model_data import ModelData
from ..._numerics.fit_options import Options
from . import spelling
from .frozen import Freezer, literal
from .terms import contrasts_in_r, formula_in_r


def call_in_r(data: ModelData, options: Options) -> str:
    arguments = {"x": _not_kept("x"), "y": _not_kept("y")}
    if data.call and isinstance(data.predictors, Design):
        arguments = _about_formula(data, data.call, data.predictors)
    elif data.is_weighted:
        arguments["weights"] = _not_kept("weights")
    if (data.ww != 1).any():
        arguments["ww"] = (
            spelling.numbers(data.ww) if np.isfinite(data.ww).all() else _not_kept("ww")
        )
    for name, value in options.changed().items():
        if name not in ("r_version", "r_platform", "degree"):
            spell = spelling.string if isinstance(value, str) else spelling.number
            arguments[name.replace("_", ".")] = spell(value)
    for name in set(data.unknown) & set(Options._fields):
        arguments[name.replace("_", ".")] = _not_kept(name.replace("_", "."))
    if options.sm_method == "poly":
        arguments["sm.method"] = _stop("R has no polynomial smoother: pass another sm.method")
    return f"ppr({', '.join(f'{name} = {value}' for name, value in arguments.items())})"


def _about_formula(data: ModelData, call: FormulaCall, design: Design) -> dict[str, str]:
    arguments = {"formula": _with_scope(formula_in_r(call.formula, design), call, design)}
    if len(data.responses.names) > 1 and not _may_be_matrix(sides(call.formula)[0], call):
        reason = "fppr fitted classes, which R's ppr cannot: pass a formula for their indicators"
        arguments["formula"] = _stop(reason)
    arguments["data"] = "data"
    if call.subset is not None or "subset" in (data.unknown):
        arguments["subset"] = _as_code(call.subset, "subset", design)
    if call.na_action != "omit":
        arguments["na.action"] = f"na.{call.na_action}"
    if call.contrasts:
        arguments["contrasts"] = _contrasts(call, design)
    if data.is_weighted:
        arguments["weights"] = _as_code(call.weights, "weights", design)
    return arguments


def _stop(reason: str) -> str:
    return f"stop({spelling.string(reason)})"


def _not_kept(name: str) -> str:
    return _stop(f"this file does not hold {name}: pass it to update")


def _may_be_matrix(response: Node, call: FormulaCall) -> bool:
    return "cbind" in response.calls or bool(call.outside.keys() & set(response.names))


def _with_scope(formula: str, call: FormulaCall, design: Design) -> str:
    """Give the formula the caller's constants, and the functions that R has not attached."""
    scope: dict[str, str] = {
        name: f"splines::{name}" for name in ("ns", "bs") if name in parse(call.formula).calls
    }
    for name, value in call.outside.items():
        is_constant = name in design.outside or np.ndim(value) == 0
        if is_constant and not callable(value):
            scope[spelling.symbol(name)] = spelling.code(literal(from_python(value, name)))
    listed = ", ".join(f"{name} = {value}" for name, value in scope.items())
    return f"with(list({listed}), {formula})" if scope else formula


def _as_code(given: object, name: str, design: Design) -> str:
    if not isinstance(given, str):
        return _not_kept(name)
    try:
        node = parse(given)
    except ValueError:  # A column's odd name.
        node = Node("name", given)
    if own := unknown_functions(node):
        return _stop(f"R cannot run the Python function {own[0]}: pass {name} to update")
    return spelling.code(Freezer(design).label(node))


def _contrasts(call: FormulaCall, design: Design) -> str:
    """R knows a column by its bare name, and any other variable by its code."""
    given = {text for key in call.contrasts or () for text in (key, Node("name", str(key)).text)}
    entries = []
    for variable in design.variables:
        if variable.expression in given and variable.contrasts is not None:
            node = parse(variable.expression)
            name = spelling.symbol(node.value if node.kind == "name" else node.text)
            entries.append(f"{name} = {contrasts_in_r(variable)}")
    return f"list({', '.join(entries)})" if entries else "NULL"
