"""R's algebra of terms: expands the right side of a formula, and updates a formula."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from .syntax import Node, in_parentheses, parse

Term = list[tuple[int, bool]]  # Each variable's number, and whether it may use contrasts.
_Sets = dict[frozenset[int], None]  # Terms as sets of variables, in order.

MOST_TERMS = 100_000
_MOST_PAIRS = 20 * MOST_TERMS  # In one product, where many pairs can give the same term.


class Expansion(NamedTuple):
    variables: list[Node]  # In order of first appearance, with those that "-" removed.
    sets: list[frozenset[int]]  # The terms, in R's order.

    @property
    def texts(self) -> list[frozenset[str]]:
        """The terms, by the spelling of their variables."""
        return [frozenset(self.variables[v].text for v in term) for term in self.sets]


def sides(formula: Any) -> tuple[Node, Node]:
    if not isinstance(formula, str):
        raise ValueError(f"formula must be a string, not {type(formula).__name__}")
    tree = None if formula.lstrip().startswith("~") else parse(formula)
    if not (tree and tree.is_operator("~")):
        raise ValueError(
            f"the formula {formula!r} needs a response and predictors, as in 'y ~ a + b'"
        )
    return tree.arguments[0], tree.arguments[1]


def is_offset(node: Node) -> bool:
    return node.kind == "call" and node.value == "offset"


def has_intercept(right: Node) -> bool:
    """In R, the last 0 or 1 decides, and a minus sign turns each into the other."""
    return [True, *_intercepts(right)][-1]


def _intercepts(node: Node) -> list[bool]:
    if node.kind in ("number", "whole"):
        return [node.value == 1]
    if not (node.kind == "sum" or node.is_operator("(", "+", "-")):
        return []
    signs = "+" + node.value if node.kind == "sum" else node.value
    parts = zip(signs, node.arguments, strict=True)
    return [is_kept != (sign == "-") for sign, part in parts for is_kept in _intercepts(part)]


def expand(left: Node, right: Node, columns: Iterable[str]) -> Expansion:
    """Expand the right side. A dot stands for the `columns` that the left does not use."""
    algebra = _Algebra(_unused(columns, left) if right.has_dot else [])
    if set(left.names) <= set(right.names) and any(node.text == left.text for node in right.walk()):
        algebra.terms(left)  # In R the response is the first variable.
    found = algebra.terms(right)
    offsets = {v for v, node in enumerate(algebra.variables) if is_offset(node)}
    return Expansion(algebra.variables, sorted((s for s in found if not s & offsets), key=len))


def idle_removals(left: Node, right: Node, columns: Iterable[str]) -> list[Node]:
    """Return what stands after a minus sign, and removes no term."""
    algebra = _Algebra(_unused(columns, left) if right.has_dot else [])
    algebra.terms(right)
    return algebra.idle


def with_contrasts(
    sets: list[frozenset[int]], is_factor: Sequence[bool], plain: int | None = None
) -> list[Term]:
    """Give a factor contrasts if the rest of its term is part of an earlier term, as R does.

    Terms after the first `plain` are coded as in a model that has an intercept.
    """
    terms = []
    earlier: dict[int, list[frozenset[int]]] = defaultdict(list)  # The terms with each variable.
    seen: set[frozenset[int]] = {frozenset()}

    def is_covered(rest: frozenset[int]) -> bool:
        if rest in seen:
            return True
        rarest = min(rest, key=lambda v: len(earlier[v]))
        return any(map(rest.issubset, earlier[rarest]))

    for term in sets:
        terms.append([(v, not is_factor[v] or is_covered(term - {v})) for v in sorted(term)])
        seen.add(term)
        for v in term:
            earlier[v].append(term)
    plain = len(terms) if plain is None else plain
    return without_intercept(terms[:plain], is_factor) + terms[plain:]


def without_intercept(terms: list[Term], is_factor: Sequence[bool]) -> list[Term]:
    """Give the first factor a column for each level, as R does when there is no intercept."""
    places = ((k, v) for k, term in enumerate(terms) for v, _ in term if is_factor[v])
    first = next(places, None)
    return [
        [(v, contrasted and (k, v) != first) for v, contrasted in term]
        for k, term in enumerate(terms)
    ]


def updated(old: str, new: Any, columns: Sequence[str]) -> str:
    """Put the sides of `old` for the dots in `new`, and list the terms that result, as R does."""
    if isinstance(new, str) and new.lstrip().startswith("~"):  # The same response.
        new = "." + new
    old_left, old_right = sides(old)
    everything = _joined(_unused(columns, old_left))
    left, right = map(substituted, sides(new), (old_left, substituted(old_right, everything)))
    variables, sets = expand(left, right, ())
    labels = [":".join(in_parentheses(variables[v]).text for v in sorted(term)) for term in sets]
    labels += [node.text for node in variables if is_offset(node)]
    return f"{left} ~ {' + '.join(labels) or 1}"


def _unused(columns: Iterable[str], left: Node) -> list[Node]:
    taken = {node.value for node in left.walk() if node.kind in ("name", "field")}
    return [Node("name", name) for name in columns if name not in taken]


def _joined(parts: list[Node]) -> Node:
    if len(parts) < 2:
        return parts[0] if parts else Node("number", 1.0)
    return Node("sum", "+" * (len(parts) - 1), tuple(parts))


def substituted(node: Node, for_dot: Node) -> Node:
    if node.kind == "dot":
        return for_dot
    inner = for_dot if node.kind == "call" or node.is_operator("(") else in_parentheses(for_dot)
    return node.with_arguments(substituted(argument, inner) for argument in node.arguments)


class _Algebra:
    def __init__(self, dot: list[Node]) -> None:
        self.variables: list[Node] = []
        self.idle: list[Node] = []
        self._numbers: dict[str, int] = {}
        self._dot = dot

    def terms(self, node: Node) -> _Sets:
        if node.kind == "dot":
            return self._sum(("+", name) for name in self._dot)
        if node.kind == "sum":
            return self._sum(zip("+" + node.value, node.arguments, strict=True))
        if node.kind in ("number", "whole") and node.value in (0, 1):  # ppr has no intercept.
            return {}
        if node.is_operator("(", "+", "-"):
            return self._sum([("-" if node.value == "-" else "+", node.arguments[0])])
        if node.is_operator("^"):
            return self._power(node)
        if node.is_operator("*", ":", "/", "%in%"):
            return self._product(node)
        if node.kind in ("number", "whole", "string") or node.is_operator("~"):
            raise ValueError(f"{node} is not a term of a formula; for arithmetic write I({node})")
        if node.text not in self._numbers:
            self._numbers[node.text] = len(self.variables)
            self.variables.append(node)
        return {frozenset([self._numbers[node.text]]): None}

    def _sum(self, items: Iterable[tuple[str, Node]]) -> _Sets:
        total: _Sets = {}
        for sign, item in items:
            if sign == "+":
                total |= self.terms(item)
                _check_count(len(total), MOST_TERMS, item)
            else:
                removed = self.terms(item)
                if total.keys().isdisjoint(removed):
                    self.idle.append(item)
                for term in removed:
                    total.pop(term, None)
        return total

    def _product(self, node: Node) -> _Sets:
        left, right = map(self.terms, node.arguments)
        if not (left and right):
            raise ValueError(f"one side of {node} has no variables")
        match node.value:
            case "*":
                return left | right | _pairs(left, right, node)
            case "/":
                return left | _pairs([frozenset().union(*left)], right, node)
            case "%in%":
                return _pairs(left, [frozenset().union(*right)], node)
        return _pairs(left, right, node)

    def _power(self, node: Node) -> _Sets:
        base = self.terms(node.arguments[0])
        order = node.arguments[1]
        if order.kind not in ("number", "whole") or order.value < 1 or order.value % 1 != 0:
            raise ValueError(f"the power in {node} must be a whole number; or write I({node})")
        times = min(int(order.value), len(base))
        if all(len(term) == 1 for term in base):  # Then the number is known beforehand.
            for count in itertools.accumulate(math.comb(len(base), k + 1) for k in range(times)):
                _check_count(count, MOST_TERMS, node)
        result = base
        for _ in range(times - 1):
            result = _pairs(base, result, node)
        return result


def _pairs(
    left: Collection[frozenset[int]], right: Collection[frozenset[int]], node: Node
) -> _Sets:
    _check_count(len(left) * len(right), _MOST_PAIRS, node)
    unions: _Sets = {}
    for one in left:
        unions |= dict.fromkeys(map(one.union, right))
        _check_count(len(unions), MOST_TERMS, node)
    return unions


def _check_count(count: int, limit: int, node: Node) -> None:
    if count > limit:
        what = "terms" if limit == MOST_TERMS else "pairs of terms"
        raise ValueError(f"{node.text[:60]} takes the formula past the limit of {limit:,} {what}")
