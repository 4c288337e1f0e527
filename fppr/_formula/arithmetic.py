"""Numerical functions of formulas, rounded as R rounds them.

numpy's vectorised ``log``, ``exp`` and ``power`` can differ from the C library's in the last
bit, so finite results come from `math`. R takes sums and remainders in its ``long double``.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._base.arrays import Floats
from .._jit.fusing import fused_if
from .._numerics import vectors
from .._numerics.extended import Extended, doubles, extended, long_floor, long_sum
from .._numerics.r_build import RBuild


def c_library(exact: Callable[..., float], fast: Any) -> Callable[..., Floats]:
    """Combine a function of `math` with numpy's, which knows about NaN and infinity."""

    def apply(*arguments: Floats) -> Floats:
        result = np.array(fast(*arguments), np.float64)
        usual = np.abs(result) < 1e308
        columns = [np.broadcast_to(array, result.shape)[usual].tolist() for array in arguments]
        result[usual] = list(map(exact, *columns))
        return result

    return apply


_pow = c_library(math.pow, np.power)


def power(base: Floats, exponent: Floats, r: RBuild) -> Floats:
    """R squares by multiplying; from 4.6 it also gets cubes and fourth powers so, up to 11."""
    square = base * base
    if np.all(exponent == 2):
        return square
    base = base + 0.0  # In R, no power of zero is negative.
    result = np.where(exponent == 2, square, _pow(base, exponent))
    if r.is_at_least(4, 6):
        small = np.abs(base) <= 11
        result = np.where(small & (exponent == 3), square * base, result)
        result = np.where(small & (exponent == 4), square * base * base, result)
    return result


def powers(x: Floats, degrees: range, r: RBuild) -> Floats:
    """Return a row for each degree."""
    return np.array([power(x, np.array(float(degree)), r) for degree in degrees])


def plus_product(total: ArrayLike, left: ArrayLike, right: ArrayLike, r: RBuild) -> Floats:
    """Return ``total + left * right`` as R's compiled code has it. Its operators never fuse."""
    if not r.is_fused:
        return np.add(total, np.multiply(left, right))
    operands = np.array(np.broadcast_arrays(total, left, right), np.float64, order="C")
    fused_if(True, vectors.add_products)(*operands.reshape(3, -1))
    return operands[0]


def dot(left: Floats, right: Floats, r: RBuild) -> float:
    """Sum the products in order, as R's compiled code does in doubles."""
    if not r.is_fused:
        return float(np.cumsum(left * right)[-1])
    return fused_if(True, vectors.dot)(*np.array([left, right], order="C"))


def total(x: Floats, r: RBuild) -> float:
    """Return R's ``sum``."""
    return float(doubles(long_sum(extended(x, r.long_double_bits))))


def column_mean(x: Floats, r: RBuild) -> float:
    return float(doubles(long_sum(extended(x, r.long_double_bits)) / x.size))


def root_mean_square(x: Floats, r: RBuild) -> float:
    return math.sqrt(total(x * x, r) / max(1, x.size - 1))


def two_pass_mean(x: Floats, r: RBuild) -> float:
    """Return R's ``mean`` of doubles, which corrects itself with a second pass."""
    values = extended(x, r.long_double_bits)
    rough = long_sum(values) / x.size
    return float(doubles(rough + long_sum(values - rough) / x.size))


def variance(x: Floats, r: RBuild) -> float:
    if x.size < 2:
        return math.nan
    deviations = extended(x, r.long_double_bits) - two_pass_mean(x, r)
    if r.fuses_long_doubles:
        return dot(doubles(deviations), doubles(deviations), r) / (x.size - 1)
    return float(doubles(long_sum(deviations * deviations) / (x.size - 1)))


def quantiles(x: Floats, shares: Floats) -> Floats:
    """Return R's default quantiles, which interpolate between the sorted values."""
    ordered = np.sort(x)
    place = 1 + (x.size - 1) * shares
    low, high = (ordered[whole.astype(np.intp) - 1] for whole in (np.floor(place), np.ceil(place)))
    beyond = place - np.floor(place)
    return np.where(low == high, low, (1 - beyond) * low + beyond * high)


def evenly_spaced(first: float, last: float, count: int) -> Floats:
    step = (last - first) / max(count - 1, 1)
    return np.append(first + np.arange(count - 1) * step, last if count > 1 else first)


def divide_with_remainder(x: Floats, y: Floats, r: RBuild) -> tuple[Floats, Floats]:
    """Return R's ``x %/% y`` and ``x %% y``: a rough quotient, and then a correction."""
    x, y = np.broadcast_arrays(x, y)
    divisor = extended(y, r.long_double_bits)

    def less(dividend: Extended, times: Floats) -> Extended:
        if r.fuses_long_doubles:
            return extended(plus_product(doubles(dividend), -times, y, r), r.long_double_bits)
        return dividend - divisor * times

    rough = np.floor(x / y)
    rest = less(extended(x, r.long_double_bits), rough)
    more = long_floor(rest / divisor)
    quotient = rough + more + 0.0
    remainder = doubles(less(rest, more)) + 0.0
    opposed = np.sign(x) * np.sign(y) < 0
    whole_from = 2.0 ** (r.long_double_bits - 1)  # R corrects nothing beyond its precision.
    quotient = np.where(np.abs(rough) <= whole_from, quotient, rough)
    small = np.abs(x) < np.abs(y)
    remainder = np.where(small & (np.abs(y) > whole_from), np.where(opposed, x + y, x), remainder)
    return np.where(small, 0.0 - opposed, quotient), remainder


def rounded(x: Floats, digits: int) -> Floats:
    """Take the nearer of the two decimals around x, measured in doubles; in a tie, the even."""
    if digits == 0:
        return np.rint(x)
    size = np.abs(x)
    scale = 10.0**digits if digits > 0 else 1 / 10.0**-digits
    steps = np.floor(size * scale)
    low = steps / scale
    high = np.ceil(size * scale) / scale
    down = (size - low < high - size) | ((size - low == high - size) & (steps % 2 == 0))
    has_no_more = digits + (np.frexp(size)[1] - 0.5) * math.log10(2) > 15
    return np.where(has_no_more, x, np.copysign(np.where(down, low, high), x))
