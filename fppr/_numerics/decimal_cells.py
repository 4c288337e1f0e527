"""Reads a whole column of decimal numbers to the bits of `decimals.read_number`, far sooner."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._jit.marks import inlined
from .._jit.modes import kernel
from .decimals import power_of_ten
from .r_build import RBuild

# What `read_cells` finds in a cell.
BLANK, WHOLE, DECIMAL, UNDECIDED = range(4)
_MOST_POWER = 270  # Beyond this, the kernel's products could leave the range of doubles.
_SPACE, _TAB, _PLUS, _MINUS, _ZERO, _LOWER_E, _UPPER_E = b" \t+-0eE"


class _Reading(NamedTuple):
    point: int  # The decimal mark.
    powers: Floats  # Each of R's powers of ten, as the sum of two doubles.
    in_doubles: bool  # Whether R's ``long double`` is a plain one.


@functools.cache
def _powers_of_ten(bits: int) -> Floats:
    numbers = (power_of_ten(power, bits) for power in range(_MOST_POWER + 1))
    powers = [int(digits * Fraction(2) ** exponent) for digits, exponent in numbers]
    return np.array([(float(power), float(power - int(float(power)))) for power in powers])


def read_cells(cells: Sequence[str], point: str, r: RBuild) -> tuple[Floats, NDArray[np.uint8]]:
    """Return the value and the kind of each cell. Ask `read_number` about the undecided ones."""
    text = np.frombuffer(("\0".join(cells) + "\0").encode(), np.uint8)
    values = np.full(len(cells), np.nan)
    kinds = np.full(len(cells), UNDECIDED, np.uint8)
    if np.count_nonzero(text == 0) == len(cells):
        reading = _Reading(ord(point), _powers_of_ten(r.long_double_bits), r.fuses_long_doubles)
        _scan(text, reading, values, kinds)
    return values, kinds


@kernel
def _scan(
    text: NDArray[np.uint8], reading: _Reading, values: Floats, kinds: NDArray[np.uint8]
) -> None:
    at = 0
    for cell in range(values.size):
        at = _after_blanks(text, at)
        if text[at] == 0:
            kinds[cell] = BLANK
        else:
            at, values[cell], kinds[cell] = _scan_number(text, at, reading)
        while text[at] != 0:
            at += 1
        at += 1


@inlined
def _scan_number(text: NDArray[np.uint8], at: int, reading: _Reading) -> tuple[int, float, int]:
    point, powers, in_doubles = reading
    sign, first = _sign(text, at)
    at, digits, significant = _gather(text, first, np.uint64(0), 0, in_doubles)
    count = at - first
    power = 0
    end_of_whole = at
    if text[at] == point:
        first = at + 1
        at, digits, significant = _gather(text, first, digits, significant, in_doubles)
        count += at - first
        power = first - at
    if text[at] == _LOWER_E or text[at] == _UPPER_E:
        way, first = _sign(text, at + 1)
        at, exponent, _ = _gather(text, first, np.uint64(0), 0, False)
        if not 0 < at - first < 4:
            return at, math.nan, UNDECIDED
        power += way * np.int64(exponent)  # type: ignore[assignment]
    kind = WHOLE if at == end_of_whole and text[at] == 0 else DECIMAL
    at = _after_blanks(text, at)
    is_number = text[at] == 0 and count > 0
    is_within_reach = significant <= 19 and abs(power) <= _MOST_POWER  # Of 64 bits, and `powers`.
    if not (is_number and is_within_reach):
        return at, math.nan, UNDECIDED
    if in_doubles:
        ten = powers[abs(power), 0]
        size = np.float64(digits) / ten if power < 0 else np.float64(digits) * ten
        return at, sign * size, kind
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
    text: NDArray[np.uint8], at: int, digits: Any, significant: int, in_doubles: bool
) -> tuple[int, Any, int]:
    """Append a run of digits. Up to 19 significant ones fit in a word, as in a long double."""
    while _ZERO <= text[at] <= _ZERO + 9:
        if significant > 0 or text[at] != _ZERO:
            significant += 1
        digits = digits * np.uint64(10) + np.uint64(text[at] - _ZERO)
        if in_doubles:  # R rounds after each digit.
            digits = np.uint64(np.float64(digits))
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
