"""Reads decimal numbers as R does, which is not always to the nearest double.

R gathers the digits, and scales them by a power of ten, in extended precision, so its result is
rounded twice. `read_number` does just that. `read_cells` gets the same bits far sooner.
"""

from __future__ import annotations

import contextlib
import functools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._jit.marks import inlined
from .._jit.modes import kernel
from .extended import doubles, extended

_DECIMAL = re.compile(r"([-+]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([-+]?\d+))?", re.ASCII)
_OTHER = re.compile(r"[-+]?(?:(?i:inf(?:inity)?)|NaN|nan)")
_HEXADECIMAL = re.compile(r"(?i)[-+]?0x[\da-f]+\.?[\da-f]*(?:p[-+]?\d{1,3})?", re.ASCII)
_MOST_DIGITS = 400  # Later ones cannot matter.

# What `read_cells` finds in a cell.
BLANK, WHOLE, DECIMAL, UNDECIDED = range(4)
_MOST_POWER = 270  # Beyond this, the kernel's products could leave the range of doubles.
_SPACE, _TAB, _PLUS, _MINUS, _ZERO, _LOWER_E, _UPPER_E = b" \t+-0eE"


def read_number(text: str) -> float | None:
    """Return R's value of a number, or None if the text is not one."""
    text = text.strip(" \t\r\n")
    match = _DECIMAL.fullmatch(text)
    if not match:
        if _HEXADECIMAL.fullmatch(text):
            with contextlib.suppress(OverflowError):
                return float.fromhex(text)
        return float(text) if _OTHER.fullmatch(text) else None
    sign, whole, fraction, exponent = match.groups()
    if len(whole + fraction) > _MOST_DIGITS or not 0 < abs(nearest := float(text)) < math.inf:
        return float(text)
    if not (fraction or exponent) and abs(nearest) < 2**53:
        return nearest
    digits = whole + fraction
    power = int(float(exponent or 0)) - len(fraction)
    value = extended(0.0)
    for digit in digits:
        value = value * 10.0 + float(digit)
    if power + len(digits) < -300:  # R takes these in two steps.
        for _ in digits:
            value = value / 10.0
        power += len(digits)
    value = value / _power_of_ten(-power) if power < 0 else value * _power_of_ten(power)
    return float(doubles(value)) * (-1.0 if sign == "-" else 1.0)


def _power_of_ten(power: int) -> Any:
    """Square repeatedly, as R does. From 1e28 on, that rounds."""
    result = extended(1.0)
    square = extended(10.0)
    for bit in range(power.bit_length()):
        result = result * square if power >> bit & 1 else result
        square = square * square
    return result


@functools.cache
def _powers_of_ten() -> Floats:
    """Return each of R's powers of ten as the exact sum of two doubles."""
    powers = np.array([_power_of_ten(power) for power in range(_MOST_POWER + 1)])
    return np.column_stack([doubles(powers), doubles(powers - doubles(powers))])


def read_cells(cells: Sequence[str], point: str) -> tuple[Floats, NDArray[np.uint8]]:
    """Return the value and the kind of each cell. Ask `read_number` about the undecided ones."""
    text = np.frombuffer(("\0".join(cells) + "\0").encode(), np.uint8)
    values = np.full(len(cells), np.nan)
    kinds = np.full(len(cells), UNDECIDED, np.uint8)
    if np.count_nonzero(text == 0) == len(cells):
        _scan(text, ord(point), _powers_of_ten(), values, kinds)
    return values, kinds


@kernel
def _scan(
    text: NDArray[np.uint8], point: int, powers: Floats, values: Floats, kinds: NDArray[np.uint8]
) -> None:
    at = 0
    for cell in range(values.size):
        at = _after_blanks(text, at)
        if text[at] == 0:
            kinds[cell] = BLANK
        else:
            at, values[cell], kinds[cell] = _scan_number(text, at, point, powers)
        while text[at] != 0:
            at += 1
        at += 1


@inlined
def _scan_number(
    text: NDArray[np.uint8], at: int, point: int, powers: Floats
) -> tuple[int, float, int]:
    sign, first = _sign(text, at)
    at, digits, significant = _gather(text, first, np.uint64(0), 0)
    count = at - first
    power = 0
    end_of_whole = at
    if text[at] == point:
        first = at + 1
        at, digits, significant = _gather(text, first, digits, significant)
        count += at - first
        power = first - at
    if text[at] == _LOWER_E or text[at] == _UPPER_E:
        way, first = _sign(text, at + 1)
        at, exponent, _ = _gather(text, first, np.uint64(0), 0)
        if not 0 < at - first < 4:
            return at, math.nan, UNDECIDED
        power += way * np.int64(exponent)  # type: ignore[assignment]
    kind = WHOLE if at == end_of_whole and text[at] == 0 else DECIMAL
    at = _after_blanks(text, at)
    is_number = text[at] == 0 and count > 0
    is_within_reach = significant <= 19 and abs(power) <= _MOST_POWER  # Of 64 bits, and `powers`.
    if not (is_number and is_within_reach):
        return at, math.nan, UNDECIDED
    value = sign * _scaled(digits, power, powers)
    return at, value, UNDECIDED if math.isnan(value) else kind


@inlined
def _after_blanks(text: NDArray[np.uint8], at: int) -> int:
    while text[at] == _SPACE or text[at] == _TAB:
        at += 1
    return at


@inlined
def _sign(text: NDArray[np.uint8], at: int) -> tuple[int, int]:
    return -1 if text[at] == _MINUS else 1, at + int(text[at] == _MINUS or text[at] == _PLUS)


@inlined
def _gather(
    text: NDArray[np.uint8], at: int, digits: Any, significant: int
) -> tuple[int, Any, int]:
    """Append a run of digits. Up to 19 significant ones fit, and R gathers those exactly too."""
    while _ZERO <= text[at] <= _ZERO + 9:
        if significant > 0 or text[at] != _ZERO:
            significant += 1
        digits = digits * np.uint64(10) + np.uint64(text[at] - _ZERO)
        at += 1
    return at, digits, significant


@inlined
def _scaled(digits: Any, power: int, powers: Floats) -> float:
    """Return ``digits * 10**power``, or NaN if rounding twice might not round as once does.

    A pair of doubles holds the result to about 100 bits.
    """
    upper = np.float64(digits >> np.uint64(32)) * 2.0**32
    lower = np.float64(digits & np.uint64(0xFFFFFFFF))
    high = upper + lower
    low = lower - (high - upper)
    ten = powers[abs(power), 0]
    rest = powers[abs(power), 1]
    if power >= 0:
        rough, error = _exact_product(high, ten)
        error += high * rest + low * ten
    else:
        rough = high / ten
        back, error = _exact_product(rough, ten)
        error = (high - back - error + low - rough * rest) / ten
    nearest = rough + error
    left = error - (nearest - rough)
    # R's first rounding moves the result by at most 2**-11 of the way to a tie. Allow twice that.
    return nearest if nearest + left * (1.0 + 2.0**-10) == nearest else math.nan


@inlined
def _exact_product(a: Any, b: Any) -> tuple[float, float]:
    """Return the rounded product and its error, by Dekker's halves."""
    a1, b1 = a * (2.0**27 + 1.0), b * (2.0**27 + 1.0)
    a1, b1 = a1 - (a1 - a), b1 - (b1 - b)
    a2, b2 = a - a1, b - b1
    return a * b, a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2
