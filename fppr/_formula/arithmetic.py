"""Numerical functions of formulas, rounded as R rounds them.

numpy's vectorised ``log``, ``exp`` and ``power`` can differ from the C library's in the last
bit, so finite results come from `math`. R takes sums and remainders in extended precision.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._numerics.constants import is_at_least
from .._numerics.extended import doubles, extended, long_floor, long_sum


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


def power(base: Floats, exponent: Floats, r_version: str) -> Floats:
    """R squares by multiplying; from 4.6 it also gets cubes and fourth powers so, up to 11."""
    square = base * base
    if np.all(exponent == 2):
        return square
    base = base + 0.0  # In R, no power of zero is negative.
    result = np.where(exponent == 2, square, _pow(base, exponent))
    if is_at_least(r_version, 4, 6):
        small = np.abs(base) <= 11
        result = np.where(small & (exponent == 3), square * base, result)
        result = np.where(small & (exponent == 4), square * base * base, result)
    return result


def powers(x: Floats, degrees: range, r_version: str) -> Floats:
    """Return a row for each degree."""
    return np.array([power(x, np.array(float(degree)), r_version) for degree in degrees])


def column_mean(x: Floats) -> float:
    return float(long_sum(x) / x.size)


def root_mean_square(x: Floats) -> float:
    return math.sqrt(float(long_sum(x * x)) / max(1, x.size - 1))


def two_pass_mean(x: Floats) -> float:
    """Return R's ``mean``, which corrects itself with a second pass."""
    rough = long_sum(x) / x.size
    return float(rough + long_sum(extended(x) - rough) / x.size)


def variance(x: Floats) -> float:
    deviations = extended(x) - two_pass_mean(x)
    return float(long_sum(deviations * deviations) / (x.size - 1)) if x.size > 1 else math.nan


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


def divide_with_remainder(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Return R's ``x %/% y`` and ``x %% y``: a rough quotient, and then a correction."""
    rough = np.floor(x / y)
    rest = extended(x) - extended(y) * rough
    more = long_floor(rest / y)
    quotient = rough + more + 0.0
    remainder = doubles(rest - extended(y) * more) + 0.0
    opposed = np.sign(x) * np.sign(y) < 0
    quotient = np.where(np.isfinite(rough), quotient, rough)
    small = np.abs(x) < np.abs(y)
    remainder = np.where(small & (np.abs(y) > 2.0**63), np.where(opposed, x + y, x), remainder)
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
