"""Loops over the first entries of some vectors."""

from __future__ import annotations

from ...._base.arrays import Floats
from ...._jit.modes import kernel


@kernel
def add_multiple(total: Floats, factor: float, values: Floats, count: int) -> None:
    for i in range(count):
        total[i] += factor * values[i]


@kernel
def set_product(out: Floats, left: Floats, right: Floats, count: int) -> None:
    for i in range(count):
        out[i] = left[i] * right[i]


@kernel
def dot(left: Floats, right: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += left[i] * right[i]
    return total


@kernel
def copy(out: Floats, values: Floats, count: int) -> None:
    for i in range(count):
        out[i] = values[i]


@kernel
def fill(out: Floats, value: float, count: int) -> None:
    for i in range(count):
        out[i] = value
