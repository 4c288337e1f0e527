"""Arithmetic, comparison, logic, and the making and indexing of vectors and matrices."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import Floats
from ..._base.dates import DAY
from ..._base.limits import check_memory
from ..._base.text import listing
from ..arithmetic import divide_with_remainder, evenly_spaced, power
from ..values import (
    Dates,
    Factor,
    Logical,
    Matrix,
    Value,
    Whole,
    array_of,
    as_factor,
    as_numbers,
    from_texts,
    is_missing,
    rows_of,
)
from .factors import codes_of
from .table import Site, elementwise, logical, one_number, one_variable, r_function


@r_function("(", "I", "offset")
def _same(x: Value) -> Value:
    return x


@r_function("+")
def _plus(left: Value, right: Value | None = None) -> Value:
    return elementwise(np.positive, left) if right is None else elementwise(np.add, left, right)


@r_function("-")
def _minus(left: Value, right: Value | None = None) -> Value:
    if right is None:
        return elementwise(np.negative, left)
    if isinstance(left, Dates) and isinstance(right, Dates) and left.unit != right.unit:
        raise ValueError("one side counts days and the other seconds; put as.Date() around both")
    return elementwise(np.subtract, left, right)


def _arithmetic(symbol: str, function: Callable[[Floats, Floats], Floats]) -> None:
    r_function(symbol)(lambda left, right: elementwise(function, left, right))


_arithmetic("*", np.multiply)
_arithmetic("/", np.divide)


@r_function("%/%")
def _quotient(left: Value, right: Value, *, site: Site) -> Value:
    return elementwise(lambda x, y: divide_with_remainder(x, y, site.r)[0], left, right)


@r_function("%%")
def _remainder(left: Value, right: Value, *, site: Site) -> Value:
    return elementwise(lambda x, y: divide_with_remainder(x, y, site.r)[1], left, right)


@r_function("^")
def _power(left: Value, right: Value, *, site: Site) -> Value:
    return elementwise(functools.partial(power, r=site.r), left, right)


def _comparison(symbol: str, compare: Callable[[Any, Any], Any]) -> None:
    @r_function(symbol)
    def apply(left: Value, right: Value) -> Logical:
        unknown = is_missing(left) | is_missing(right)
        left = _as_dates_like(left, right)
        right = _as_dates_like(right, left)
        if not (isinstance(left, Factor) or isinstance(right, Factor)):
            return logical(compare(as_numbers(left), as_numbers(right)), unknown)
        left, right = as_factor(left), as_factor(right)
        if compare in (operator.eq, operator.ne):
            return logical(compare(left.labels(), right.labels()), unknown)
        ranked = left if left.ordered else right
        if not (ranked.ordered and {*left.levels, *right.levels} == set(ranked.levels)):
            raise ValueError("only the levels of an ordered factor are less or greater")
        return logical(compare(*(f.recoded(ranked.levels).codes for f in (left, right))), unknown)


def _as_dates_like(value: Value, other: Value) -> Value:
    """Put dates, or text such as "2020-12-31", in the unit of the dates that they meet."""
    if not isinstance(other, Dates):
        return value
    if isinstance(value, Factor):
        if other.unit != DAY:
            raise ValueError("times cannot be compared with text, whose zone is not known")
        days = np.array([*value.levels, "NaT"], "datetime64[D]") - np.datetime64(0, "D")
        return Dates((days / np.timedelta64(1, "D"))[value.codes], DAY)
    if isinstance(value, Dates) and value.unit != other.unit:
        return Dates(value.values * value.unit / other.unit, other.unit)
    return value


for _symbol, _name in {
    "==": "eq",
    "!=": "ne",
    "<": "lt",
    ">": "gt",
    "<=": "le",
    ">=": "ge",
}.items():
    _comparison(_symbol, getattr(operator, _name))


def _connective(symbol: str, decisive: bool) -> None:
    """Enter ``|``, which one true side decides, or ``&``, which one false side decides."""

    @r_function(symbol)
    def apply(left: Value, right: Value) -> Logical:
        one, other = (~is_missing(v) & ((as_numbers(v) != 0) == decisive) for v in (left, right))
        decided = one | other
        return logical(decided == decisive, ~decided & (is_missing(left) | is_missing(right)))


_connective("|", decisive=True)
_connective("&", decisive=False)


@r_function("!")
def _not(x: Value) -> Logical:
    return logical(as_numbers(x) == 0, is_missing(x))


@r_function("is.na")
def _is_na(x: Value) -> Logical:
    return logical(is_missing(x))


@r_function("is.finite")
def _is_finite(x: Value) -> Logical:
    return logical(np.isfinite(one_variable(x)))


@r_function("is.infinite")
def _is_infinite(x: Value) -> Logical:
    return logical(np.isinf(one_variable(x)))


@r_function("%in%")
def is_in(x: Value, table: Value) -> Logical:
    if isinstance(x, Factor) or isinstance(table, Factor):
        found = as_factor(x).recoded(as_factor(table).used_levels()).codes >= 0
    else:
        found = np.isin(as_numbers(x), as_numbers(table))
    return logical(found | (is_missing(x) & is_missing(table).any()))


@r_function("ifelse")
def _ifelse(test: Value, yes: Value, no: Value, *, site: Site) -> Value:
    """Choose row by row. As in R, a factor that is not mere text gives its codes."""
    return choose(test, codes_of(yes, site, "yes"), codes_of(no, site, "no"))


def choose(test: Value, yes: Value, no: Value) -> Value:
    if isinstance(yes, Factor) or isinstance(no, Factor):
        texts = np.where(as_numbers(test) != 0, as_factor(yes).labels(), as_factor(no).labels())
        return from_texts(np.where(is_missing(test), None, texts))  # type: ignore[call-overload]
    chosen = np.where(as_numbers(test) != 0, as_numbers(yes), as_numbers(no))
    return _common_kind(yes, no)(np.where(is_missing(test), np.nan, chosen))


def _common_kind(*values: Value) -> Callable[[Floats], Value]:
    if all(isinstance(value, Logical) for value in values):
        return Logical
    return Whole if all(isinstance(value, (Logical, Whole)) for value in values) else np.asarray


@r_function("c")
def _combine(*values: Value) -> Value:
    if any(isinstance(value, Factor) for value in values):
        return from_texts(np.concatenate([np.ravel(as_factor(v).labels()) for v in values]))
    return _common_kind(*values)(
        np.concatenate([np.empty(0), *(array_of(v).ravel() for v in values)])
    )


@r_function("cbind")
def _cbind(*values: Value, site: Site) -> Matrix:
    """Bind columns. As in R, only a bare name gives its column a name."""
    names: list[str] = []
    columns = []
    for key, node, value in zip(site.node.keywords, site.node.arguments, values, strict=True):
        own = key or (node.value if node.kind == "name" else "")
        names += value.names if isinstance(value, Matrix) else [own]
        columns.append(as_numbers(codes_of(value, site, node.text)))
    numbered = [str(k + 1) for k in range(len(names))]
    return Matrix(np.column_stack(columns), names if any(names) else numbered)


@r_function(":")
def _colon(first: Value, last: Value) -> Value:
    start, end = one_number(first), one_number(last)
    steps = _steps(abs(end - start))
    return (Whole if start % 1 == 0 else np.asarray)(start + math.copysign(1, end - start) * steps)


@r_function("seq")
def _seq(
    from_: Value, to: Value, by: Value | None = None, length_out: Value | None = None
) -> Value:
    start, end = one_number(from_), one_number(to)
    if by is None and length_out is not None:
        return evenly_spaced(start, end, len(_steps(math.ceil(one_number(length_out)) - 1)))
    if by is None:
        return _colon(from_, to)
    if length_out is not None:
        raise ValueError("it takes by or length.out, not both")
    step = np.float64(one_number(by))
    return (np.minimum if step > 0 else np.maximum)(
        start + _steps((end - start) / step) * step, end
    )


def _steps(span: float) -> Floats:
    if not 0 <= span < math.inf:
        raise ValueError("its steps do not reach its end")
    check_memory(int(24 * span), f"a sequence of {span:.0f} steps")
    return np.arange(math.floor(span + 1e-10) + 1.0)


@r_function("[", "[[")
def _index(x: Value, i: Value | None = None, j: Value | None = None) -> Value:
    if not isinstance(x, Matrix):
        if j is not None or array_of(x).ndim != 1:
            raise ValueError("it is not a matrix")
        positions = chosen_positions(i, [""] * len(array_of(x)))
        return rows_of(x, positions[0] if len(positions) == 1 else positions)
    if i is not None:
        raise ValueError("only columns can be chosen; choose rows with subset")
    positions = chosen_positions(j, x.names)
    if len(positions) == 1:
        return x.values[:, positions[0]]
    return Matrix(x.values[:, positions], [x.names[k] for k in positions])


def chosen_positions(index: Value | None, names: list[str]) -> list[int]:
    """Read an index of R's: names, a mask, positions from 1, or negative ones to leave out."""
    everything = np.arange(len(names))
    if index is None:
        return everything.tolist()
    if isinstance(index, Factor):
        wanted = np.ravel(index.labels()).tolist()
        if absent := [name for name in wanted if name not in names]:
            raise ValueError(f"it has no column {listing(absent)}")
        return [names.index(name) for name in wanted]
    numbers = np.ravel(as_numbers(index))
    positions: NDArray[Any]
    if isinstance(index, Logical) and numbers.size == len(names):
        positions = np.flatnonzero(numbers == 1)
    elif isinstance(index, Logical) or not np.isin(np.abs(numbers) - 1, everything).all():
        raise ValueError(f"its positions must be from 1 to {len(names)}")
    else:
        positions = np.setdiff1d(everything, -numbers - 1) if (numbers < 0).all() else numbers - 1
    if positions.size == 0 or positions.min() < 0:
        raise ValueError("it chooses nothing, or mixes positive and negative positions")
    return positions.astype(int).tolist()
