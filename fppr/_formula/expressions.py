"""Evaluates the expressions of a formula on a data frame, with R's meaning for each function."""

from __future__ import annotations

import functools
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._base.arguments import check_whole
from .._base.arrays import Floats
from .._base.text import listing
from . import arithmetic
from .arithmetic import c_library
from .syntax import Node
from .values import (
    Factor,
    Logical,
    Matrix,
    Value,
    array_of,
    as_factor,
    as_numbers,
    from_column,
    from_python,
    is_missing,
    to_python,
)

State = dict[str, Any]  # What poly or scale learnt from the training data.

CONSTANTS = {"TRUE": True, "FALSE": False, "True": True, "False": False, "T": True, "F": False}
CONSTANTS |= {"pi": math.pi, "NA": math.nan}  # type: ignore[dict-item]


class Evaluator:
    """Evaluates on one data frame. `outside` has the user's constants and functions."""

    def __init__(
        self,
        frame: pd.DataFrame,
        outside: Mapping[str, Any],
        states: dict[str, State],
        r_version: str,
    ) -> None:
        self.frame, self.outside, self.states, self.r_version = frame, outside, states, r_version
        self.positions: dict[str, list[int]] = {}
        for position, name in enumerate(frame.columns):
            self.positions.setdefault(str(name), []).append(position)

    def variable(self, node: Node) -> Value:
        """Evaluate an expression that must have a value for every row."""
        with np.errstate(all="ignore"):
            value = self._evaluate(node)
        if array_of(value).shape[:1] != (len(self.frame),):
            raise ValueError(
                f"{node} in the formula does not give a value for each row of the data"
            )
        return value

    def missing(self, node: Node) -> NDArray[np.bool_]:
        """Tell where an expression is missing. A plain column may be of any type, such as dates."""
        if node.kind == "name" and node.value in self.positions:
            return self.column(node.value).isna().to_numpy()
        return is_missing(self.variable(node))

    def column(self, name: str) -> pd.Series:
        if name not in self.positions:
            known = listing(self.positions)
            raise ValueError(f"the data have no column {name!r}; their columns are {known}")
        if len(self.positions[name]) > 1:
            raise ValueError(f"the data have more than one column named {name!r}; rename them")
        return self.frame.iloc[:, self.positions[name][0]]

    def _evaluate(self, node: Node) -> Value:
        if node.kind in ("number", "string"):
            return from_python(node.value, str(node))
        if node.kind == "name":
            known = self.outside.get(node.value)
            if known is None or callable(known):
                known = None if node.value in self.positions else CONSTANTS.get(node.value)
            if known is None:
                return from_column(self.column(node.value), node.value)
            return from_python(known, node.value)
        first, rest = node.chain()
        if not rest:
            return self._apply(node, node.value, [self._evaluate(a) for a in node.arguments])
        total = self._evaluate(first)
        for sign, term in rest:
            total = self._apply(node, sign, [total, self._evaluate(term)])
        return total

    def _apply(self, node: Node, name: str, values: list[Value]) -> Value:
        keywords = node.keywords or ("",) * len(values)
        plain = [value for key, value in zip(keywords, values, strict=True) if not key]
        named = {key: value for key, value in zip(keywords, values, strict=True) if key}
        try:
            if name == "cbind":
                return _cbind(node, values)
            if name == "^":
                return _elementwise(
                    functools.partial(arithmetic.power, r_version=self.r_version), 2
                )(*plain)
            if name == "poly":
                return _poly(self.states.setdefault(str(node), {}), self.r_version, *plain, **named)
            if name == "scale":
                return _scale(self.states.setdefault(str(node), {}), *plain, **named)
            if name in _FUNCTIONS:
                return _FUNCTIONS[name](*plain, **named)
            if not callable(self.outside.get(name)):
                raise ValueError(
                    f"there is no function {name!r}; formulas know {', '.join(DOCUMENTED)}"
                )
            options = {key: to_python(value) for key, value in named.items()}
            return from_python(self.outside[name](*map(to_python, plain), **options), str(node))
        except (ValueError, TypeError) as error:
            cause = re.sub(r"^_\w+\(\)", name, str(error))  # Python names the private function.
            raise ValueError(f"{node} in the formula cannot be evaluated: {cause}") from error


def _elementwise(function: Callable[..., Any], arity: int | None = 1) -> Callable[..., Value]:
    def apply(*values: Value) -> Value:
        if arity and len(values) != arity:
            raise ValueError(f"it takes {arity} argument, not {len(values)}")
        matrices = [value for value in values if isinstance(value, Matrix)]
        arrays = [as_numbers(value) for value in values]
        if matrices:
            arrays = [array[:, None] if array.ndim == 1 else array for array in arrays]
        result = np.asarray(function(*arrays), np.float64)
        return Matrix(result, matrices[0].names) if matrices else result

    return apply


def _logical(truth: Any, unknown: Any) -> Logical:
    return Logical(np.where(unknown, np.nan, truth))


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Value, Value], Logical]:
    def apply(left: Value, right: Value) -> Logical:
        unknown = is_missing(left) | is_missing(right)
        if not (isinstance(left, Factor) or isinstance(right, Factor)):
            return _logical(compare(as_numbers(left), as_numbers(right)), unknown)
        left, right = as_factor(left), as_factor(right)
        if compare in (operator.eq, operator.ne):
            return _logical(compare(left.labels(), right.labels()), unknown)
        ranked = left if left.ordered else right
        if not (ranked.ordered and {*left.levels, *right.levels} == set(ranked.levels)):
            raise ValueError("only the levels of an ordered factor are less or greater")
        return _logical(compare(*(f.recoded(ranked.levels).codes for f in (left, right))), unknown)

    return apply


def _connective(decisive: bool) -> Callable[[Value, Value], Logical]:
    """Make ``|``, which one true side decides, or ``&``, which one false side decides."""

    def apply(left: Value, right: Value) -> Logical:
        sides = [
            ~is_missing(side) & ((as_numbers(side) != 0) == decisive) for side in (left, right)
        ]
        decided = sides[0] | sides[1]
        return _logical(decided == decisive, ~decided & (is_missing(left) | is_missing(right)))

    return apply


def _is_in(x: Value, table: Value) -> Logical:
    if isinstance(x, Factor) or isinstance(table, Factor):
        return _logical(as_factor(x).recoded(as_factor(table).used_levels()).codes >= 0, False)
    return _logical(np.isin(as_numbers(x), as_numbers(table)), False)


def _combine(*values: Value) -> Value:
    return from_python([item for v in values for item in np.ravel(to_python(v)).tolist()], "c()")


def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    if isinstance(yes, Factor) or isinstance(no, Factor):
        chosen = np.where(as_numbers(test) != 0, as_factor(yes).labels(), as_factor(no).labels())
        return from_python(np.where(is_missing(test), None, chosen), "ifelse()")  # type: ignore[call-overload]
    chosen = np.where(as_numbers(test) != 0, as_numbers(yes), as_numbers(no))
    result = _logical(chosen, is_missing(test))
    return result if isinstance(yes, Logical) and isinstance(no, Logical) else result.values


_ln, _log2, _log10 = (c_library(getattr(math, f), getattr(np, f)) for f in ("log", "log2", "log10"))


def _log(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return _elementwise(_ln)(x)
    radix = _constant(base)
    special = {2.0: _log2, 10.0: _log10}.get(radix)
    return _elementwise(special or (lambda numbers: _ln(numbers) / _ln(np.array(radix))))(x)


def _constant(value: Value) -> float:
    if as_numbers(value).size != 1:
        raise ValueError("an argument that must be one number is not")
    return float(as_numbers(value).item())


def _factor(x: Value, levels: Value | None = None, *, ordered: Value | None = None) -> Factor:
    factor = as_factor(x)
    given = (
        factor.used_levels() if levels is None else np.ravel(as_factor(levels).labels()).tolist()
    )
    if len(set(given)) < len(given) or None in given:
        raise ValueError("its levels are repeated or missing")
    return factor.recoded(given)._replace(
        ordered=bool(factor.ordered if ordered is None else _constant(ordered))
    )


def _as_numeric(x: Value) -> Floats:
    if not isinstance(x, Factor):
        return as_numbers(x)
    numbers = [float(level) for level in x.levels] if x.is_text else range(1, len(x.levels) + 1)
    return np.array([*numbers, np.nan])[x.codes]


def _cbind(node: Node, values: list[Value]) -> Matrix:
    names: list[str] = []
    for key, argument, value in zip(node.keywords, node.arguments, values, strict=True):
        own = key or (argument.value if argument.kind == "name" else str(argument))
        names += value.names if isinstance(value, Matrix) else [own]
    return Matrix(np.column_stack([as_numbers(value) for value in values]), names)


def _vector(x: Value) -> Floats:
    numbers = as_numbers(x)
    if numbers.ndim == 0 or numbers.size != len(numbers):
        raise ValueError("it takes one variable")
    return numbers.ravel()


def _poly(
    state: State, r_version: str, x: Value, degree: Value | None = None, *, raw: Value | None = None
) -> Matrix:
    numbers = _vector(x)
    top = 1 if degree is None else check_whole(_constant(degree), "the degree", 1, 100)
    names = [str(k) for k in range(1, top + 1)]
    if raw is not None and _constant(raw):
        return Matrix(arithmetic.powers(numbers, range(1, top + 1), r_version).T, names)
    if state:
        return Matrix(
            arithmetic.polynomials_by_recurrence(numbers, state["alpha"], state["norm2"]), names
        )
    known = ~np.isnan(numbers)  # R stops at a missing value.
    if np.isinf(numbers).any() or np.unique(numbers[known]).size <= top:
        raise ValueError("it needs finite values, with more distinct ones than the degree")
    columns = np.full((numbers.size, top), np.nan)
    columns[known], state["alpha"], state["norm2"] = arithmetic.orthogonal_polynomials(
        numbers[known], top, r_version
    )
    return Matrix(columns, names)


def _scale(
    state: State, x: Value, center: Value | None = None, scale: Value | None = None
) -> Value:
    numbers = _vector(x)

    def setting(
        given: Value | None, off: float, learn: Callable[[Floats], float], data: Floats
    ) -> float:
        if given is not None and not isinstance(given, Logical):
            return _constant(given)
        return learn(data) if given is None or _constant(given) else off

    if not state:
        known = numbers[~np.isnan(numbers)]
        if not (known.size and np.isfinite(known).all()):
            raise ValueError("it needs finite values")
        state["center"] = setting(center, 0.0, arithmetic.column_mean, known)
        state["scale"] = setting(scale, 1.0, arithmetic.root_mean_square, known - state["center"])
        if not 0 < abs(state["scale"]) < math.inf:
            raise ValueError("the variable is constant, or too large to square")
    return (numbers - state["center"]) / state["scale"]


def _plus_or_minus(binary: Any, unary: Any) -> Callable[..., Value]:
    return _elementwise(lambda *arrays: binary(*arrays) if arrays[1:] else unary(*arrays), None)


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "(": lambda x: x,
    "+": _plus_or_minus(np.add, np.positive),
    "-": _plus_or_minus(np.subtract, np.negative),
    "*": _elementwise(np.multiply, 2),
    "/": _elementwise(np.divide, 2),
    "%%": _elementwise(np.mod, 2),
    "%/%": _elementwise(np.floor_divide, 2),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    ">": _comparison(operator.gt),
    "<=": _comparison(operator.le),
    ">=": _comparison(operator.ge),
    "&": _connective(decisive=False),
    "|": _connective(decisive=True),
    "!": lambda x: _logical(as_numbers(x) == 0, is_missing(x)),
    "%in%": _is_in,
    "I": lambda x: x,
    "log": _log,
    "log2": _elementwise(_log2),
    "log10": _elementwise(_log10),
    **{
        name: _elementwise(c_library(getattr(math, name), getattr(np, name)))
        for name in ("log1p", "exp", "expm1", "sin", "cos", "tan", "tanh")
    },
    "sqrt": _elementwise(np.sqrt),
    "abs": _elementwise(np.abs),
    "floor": _elementwise(np.floor),
    "ceiling": _elementwise(np.ceil),
    "pmin": _elementwise(lambda *arrays: np.min(np.broadcast_arrays(*arrays), axis=0), None),
    "pmax": _elementwise(lambda *arrays: np.max(np.broadcast_arrays(*arrays), axis=0), None),
    "ifelse": _ifelse,
    "is.na": lambda x: _logical(is_missing(x), False),
    "c": _combine,
    "factor": _factor,
    "ordered": lambda x, levels=None: _factor(x, levels)._replace(ordered=True),
    "as.factor": lambda x: x._replace(is_text=False) if isinstance(x, Factor) else _factor(x),
    "as.numeric": _as_numeric,
}
DOCUMENTED = [name for name in (*_FUNCTIONS, "poly", "scale", "cbind") if name[0].isalpha()]


def undocumented_functions(node: Node) -> list[str]:
    return [n.value for n in node.walk() if n.kind == "call" and n.value not in DOCUMENTED]
