"""Floating point in software, with a significand of any length from 53 to 113 bits.

A number is a pair, ``digits * 2**exponent``, whose digits have that length. Each result is
rounded to even. There is no negative zero, and nothing overflows. The functions of single numbers
also run as Python. An array of numbers has a row for each: two halves of the digits, and the
exponent.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.wide import Wide, bit_length, narrow, wide

Number = tuple[Wide, int]
Numbers = NDArray[np.int64]

ADD, SUBTRACT, MULTIPLY, DIVIDE = range(4)

_OF_ZERO = -(2**40)  # Its exponent is so low that a sum passes over it.
_NOT_FINITE = 2**40  # With digits of 1 or -1 for an infinity, and 0 for NaN.
_DOUBLE_BITS = 53
_LEAST_DOUBLE_EXPONENT = -1074
_HALF = 60  # Bits.


@inlined
def _without_last_bits(digits: Wide, count: int) -> Wide:
    if count <= 0:
        return digits << -count
    is_odd = (digits >> count) & 1
    return (digits + (wide(1) << (count - 1)) - 1 + is_odd) >> count


@inlined
def rounded(digits: Wide, exponent: int, bits: int) -> Number:
    excess = bit_length(digits) - bits
    return _without_last_bits(digits, excess), _OF_ZERO if digits == 0 else exponent + excess


@inlined
def from_double(value: float, bits: int) -> Number:
    if not math.isfinite(value):
        return wide(int(value > 0.0) - int(value < 0.0)), _NOT_FINITE
    fraction, exponent = math.frexp(value)
    digits = wide(int(fraction * 2.0**_DOUBLE_BITS)) << (bits - _DOUBLE_BITS)
    return digits, _OF_ZERO if value == 0.0 else exponent - bits


@inlined
def to_double(number: Number) -> float:
    digits, exponent = number
    if exponent == _NOT_FINITE:
        return narrow(digits) * math.inf
    length = bit_length(digits)
    if exponent + length < _LEAST_DOUBLE_EXPONENT:
        return 0.0 * _sign(digits)
    excess = max(length - _DOUBLE_BITS, _LEAST_DOUBLE_EXPONENT - exponent)
    return np.ldexp(float(narrow(_without_last_bits(digits, excess))), exponent + excess)


@inlined
def _sign(digits: Wide) -> int:
    return int(digits > 0) - int(digits < 0)


@inlined
def add(left: Number, right: Number, bits: int) -> Number:
    larger, smaller = (right, left) if left[1] < right[1] else (left, right)
    gap = larger[1] - smaller[1]
    if gap > bits + 2:  # The smaller is below a quarter of the other's last place.
        return larger
    return rounded((larger[0] << gap) + smaller[0], smaller[1], bits)


@inlined
def multiply(left: Number, right: Number, bits: int) -> Number:
    return rounded(left[0] * right[0], left[1] + right[1], bits)


@inlined
def divide(left: Number, right: Number, bits: int) -> Number:
    """Divide by a number that is not zero."""
    shift = bits + 3
    dividend = (left[0] * _sign(left[0])) << shift
    quotient, remainder = _long_division(dividend, right[0] * _sign(right[0]))
    # A last bit that stands for the remainder keeps a near tie from rounding as a tie.
    digits = (quotient << 1) + int(remainder > 0)
    sign = _sign(left[0]) * _sign(right[0])
    return rounded(digits * sign, left[1] - right[1] - shift - 1, bits)


@inlined
def _long_division(remainder: Wide, divisor: Wide) -> tuple[Wide, Wide]:
    """Each round guesses some 30 bits of the quotient from the leading bits, never too high."""
    divisor_shift = bit_length(divisor) - 32
    leading = narrow(divisor >> divisor_shift) + 1
    quotient = wide(0)
    while not remainder < divisor:
        shift = max(bit_length(remainder) - 63, divisor_shift)
        guess = wide(max(narrow(remainder >> shift) // leading, 1)) << (shift - divisor_shift)
        quotient = quotient + guess
        remainder = remainder - guess * divisor
    return quotient, remainder


@inlined
def _sign_or_itself(number: Number) -> float:
    """Return all that matters of an operand when the result will not be an ordinary number."""
    return narrow(number[0]) * math.inf if number[1] == _NOT_FINITE else float(_sign(number[0]))


@kernel
def _operate(operation: int, left: Number, right: Number, bits: int) -> Number:
    if operation == SUBTRACT:
        right = wide(0) - right[0], right[1]
    is_finite = left[1] != _NOT_FINITE and right[1] != _NOT_FINITE
    if is_finite and operation == MULTIPLY:
        return multiply(left, right, bits)
    if is_finite and operation != DIVIDE:
        return add(left, right, bits)
    if is_finite and right[1] != _OF_ZERO:
        return divide(left, right, bits)
    a = np.float64(_sign_or_itself(left))
    b = np.float64(_sign_or_itself(right))
    if operation == DIVIDE:
        return from_double(a / b, bits)
    return from_double(a * b if operation == MULTIPLY else a + b, bits)


@inlined
def _load(numbers: Numbers, i: int) -> Number:
    return (wide(numbers[i, 0]) << _HALF) + wide(numbers[i, 1]), int(numbers[i, 2])


@inlined
def _store(numbers: Numbers, i: int, number: Number) -> None:
    digits, exponent = number
    numbers[i, 0] = narrow(digits >> _HALF)
    numbers[i, 1] = narrow(digits & ((1 << _HALF) - 1))
    numbers[i, 2] = exponent


@kernel
def from_doubles(values: Floats, bits: int, out: Numbers) -> None:
    for i in range(values.size):
        _store(out, i, from_double(values[i], bits))


@kernel
def to_doubles(numbers: Numbers, out: Floats) -> None:
    for i in range(out.size):
        out[i] = to_double(_load(numbers, i))


@kernel
def operate_on_each(operation: int, left: Numbers, right: Numbers, bits: int, out: Numbers) -> None:
    """An operand of one number serves every row."""
    for i in range(len(out)):
        first = _load(left, min(i, len(left) - 1))
        second = _load(right, min(i, len(right) - 1))
        _store(out, i, _operate(operation, first, second, bits))


@kernel
def add_in_order(numbers: Numbers, bits: int, out: Numbers) -> None:
    """Put the sum in the first row of `out`."""
    total = wide(0), _OF_ZERO
    for i in range(len(numbers)):
        total = _operate(ADD, total, _load(numbers, i), bits)
    _store(out, 0, total)
