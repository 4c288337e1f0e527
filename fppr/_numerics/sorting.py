"""Sorts projections into the order that R gives them, ties included.

Tied points share running-line windows according to their order, so with ties the permutation
has to be that of Singleton's quicksort (CACM algorithm 347). Without ties every correct sort
agrees, and a radix sort is several times faster.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, RowNumbers
from .._jit.lanes import WIDTH, lane, pack, splat, where
from .._jit.loads import load_four, load_point, prefetch
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.shortcuts import lowest_bit

_SHORT_RANGE = 11  # Singleton leaves ranges of up to this many elements to insertion.
_REACH = _SHORT_RANGE - 1
_WORD = 64  # Bits.
_DIGIT_BITS = 12  # With more, the places that a radix pass writes to overflow the cache.
_SPARE_KEY_BITS = 6  # Keys have 2**6 times more levels than points, so few points share one.
_MOVES_PER_POINT = 8  # Beyond this, insertion would cost more than starting again.


class SortSpace(NamedTuple):
    """Work arrays for sorting n values."""

    entries: NDArray[np.uint64]  # Two rows of keys with their rows.
    padded: Floats  # The first of those rows again, for values between infinities.
    counts: RowNumbers  # A histogram for each digit of the keys.
    pending: RowNumbers  # The ranges that quicksort has yet to partition.

    @classmethod
    def allocate(cls, n: int) -> SortSpace:
        key_bits = min(n.bit_length() + _SPARE_KEY_BITS, 30)
        digits = 2 if key_bits <= 2 * _DIGIT_BITS else 3
        counts = np.empty((digits, 1 << -(-key_bits // digits)), np.uint32)
        entries = np.empty((2, n + 2 * _REACH + WIDTH), np.uint64)
        return cls(entries, entries[0].view(np.float64), counts, np.empty((64, 2), np.uint32))


@kernel
def sort(
    values: Floats, expect_ties: bool, ordered: Floats, order: RowNumbers, space: SortSpace
) -> bool:
    """Put `values` in `ordered` and their rows in `order`, and tell whether any are tied.

    `expect_ties` only affects speed.
    """
    if not expect_ties and radix_sort(values, ordered, order, space) and not has_ties(ordered):
        return False
    for i in range(values.size):
        ordered[i] = values[i]
        order[i] = i
    singleton_sort(ordered, order, space)
    return has_ties(ordered)


@kernel
def has_ties(ordered: Floats) -> bool:
    ties = 0
    for i in range(ordered.size - 1):
        ties += ordered[i] == ordered[i + 1]
    return ties > 0


@kernel
def ranks_alike(ordered: Floats, other: Floats) -> bool:
    """Tell whether `other` rises and ties exactly where `ordered` does.

    A comparison sort then treats both alike, so the order found for one is right for the other.
    """
    differences = 0
    for i in range(ordered.size - 1):
        differences += (ordered[i] < ordered[i + 1]) != (other[i] < other[i + 1])
        differences += (ordered[i] == ordered[i + 1]) != (other[i] == other[i + 1])
    return differences == 0


@kernel
def radix_sort(values: Floats, ordered: Floats, order: RowNumbers, space: SortSpace) -> bool:
    """Sort stably by quantised keys, then finish by insertion.

    Gives up, and returns False, if outliers or heavy tails crowd the values into few keys.
    """
    n = values.size
    digits, base = space.counts.shape
    least, greatest = _extremes(values)
    digit_bits = 0
    while 1 << digit_bits < base:
        digit_bits += 1
    scale = ((1 << digits * digit_bits) - 1) / (greatest - least)
    if not 0.0 < scale < math.inf:
        return False
    entries = space.entries[0]
    spare = space.entries[1]
    for i in range(n):
        level = (values[i] - least) * scale
        entries[i] = np.int64(np.int32(level if level > 0.0 else 0.0)) << 32 | i

    mask = np.uint64(base - 1)
    for digit in range(digits):
        places = space.counts[digit]
        shift = np.uint64(32 + digit * digit_bits)
        for value in range(base):
            places[value] = 0
        for i in range(n):
            places[entries[i] >> shift & mask] += 1
        start = 0
        for value in range(base):
            size = places[value]
            places[value] = start
            start += size
        for i in range(n):
            entry = entries[i]
            place = places[entry >> shift & mask]
            places[entry >> shift & mask] = place + 1
            spare[place] = entry
            prefetch(space.entries, (digit + 1) % 2, place + 16)  # Two lines on, in `spare`.
        entries, spare = spare, entries

    for i in range(n):
        order[i] = row = np.uint32(entries[i])
        ordered[i] = values[row]
    return _insertion_sort(ordered, order, _MOVES_PER_POINT * n)


@inlined
def _extremes(values: Floats) -> tuple[float, float]:
    low = high = load_point(values, 0)
    for i in range(0, values.size - WIDTH + 1, WIDTH):
        four = load_four(values, i)
        low = where(four < low, four, low)
        high = where(four > high, four, high)
    least, greatest = lane(low, 0), lane(high, 0)
    for k in range(WIDTH):  # The last few values may have been left over.
        value = values[max(values.size - 1 - k, 0)]
        least = min(least, min(lane(low, k), value))
        greatest = max(greatest, max(lane(high, k), value))
    return least, greatest


@kernel
def _insertion_sort(values: Floats, order: RowNumbers, moves_left: int) -> bool:
    """Sort stably, unless that takes more moves than allowed."""
    for i in range(1, values.size):
        value = values[i]
        if value < values[i - 1]:
            row = order[i]
            j = np.uint64(i)
            one = np.uint64(1)
            while j >= one and value < values[j - one]:
                values[j] = values[j - one]
                order[j] = order[j - one]
                j -= one
            values[j] = value
            order[j] = row
            moves_left -= i - np.int64(j)  # type: ignore[assignment]
            if moves_left < 0:
                return False
    return True


@kernel
def singleton_sort(values: Floats, order: RowNumbers, space: SortSpace) -> None:
    """Sort `values` in place, and `order` along with it, exactly as Singleton's quicksort does."""
    pending = space.pending
    depth = 0
    first, last = 0, values.size - 1
    while True:
        if last - first >= _SHORT_RANGE or (first == 0 and last > 0):
            left_end, right_start = _partition(values, order, first, last)
            # The longer side waits, which keeps the stack logarithmic.
            if left_end - first > last - right_start:
                pending[depth, 0], pending[depth, 1] = first, left_end
                first = right_start
            else:
                pending[depth, 0], pending[depth, 1] = right_start, last
                last = left_end
            depth += 1
        elif depth > 0:
            depth -= 1
            first, last = int(pending[depth, 0]), int(pending[depth, 1])
        else:
            break
    _sort_short_ranges(values, order, space)


@kernel
def _sort_short_ranges(values: Floats, order: RowNumbers, space: SortSpace) -> None:
    """Do what Singleton's insertion does, without its unpredictable branches.

    A value moves up past the smaller values after it, and down past the larger ones before it.
    All of those lie in its own short range.
    """
    n = values.size
    padded = space.padded
    rows = space.entries[1]
    for i in range(_REACH):
        padded[i] = -math.inf
        padded[_REACH + n + i] = math.inf
    for i in range(n):
        padded[_REACH + i] = values[i]
        rows[i] = order[i]
    for first in range(0, n, WIDTH):
        centre = _REACH + first
        four = load_four(padded, centre)
        ups = pack(first, first + 1, first + 2, first + 3)
        downs = splat(0.0)
        for distance in range(1, _REACH + 1):
            ups += where(load_four(padded, centre + distance) < four, 1.0, 0.0)
            downs += where(load_four(padded, centre - distance) > four, 1.0, 0.0)
        for k in range(min(WIDTH, n - first)):
            place = np.uint64(np.int64(lane(ups - downs, k)))
            values[place] = lane(four, k)
            order[place] = rows[np.uint64(first + k)]


@inlined
def _swap(values: Floats, order: RowNumbers, one: int, other: int) -> None:
    i = np.uint64(one)
    j = np.uint64(other)
    values[i], values[j] = values[j], values[i]
    order[i], order[j] = order[j], order[i]


@inlined
def _partition(values: Floats, order: RowNumbers, first: int, last: int) -> tuple[int, int]:
    """Split a range about its median of three; return where the two sides end and start."""
    middle = (first + last) // 2
    if values[first] > values[middle]:
        _swap(values, order, first, middle)
    if values[last] < values[middle]:
        _swap(values, order, last, middle)
        if values[first] > values[middle]:
            _swap(values, order, first, middle)
    pivot = values[middle]

    # The two scans would stop at unpredictable places. Marking those as the bits of a word needs
    # no branch, and pairing them off makes the same swaps.
    left, right = first, last  # The last pair that was swapped.
    # Where the two words start.
    low = first + 1 - _WORD
    high = last - 1 + _WORD
    ups = downs = np.uint64(0)
    while True:
        while not ups:
            low += _WORD
            ups = _stops(values, low, 1, last + 1 - low, pivot)
        while not downs:
            high -= _WORD
            downs = _stops(values, high, -1, high + 1 - first, pivot)
        up = low + lowest_bit(ups)
        down = high - lowest_bit(downs)
        if up >= down:  # The scans have met, on a copy of the pivot or between two values.
            return (down - 1, up + 1) if up == down else (max(down, left), min(up, right))
        left, right = up, down
        _swap(values, order, left, right)
        ups = ups & (ups - np.uint64(1))
        downs = downs & (downs - np.uint64(1))


@inlined
def _stops(values: Floats, start: int, way: int, count: int, pivot: float) -> np.uint64:
    """Return a bit for each of the next values, set if a scan up (1) or down (-1) stops there."""
    word = np.uint64(0)
    for i in range(min(count, _WORD)):
        value = values[np.uint64(start + way * i)]
        passes = value < pivot if way > 0 else value > pivot
        word |= np.uint64(not passes) << np.uint64(i)
    return word


@kernel
def break_ties(x: Floats, y: Floats, order: RowNumbers, scratch: Floats, space: SortSpace) -> None:
    """Reorder `y` and `order` within each run of tied `x`: by y, and then by row."""
    start = 0
    for end in range(1, x.size + 1):
        if end == x.size or x[end] != x[start]:
            if end - start > 1:
                singleton_sort(y[start:end], order[start:end], space)
            start = end
    start = 0
    for end in range(1, x.size + 1):
        scratch[end - 1] = order[end - 1]
        if end == x.size or x[end] != x[start] or y[end] != y[start]:
            if end - start > 1:
                singleton_sort(scratch[start:end], order[start:end], space)
            start = end
