"""Reads a decimal number as R does, which is not always to the nearest double.

R gathers the digits, and scales them by a power of ten, in its ``long double``. So its result is
rounded more than once, and depends on the platform.
"""

from __future__ import annotations

import contextlib
import functools
import math
import re

import numpy as np

from .._jit.fusing import fused_if
from .._jit.products import plus_product
from .r_build import DEFAULT_R, RBuild
from .soft_floats import Number, add, divide, from_double, multiply, rounded, to_double

_DECIMAL = re.compile(r"([-+]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([-+]?\d+))?", re.ASCII)
_OTHER = re.compile(r"[-+]?(?:(?i:inf(?:inity)?)|NaN|nan)")
_HEXADECIMAL = re.compile(r"(?i)[-+]?0x[\da-f]+\.?[\da-f]*(?:p[-+]?\d{1,3})?", re.ASCII)

_MOST_DIGITS = 400  # Later ones cannot matter.
_MOST_DIGITS_OF_DOUBLES = 308  # With more, R's sum overflows, and it reads 0.333... as Inf.
_LEAST_IN_ONE_STEP = -300  # R takes a number below this power of ten down in two steps.
_LEAST_POWER_OF_DOUBLES = -307


def read_number(text: str, r: RBuild = DEFAULT_R) -> float | None:
    """Return R's value of a number, or None if the text is not one."""
    text = text.strip(" \t\r\n")
    match = _DECIMAL.fullmatch(text)
    if not match:
        if _HEXADECIMAL.fullmatch(text):
            with contextlib.suppress(OverflowError):
                return float.fromhex(text)
        return float(text) if _OTHER.fullmatch(text) else None
    sign, whole, fraction, exponent = match.groups()
    digits = whole + fraction
    nearest = float(text)
    most_digits = _MOST_DIGITS_OF_DOUBLES if r.fuses_long_doubles else _MOST_DIGITS
    if len(digits) > most_digits or not 0 < abs(nearest) < math.inf:
        return nearest
    if not (fraction or exponent) and abs(nearest) < 2**53:
        return nearest
    power = int(float(exponent or 0)) - len(fraction)
    with np.errstate(over="ignore"):
        if r.fuses_long_doubles:
            size = _in_doubles(digits, power)
        else:
            size = _in_long_doubles(digits, power, r.long_double_bits)
    return -size if sign == "-" else size


def _in_long_doubles(digits: str, power: int, bits: int) -> float:
    ten = from_double(10.0, bits)
    exact = int(bits * math.log10(2))  # So many digits need no rounding.
    value = rounded(int(digits[:exact]), 0, bits)
    for digit in digits[exact:]:
        value = add(multiply(value, ten, bits), from_double(float(digit), bits), bits)
    if power + len(digits) < _LEAST_IN_ONE_STEP:
        for _ in digits:
            value = divide(value, ten, bits)
        power += len(digits)
    scale = divide if power < 0 else multiply
    return float(to_double(scale(value, power_of_ten(abs(power), bits), bits)))


def _in_doubles(digits: str, power: int) -> float:
    """Take the same steps where a ``long double`` is a double, whose sums fuse and can overflow."""
    value = 0.0
    for digit in digits:
        value = float(fused_if(True, plus_product)(float(digit), value, 10.0))
    if power + len(digits) < _LEAST_IN_ONE_STEP:
        for _ in digits:
            value /= 10.0
        power += len(digits)
    if power < _LEAST_POWER_OF_DOUBLES:
        return value * _reciprocal_power_of_ten(-power)
    scale = float(to_double(power_of_ten(abs(power), 53)))
    return value / scale if power < 0 else value * scale


@functools.cache
def power_of_ten(power: int, bits: int) -> Number:
    """Square repeatedly, as R does. For large powers, that rounds."""
    result = from_double(1.0, bits)
    square = from_double(10.0, bits)
    for bit in range(power.bit_length()):
        if power >> bit & 1:
            result = multiply(result, square, bits)
        square = multiply(square, square, bits)
    return result


def _reciprocal_power_of_ten(power: int) -> float:
    result = 1.0
    square = 10.0
    for bit in range(power.bit_length()):
        if power >> bit & 1:
            result /= square
        square *= square
    return result
