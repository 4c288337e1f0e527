"""Expands the right side of a formula into R's terms, in R's order."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .._base.extras import require
from .._base.warnings import warn
from .syntax import Node

Term = list[tuple[int, bool]]  # Each variable's number, and whether it may use contrasts.

_MOST_TERMS = 100_000


def expand(right: Node, response: Node, dot: Sequence[str]) -> tuple[list[Node], list[Term]]:
    """Return the variables, in order of first appearance, and the terms. `dot` is what "." is."""
    formulaic = require("formulaic")
    variables: dict[str, Node] = {}
    text = _Algebra(variables, dot).write(right)[0]
    parser = formulaic.parser.DefaultFormulaParser(include_intercept=False)
    try:
        parsed = formulaic.Formula(text, _parser=parser, _ordering="none") if variables else []
    except formulaic.errors.FormulaicError as error:
        raise ValueError(f"the terms of the formula, {right}, are not valid") from error

    found = ([int(f.expr[1:]) for f in term.factors if f.expr[0] == "v"] for term in parsed)
    sets = sorted(dict.fromkeys(frozenset(term) for term in found if term), key=len)
    if str(response) in variables:
        own = frozenset([list(variables).index(str(response))])
        if own in sets:
            warn(f"the response {response} was dropped from the right side. Remove it from there.")
            sets.remove(own)
    if not sets:
        raise ValueError("the formula has no predictors")

    # R gives a factor contrasts only if the rest of its term is part of an earlier term.
    terms = [
        [
            (v, len(term) == 1 or any(term - {v} <= earlier for earlier in sets[:k]))
            for v in sorted(term)
        ]
        for k, term in enumerate(sets)
    ]
    return list(variables.values()), terms


class _Algebra:
    """Writes a right side for formulaic, with v0, v1, ... for variables that it would misread."""

    def __init__(self, variables: dict[str, Node], dot: Sequence[str]) -> None:
        self.variables, self.dot = variables, dot
        self.numbers: dict[str, int] = {}

    def write(self, node: Node) -> tuple[str, int]:
        """Return the text, and a bound on its number of terms."""
        first, rest = node.chain()
        if rest or _is_intercept(node) or _is_negation(node):
            return self._sum([("+", first), *rest])
        if node == Node("name", "."):
            return self._sum([("+", Node("name", name)) for name in self.dot])
        if node.kind in ("name", "call"):
            self.variables.setdefault(str(node), node)
            return f"v{self.numbers.setdefault(str(node), len(self.numbers))}", 1
        if node.kind == "operator" and len(node.arguments) == 1 and node.value in "(+":
            return self.write(node.arguments[0])
        if node.kind != "operator" or node.value not in ("*", ":", "/", "^", "%in%"):
            raise ValueError(f"{node} is not a term of a formula; for arithmetic write I({node})")
        return self._product(node)

    def _sum(self, items: list[tuple[str, Node]]) -> tuple[str, int]:
        parts: list[str] = []
        count = 0
        for sign, item in items:
            if _is_negation(item):
                sign, item = "-", item.arguments[0]
            if not _is_intercept(item):  # ppr has none to add or remove.
                text, size = self.write(item)
                if text and (parts or sign == "+"):
                    parts.append(f"{sign} {text}" if parts else text)
                    count += size
        return f"({' '.join(parts)})" if parts else "", count

    def _product(self, node: Node) -> tuple[str, int]:
        left, count = self.write(node.arguments[0])
        if node.value == "^":
            order = node.arguments[1].value
            if node.arguments[1].kind != "number" or order < 1 or not order.is_integer():
                raise ValueError(f"the power in {node} must be a whole number; or write I({node})")
            text, size = left, count
            for _ in range(min(int(order), count) - 1):  # formulaic's own power keeps no order.
                text, size = f"({left} : {text})", min(size * count, 2**count)
        else:
            right, other = self.write(node.arguments[1])
            if not (left and right):
                raise ValueError(f"one side of {node} has no variables")
            symbol = node.value
            if symbol == "%in%":  # formulaic's also adds the right side's own terms.
                symbol, right = ":", " : ".join(re.findall(r"v\d+", right))
            text, size = f"({left} {symbol} {right})", (count + 1) * (other + 1) - 1
        if size > _MOST_TERMS:
            raise ValueError(f"{node} may expand to {size} terms; the limit is {_MOST_TERMS}")
        return text, size


def _is_intercept(node: Node) -> bool:
    return node.kind == "number" and node.value in (0, 1)


def _is_negation(node: Node) -> bool:
    return node.kind == "operator" and node.value == "-" and len(node.arguments) == 1
