"""Rewrites a formula's variables so that R evaluates them on new rows as fppr does.

R would learn a mean, breaks or a factor's codes again from those rows. So whatever came from the
training rows, or from the caller's variables, is written into the expression.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._formula.expressions import CONSTANTS
from ..._formula.functions import DOCUMENTED, plain_name
from ..._formula.functions.table import FUNCTIONS, Learnt, name_in_r
from ..._formula.model_matrix import Design, Variable
from ..._formula.syntax import Node, call_of, in_parentheses, parse, vector_of
from ..._formula.values import Factor, Logical, Matrix, Value, Whole, array_of, from_python
from .spelling import COMPARISONS

_FALSE = Node("constant", "FALSE")
_IN_R = {"True": "TRUE", "False": "FALSE"}
_MAKE_MATRICES = {"poly", "scale", "ns", "bs", "cbind"}
# Elsewhere a date is a number to fppr, whereas R refuses much arithmetic on it.
_TAKE_DATES = {
    *COMPARISONS, "factor", "ordered", "as.factor", "as.ordered", "as.character", "interaction",
    "addNA", "droplevels", "relevel", "C", "as.Date",
}  # fmt: skip


class Freezer:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._learnt = design.states

    def label(self, node: Node) -> Node:
        """Return an expression as it was written, with R's constants told from columns."""
        if node.kind == "name" and self._is_constant(node.value):
            return Node("constant", _IN_R.get(node.value, node.value))
        if node.kind == "number":
            return self._frozen(node)
        return node.with_arguments(map(self.label, node.arguments))

    def variable(self, variable: Variable) -> Node:
        """Return what R is to evaluate. It gives a factor, numbers, or a matrix of several."""
        given = parse(variable.evaluated or variable.expression)
        node = self._frozen(given)
        if variable.levels == ["FALSE", "TRUE"]:  # It may have been logical, a factor or text.
            return call_of("factor", node)
        if variable.levels or len(variable.suffixes) > 1:
            return node
        may_be_matrix = _MAKE_MATRICES & set(map(plain_name, given.calls))
        may_be_matrix |= set(given.names) & set(self._design.tables)
        return call_of("as.numeric", node) if may_be_matrix or self._is_date(given) else node

    def _is_constant(self, name: str) -> bool:
        design = self._design
        is_own = name in design.outside or name in design.tables or name in design.columns
        return name in CONSTANTS and not is_own

    def _is_date(self, node: Node) -> bool:
        if node.kind == "call":
            return plain_name(node.value) == "as.Date"
        return f"${node.value if node.kind == 'name' else node.text}" in self._learnt

    def _frozen(self, node: Node) -> Node:
        match node.kind:
            case "name" if node.value in self._design.outside:
                return literal(from_python(self._design.outside[node.value], node.value))
            case "name" if self._is_constant(node.value):
                constant = CONSTANTS[node.value]
                return Node("constant", "NULL") if constant is None else literal(constant)
            case "number":
                return Node("number", node.number_in(self._design.r))
            case "call":
                return self._call(node)
        return node.with_arguments(self._argument(part, node) for part in node.arguments)

    def _argument(self, node: Node, parent: Node) -> Node:
        if self._is_date(node) and plain_name(parent.value) not in _TAKE_DATES:
            return call_of("as.numeric", self._call(node) if node.kind == "call" else node)
        frozen = self._frozen(node)
        has_new_sign = frozen.kind == "operator" and node.kind != "operator"
        return in_parentheses(frozen) if has_new_sign and parent.kind != "call" else frozen

    def _call(self, node: Node) -> Node:
        name = plain_name(node.value)
        if name not in DOCUMENTED:
            raise ValueError(f"R has no function {name}, which this model uses. Fit it again.")
        state = self._learnt.get(node.text, {})
        if "value" in state:  # A summary, such as a mean.
            return _numbers(state["value"])
        if name in ("levels", "nlevels"):
            return _texts(state["levels"]) if name == "levels" else _numbers(len(state["levels"]))
        plain, given = FUNCTIONS[name].match(node)
        if name == "C":  # The fit has the contrasts.
            return call_of("as.factor", self._argument(given["object"], node))

        values = [self._argument(part, node) for part in plain]
        named = {key: self._argument(part, node) for key, part in given.items()}
        if name == "cbind":
            pairs = zip(values, plain, strict=True)
            values = [_with_levels(value, state.get(part.text)) for value, part in pairs]
        elif state:
            named = _with_state(name, named, state)
        if name == "poly" and len(values) > 1 and (values[1].names or len(values) > 2):
            values = [call_of("cbind", *values)]  # Or R takes a lone row's second for the degree.
        if "x" in named and name != "atan2":  # R's name for the first is not always that.
            values.insert(0, named.pop("x"))
        function = f"splines::{name}" if name in ("ns", "bs") else name
        return call_of(function, *values, **{name_in_r(key): part for key, part in named.items()})


def _with_state(name: str, named: dict[str, Node], state: Learnt) -> dict[str, Node]:
    """Return a call's named arguments, with what it learnt."""
    match name:
        case "poly":
            each = [_constants(own) for own in state.get("each", [state]) if own]
            if not each:  # Raw powers.
                return named
            return named | {"coefs": each[0] if len(each) == 1 else call_of("list", *each)}
        case "scale":
            center = _FALSE if state["center"] == 0 else _numbers(state["center"])
            scale = _FALSE if state["scale"] == 1 else _numbers(state["scale"])
            return named | {"center": center, "scale": scale}
        case "ns" | "bs":
            knots = {"knots": _numbers(state["knots"]), "Boundary_knots": _numbers(state["ends"])}
            return {key: part for key, part in named.items() if key != "df"} | knots
        case "cut":
            return named | {"breaks": _numbers(state["breaks"])}
        case "factor" | "ordered":
            return named | {"levels": _texts(state["levels"])}
    # The others depend on the order of a factor's levels.
    levels = {"x": state.get("levels"), "yes": state.get("yes"), "no": state.get("no")}
    return {key: _with_levels(part, levels.get(key)) for key, part in named.items()}


def _constants(polynomial: Learnt) -> Node:
    return call_of("list", alpha=_numbers(polynomial["alpha"]), norm2=_numbers(polynomial["norm2"]))


def _with_levels(node: Node, levels: list[str] | None) -> Node:
    if levels is None:
        return node
    if has_missing_level(node, levels):
        raise ValueError(
            "R cannot give the level that addNA makes its code again. Make that factor a column."
        )
    return call_of("factor", node, levels=_texts(levels))


def has_missing_level(node: Node, levels: list[str]) -> bool:
    """Tell whether the level that fppr spells "NA" is R's missing value."""
    return "NA" in levels and "addNA" in map(plain_name, node.calls)


def literal(value: Value) -> Node:
    if isinstance(value, Matrix):
        columns = tuple(map(_numbers, value.values.T))
        return Node("call", "cbind", columns, tuple(value.names))
    if isinstance(value, Factor):
        return _texts(np.ravel(value.labels()).tolist())
    entries = np.ravel(array_of(value)).tolist()
    if isinstance(value, Logical):
        spelled = {0: "FALSE", 1: "TRUE"}
        return vector_of([Node("constant", spelled.get(entry, "NA")) for entry in entries])
    return vector_of([_number(entry, isinstance(value, Whole)) for entry in entries])


def _texts(texts: list[str] | list[str | None]) -> Node:
    return vector_of([Node("constant", "NA") if t is None else Node("string", t) for t in texts])


def _numbers(values: ArrayLike) -> Node:
    return literal(np.asarray(values, float))


def _number(value: float, is_whole: bool) -> Node:
    if math.copysign(1, value) < 0:
        return Node("operator", "-", (_number(-value, is_whole),))
    return Node("whole" if is_whole and value < 2**31 else "number", value)
