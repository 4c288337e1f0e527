"""A formula's design of version 1. One that release 0.1 fitted must go on predicting as it did."""

from __future__ import annotations

from typing import Any

from ..._formula.expressions import CONSTANTS
from ..._formula.functions.earlier import REPLACED
from ..._formula.model_matrix import Variable
from ..._formula.syntax import Node, parse
from ..records import Fields, build


def design(fields: Fields) -> Any:
    is_first = fields.get("columns") is None

    def respelled(call: str) -> str:
        """Some numbers and names were written otherwise. A "$" marks a column of dates."""
        if call.startswith("$"):
            return call
        return (_by_first_rules(parse(call)) if is_first else parse(call)).text

    fields["states"] = {respelled(call): state for call, state in fields["states"].items()}
    fields["tables"] = fields.get("tables") or {}
    if is_first:
        names = (name for own in fields["variables"] for name in _evaluated(own).names)
        others = {*fields["outside"], *CONSTANTS}
        fields["columns"] = [name for name in dict.fromkeys(names) if name not in others]
        fields["variables"] = list(map(_rewritten, fields["variables"]))
    return build("design", fields)


def _evaluated(variable: Variable) -> Node:
    return parse(variable.evaluated or variable.expression)


def _rewritten(variable: Variable) -> Variable:
    given = _evaluated(variable)
    text = _by_first_rules(given).text
    return variable if text == given.text else variable._replace(evaluated=text)


def _by_first_rules(node: Node) -> Node:
    if node.kind == "number":  # It read them as Python does.
        return Node("number", float(node.text))
    arguments = tuple(map(_by_first_rules, node.arguments))
    if node.kind in ("call", "operator") and node.value in REPLACED:
        return Node("call", REPLACED[node.value], arguments, node.keywords or ("", ""))
    return node.with_arguments(arguments)
