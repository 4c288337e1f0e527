"""Functions of a whole variable. Each keeps its training value for prediction."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._numerics.r_build import RBuild
from ..arithmetic import column_mean, quantiles, total, two_pass_mean, variance
from ..values import Logical, Value, Whole, array_of, as_numbers
from .table import Site, is_true, one_variable, r_function


def _summarise(
    values: Sequence[Value], na_rm: Value | None, site: Site, compute: Callable[[Floats], Any]
) -> Floats:
    def learn() -> Any:
        numbers = np.concatenate([as_numbers(value).ravel() for value in values])
        known = numbers[~np.isnan(numbers)]
        if known.size == 0:
            raise ValueError("it has no values")
        if known.size < numbers.size and not is_true(na_rm):
            raise ValueError("a value is missing; pass na.rm = TRUE")
        return np.asarray(compute(known)).tolist()

    return np.array(site.learn("value", learn))


def _of_one(name: str, compute: Callable[[Floats, RBuild], float]) -> None:
    @r_function(name)
    def apply(x: Value, *, na_rm: Value | None = None, site: Site) -> Floats:
        values = [one_variable(x) if name == "var" else x]
        return _summarise(values, na_rm, site, lambda known: compute(known, site.r))


def _of_all(name: str, compute: Callable[[Floats], Any]) -> None:
    @r_function(name)
    def apply(*values: Value, na_rm: Value | None = None, site: Site) -> Floats:
        return _summarise(values, na_rm, site, compute)


_of_one("median", lambda x, r: two_pass_mean(np.sort(x)[(x.size - 1) // 2 : x.size // 2 + 1], r))
_of_one("sum", total)
_of_one("var", variance)
_of_one("sd", lambda x, r: math.sqrt(variance(x, r)))
_of_all("min", np.min)
_of_all("max", np.max)
_of_all("range", lambda x: [x.min(), x.max()])


@r_function("length")
def _length(x: Value, *, site: Site) -> Whole:
    return Whole(np.array(site.learn("value", lambda: float(array_of(x).size))))


@r_function("mean")
def _mean(x: Value, *, na_rm: Value | None = None, site: Site) -> Floats:
    return _summarise([x], na_rm, site, lambda known: mean_of(x, known, site.r))


def mean_of(x: Value, known: Floats, r: RBuild) -> float:
    """Return R's mean of the values of x that are known. For integers it makes no second pass."""
    return (column_mean if isinstance(x, (Whole, Logical)) else two_pass_mean)(known, r)


@r_function("quantile")
def _quantile(
    x: Value, probs: Value | None = None, na_rm: Value | None = None, *, site: Site
) -> Floats:
    shares = np.arange(5) / 4 if probs is None else as_numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError("probs must be from 0 to 1")
    return _summarise([x], na_rm, site, lambda known: quantiles(known, shares))
