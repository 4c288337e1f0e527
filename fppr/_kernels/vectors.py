"""Loops over one vector. numpy's equivalents are slow to compile, or sum in another order."""

from __future__ import annotations

import math
from typing import Any

from numpy.typing import NDArray

from .jit import Floats, Rows, kernel, subkernel


@subkernel
def copy(source: NDArray[Any], out: NDArray[Any]) -> None:
    for i in range(source.size):
        out[i] = source[i]


@subkernel
def fill(out: Floats, value: float) -> None:
    for i in range(out.size):
        out[i] = value


@kernel
def gather(source: Floats, order: Rows, out: Floats) -> None:
    for i in range(order.size):
        out[i] = source[order[i]]


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(left.size):
        total += left[i] * right[i]
    return total


@subkernel
def add_multiple(out: Floats, factor: float, vector: Floats) -> None:
    for i in range(out.size):
        out[i] += factor * vector[i]


@subkernel
def normalise(vector: Floats) -> bool:
    """Scale to length one, and tell whether the result is finite."""
    factor = 1.0 / math.sqrt(dot(vector, vector))  # R multiplies by the reciprocal.
    finite = True
    for k in range(vector.size):
        vector[k] *= factor
        finite &= math.isfinite(vector[k])
    return finite


@subkernel
def equal(left: Floats, right: Floats) -> bool:
    same = True
    for k in range(left.size):
        same &= left[k] == right[k]
    return same
