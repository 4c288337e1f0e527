"""Loops over one vector. numpy's equivalents are slow to compile, or sum in another order."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, RowNumbers
from .._jit.modes import kernel
from .._jit.products import plus_product


@kernel
def copy(source: NDArray[Any], out: NDArray[Any]) -> None:
    for i in range(source.size):
        out[i] = source[i]


@kernel
def fill(out: Floats, value: float) -> None:
    for i in range(out.size):
        out[i] = value


@kernel
def gather(source: Floats, order: RowNumbers, out: Floats) -> None:
    for i in range(order.size):
        out[i] = source[order[i]]


@kernel
def scatter(source: Floats, order: RowNumbers, out: Floats) -> None:
    for i in range(order.size):
        out[order[i]] = source[i]


@kernel
def subtract(left: Floats, right: Floats, out: Floats) -> None:
    for i in range(out.size):
        out[i] = left[i] - right[i]


@kernel
def add_up(values: Floats) -> float:
    total = 0.0
    for i in range(values.size):
        total += values[i]
    return total


@kernel
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(left.size):
        total = plus_product(total, left[i], right[i])
    return total


@kernel
def add_multiple(out: Floats, factor: float, vector: Floats) -> None:
    for i in range(out.size):
        out[i] = plus_product(out[i], factor, vector[i])


@kernel
def add_products(out: Floats, left: Floats, right: Floats) -> None:
    for i in range(out.size):
        out[i] = plus_product(out[i], left[i], right[i])


@kernel
def multiply(out: Floats, factor: float) -> None:
    for i in range(out.size):
        out[i] *= factor


@kernel
def centre(values: Floats, mean: float, weights: Floats) -> float:
    """Subtract `mean`, and return the weighted sum of squares of what is left."""
    squares = 0.0
    for i in range(values.size):
        values[i] = centred = values[i] - mean
        squares = plus_product(squares, weights[i], centred * centred)
    return squares


@kernel
def normalise(vector: Floats) -> bool:
    """Scale to length one, and tell whether the result is finite."""
    multiply(vector, 1.0 / np.sqrt(dot(vector, vector)))  # R multiplies by the reciprocal.
    return math.isfinite(dot(vector, vector))


@kernel
def equal(left: Floats, right: Floats) -> bool:
    same = True
    for k in range(left.size):
        same &= left[k] == right[k]
    return same


@kernel
def least_absent(numbers: NDArray[np.int64]) -> int:
    """Return the least of 0, 1, 2, ... that is not among the numbers."""
    candidate = i = 0
    while i < numbers.size:
        candidate, i = (candidate + 1, 0) if numbers[i] == candidate else (candidate, i + 1)
    return candidate
