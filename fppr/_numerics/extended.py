"""R's ``long double``, whose significand has 53, 64 or 113 bits, on every machine.

Where numpy has no such type, `SoftArray` stands in, so the same expressions give the same bits.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from .._base.arrays import Floats
from . import soft_floats
from .soft_floats import ADD, DIVIDE, MULTIPLY, SUBTRACT, Numbers

NATIVE_TYPES = {np.finfo(kind).nmant + 1: kind for kind in (np.longdouble, np.float64)}


class Extended(Protocol):
    """A numpy array of long doubles, or a `SoftArray`."""

    def __add__(self, other: Operand, /) -> Extended: ...
    def __sub__(self, other: Operand, /) -> Extended: ...
    def __mul__(self, other: Operand, /) -> Extended: ...
    def __truediv__(self, other: Operand, /) -> Extended: ...


Operand = float | Floats | Extended


@dataclass(frozen=True)
class SoftArray:
    """An array in software. Its other operand has its shape, or is one number."""

    numbers: Numbers
    shape: tuple[int, ...]
    bits: int

    @classmethod
    def of(cls, values: Operand, bits: int) -> SoftArray:
        if isinstance(values, SoftArray):
            return values
        given = np.array(values, np.float64, order="C")
        numbers = np.empty((given.size, 3), np.int64)
        soft_floats.from_doubles(given.ravel(), bits, numbers)
        return cls(numbers, given.shape, bits)

    def _operate(self, operation: int, operand: Operand) -> SoftArray:
        other = SoftArray.of(operand, self.bits)
        if self.shape and other.shape and self.shape != other.shape:  # Kernels do not check.
            raise ValueError(f"the shapes {self.shape} and {other.shape} differ")
        larger = self if self.shape else other
        out = np.empty_like(larger.numbers)
        soft_floats.operate_on_each(operation, self.numbers, other.numbers, self.bits, out)
        return SoftArray(out, larger.shape, self.bits)

    def __add__(self, other: Operand) -> SoftArray:
        return self._operate(ADD, other)

    def __sub__(self, other: Operand) -> SoftArray:
        return self._operate(SUBTRACT, other)

    def __mul__(self, other: Operand) -> SoftArray:
        return self._operate(MULTIPLY, other)

    def __truediv__(self, other: Operand) -> SoftArray:
        return self._operate(DIVIDE, other)


def extended(values: float | Floats, bits: int) -> Extended:
    """Return doubles as an array that computes with a significand of so many bits."""
    if bits in NATIVE_TYPES:
        return cast(Extended, np.asarray(values, NATIVE_TYPES[bits]))
    return SoftArray.of(values, bits)


def doubles(values: Extended) -> Floats:
    """Round extended values."""
    if isinstance(values, SoftArray):
        out = np.empty(len(values.numbers))
        soft_floats.to_doubles(values.numbers, out)
        return out.reshape(values.shape)
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float64)


def long_sum(values: Extended) -> Extended:
    """Add up a vector, in order."""
    if isinstance(values, SoftArray):
        total = np.empty((1, 3), np.int64)
        soft_floats.add_in_order(values.numbers, values.bits, total)
        return SoftArray(total, (), values.bits)
    return np.asarray(values).cumsum()[-1]


def long_floor(values: Extended) -> Floats:
    """Round down extended values whose whole parts are doubles."""
    rough = np.floor(doubles(values))
    return rough - (doubles(values - rough) < 0)
