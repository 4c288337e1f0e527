"""Functions of each number by itself."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._base.arguments import check_whole
from ..._base.arrays import Floats
from ..arithmetic import c_library, rounded
from ..values import Value
from .table import elementwise, is_true, one_number, r_function


def _of_each(name: str, function: Callable[[Floats], Floats]) -> None:
    r_function(name)(lambda x: elementwise(function, x))


def _in_c_library(name: str) -> Callable[..., Floats]:
    return c_library(getattr(math, name), getattr(np, name))


for _name in (
    "log2", "log10", "log1p", "exp", "expm1", "sin", "cos", "tan", "asin", "acos", "atan",
    "sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
):  # fmt: skip
    _of_each(_name, _in_c_library(_name))
_of_each("sqrt", np.sqrt)
_of_each("abs", np.abs)
_of_each("floor", np.floor)
_of_each("ceiling", np.ceil)
_of_each("trunc", np.trunc)
_of_each("sign", lambda x: np.sign(x) + 0.0)

_ln = _in_c_library("log")
_exp = _in_c_library("exp")


@r_function("atan2")
def _atan2(y: Value, x: Value) -> Value:
    return elementwise(_in_c_library("atan2"), y, x)


@r_function("log")
def _log(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return elementwise(_ln, x)
    radix = one_number(base)
    if radix in (2, 10):
        return elementwise(_in_c_library(f"log{radix:.0f}"), x)
    return elementwise(lambda numbers: _ln(numbers) / _ln(np.array(radix)), x)


@r_function("qlogis")
def _qlogis(p: Value) -> Value:
    return elementwise(lambda share: _ln(share / (1.0 - share)), p)


@r_function("plogis")
def _plogis(q: Value) -> Value:
    return elementwise(lambda odds: 1.0 / (1.0 + _exp(-odds)), q)


@r_function("round")
def _round(x: Value, digits: Value | None = None) -> Value:
    places = 0 if digits is None else check_whole(one_number(digits), "digits", -22, 22)
    return elementwise(lambda numbers: rounded(numbers, places), x)


def _parallel(name: str, beats: Callable[[Any, Any], Any]) -> None:
    @r_function(name)
    def apply(*values: Value, na_rm: Value | None = None) -> Value:
        def better(best: Floats, other: Floats) -> Floats:
            return np.where(
                beats(other, best) | np.isnan(best if is_true(na_rm) else other), other, best
            )

        return elementwise(lambda *arrays: functools.reduce(better, arrays), *values)


_parallel("pmin", operator.lt)
_parallel("pmax", operator.gt)
