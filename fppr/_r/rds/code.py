"""Turns R's code into the tree that parsing its text would give."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from ..._formula.expressions import CONSTANTS, Evaluator
from ..._formula.source import Source
from ..._formula.syntax import Node, number_of, vector_of
from ..._formula.values import to_python
from ..._numerics.r_build import RBuild
from .r_objects import RObject


def function_name(call: RObject) -> str:
    head = call.pairs()[0][1]
    if head.kind == "SYM":
        return head.text()
    if head.kind == "LANG" and function_name(head) == "::":
        return "::".join(part.text() for _, part in head.arguments())
    raise ValueError("its formula calls a function that has no name")


def expression(code: RObject) -> Node:
    match code.kind:
        case "SYM":
            return Node("name", code.text())
        case "LANG":
            return _call(code)
        case "MISSINGARG":
            return Node("empty")
        case "NILVALUE":
            return Node("name", "NULL")
        case "STR":
            return vector_of([Node("string", text) for text in code.texts()])
        case "REAL" | "INT" | "LGL":
            return vector_of([_constant(x, code) for x in code.numbers().ravel().tolist()])
        case "VEC":
            names = code.attribute("names").texts() or [""] * len(code.entries())
            return Node("call", "list", tuple(map(expression, code.entries())), tuple(names))
    raise ValueError(f"its formula holds an R object of type {code.kind}")


def _call(code: RObject) -> Node:
    if _is_sum(code):
        signs = []
        parts = []
        while _is_sum(code):  # Not by recursion, since a formula can have thousands of terms.
            signs.append(function_name(code))
            (_, code), (_, last) = code.arguments()
            parts.append(expression(last))
        return Node("sum", "".join(reversed(signs)), (expression(code), *reversed(parts)))
    name = function_name(code)
    arguments = code.arguments()
    operands = tuple(expression(part) for _, part in arguments)
    if name == "$":
        return Node("field", operands[1].value, operands[:1])
    if name[0].isalpha() or name[0] == ".":
        return Node("call", name, operands, tuple(key for key, _ in arguments))
    return Node("operator", name, operands)


def _is_sum(code: RObject) -> bool:
    return code.kind == "LANG" and function_name(code) in ("+", "-") and len(code.pairs()) == 3


def _constant(number: float, code: RObject) -> Node:
    kind = code.kind
    if math.isnan(number):
        return Node("name", "NA_real_" if kind == "REAL" else "NA")
    if kind == "LGL":
        return Node("name", "TRUE" if number else "FALSE")
    if math.copysign(1, number) < 0:
        return Node("operator", "-", (_constant(-number, code),))
    if math.isinf(number):
        return Node("name", "Inf")
    return Node("whole", number) if kind == "INT" else number_of(number, code.origin.r)


def free_names(node: Node) -> list[str]:
    return [name for name in node.names if name not in CONSTANTS]


def constant_value(node: Node, r: RBuild) -> Any:
    """Return the value of an argument, or raise ValueError if it needs a variable of R's."""
    nothing = Source(pd.DataFrame(), {}, {})
    return to_python(Evaluator(nothing, {}, r).evaluate(node))
