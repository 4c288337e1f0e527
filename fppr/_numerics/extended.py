"""R's ``long double``, with its 64-bit significand, on every platform.

numpy has it on x86, except under Windows. Elsewhere arrays hold Python objects that round alike,
so the same numpy expressions give the same bits, only more slowly.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.arrays import Floats

_BITS = 64
IS_NATIVE = np.finfo(np.longdouble).nmant == _BITS - 1


def extended(values: Any) -> Any:
    """Return doubles as an array, or a number, that computes in extended precision."""
    doubles = np.asarray(values, np.float64)
    return doubles.astype(np.longdouble)[()] if IS_NATIVE else _to_software(doubles)


def doubles(values: Any) -> Floats:
    """Round extended values."""
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float64)


def long_sum(values: Any) -> Any:
    """Add up doubles or extended values, in order."""
    values = np.asarray(values)
    return np.cumsum(extended(values) if values.dtype == np.float64 else values)[-1]


def long_floor(values: Any) -> Any:
    """Round down extended values whose whole parts are doubles."""
    rough = np.floor(doubles(values))
    return rough - (doubles(values - rough) < 0)


def _binary(exact: Callable[[Any, Any], Any], inexact: Any) -> Callable[[Any, Any], Any]:
    """Make an operator. Infinities and NaN stay plain floats, and follow numpy's rules."""

    def apply(left: Any, right: Any) -> Any:
        if isinstance(right, np.ndarray):
            return NotImplemented
        a, b = _Software.of(left), _Software.of(right)
        if isinstance(a, float) or isinstance(b, float):
            return float(inexact(float(a), float(b)))
        if inexact is np.divide and not b.digits:
            return float(inexact(float(a), float(b)))
        return exact(a, b)

    return apply


class _Software:
    """``digits * 2**exponent``, rounded to even. It has no signed zero, and never overflows."""

    __slots__ = ("digits", "exponent")

    def __init__(self, digits: int, exponent: int) -> None:
        excess = digits.bit_length() - _BITS
        if excess > 0:
            digits = (digits + (1 << excess - 1) - 1 + (digits >> excess & 1)) >> excess
            exponent += excess
        self.digits = digits
        self.exponent = exponent

    @staticmethod
    def of(value: Any) -> Any:
        if isinstance(value, _Software):
            return value
        if not math.isfinite(value):
            return float(value)
        fraction, exponent = math.frexp(value)
        return _Software(int(fraction * 2**53), exponent - 53)

    def __float__(self) -> float:
        try:  # Python divides whole numbers with one rounding.
            return (self.digits << max(self.exponent, 0)) / (1 << max(-self.exponent, 0))
        except OverflowError:
            return math.copysign(math.inf, self.digits)

    def _plus(self, other: _Software, sign: int = 1) -> _Software:
        low = min(self.exponent, other.exponent)
        ours = self.digits << self.exponent - low
        theirs = other.digits << other.exponent - low
        return _Software(ours + sign * theirs, low)

    def _times(self, other: _Software) -> _Software:
        return _Software(self.digits * other.digits, self.exponent + other.exponent)

    def _over(self, other: _Software) -> _Software:
        shift = 3 * _BITS
        quotient, remainder = divmod(self.digits << shift, other.digits)
        # A last bit that stands for the remainder keeps a near tie from rounding as a tie.
        return _Software(2 * quotient + bool(remainder), self.exponent - other.exponent - shift - 1)

    __add__ = __radd__ = _binary(_plus, np.add)
    __sub__ = _binary(lambda a, b: a._plus(b, -1), np.subtract)
    __mul__ = __rmul__ = _binary(_times, np.multiply)
    __truediv__ = _binary(_over, np.divide)

    def __rsub__(self, other: Any) -> Any:
        return _Software.__sub__(other, self)

    def __rtruediv__(self, other: Any) -> Any:
        return _Software.__truediv__(other, self)


_to_software = np.frompyfunc(_Software.of, 1, 1)
