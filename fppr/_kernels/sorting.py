"""Sorts projections into the order that R gives them, ties included.

Tied points share running-line windows according to their order, so with ties the permutation
has to be that of Singleton's quicksort (CACM algorithm 347). Without ties every correct sort
agrees, and a radix sort is several times faster.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .jit import Floats, Rows, expanded, inlined, entry_point, kernel
from .vectors import gather

_SHORT_RANGE = 11  # Singleton leaves ranges of up to this many elements to insertion.
_SPARE_KEY_BITS = 7  # Keys have 2**7 times more levels than points, so few points share one.
_MOVES_PER_POINT = 8  # Beyond this, insertion would cost more than starting again.


class SortSpace(NamedTuple):
    """Work arrays for sorting n values."""

    keys: Rows  # (2, n): quantised values, or the positions that a partition will swap.
    staged_rows: Rows  # (n,): the order after the first radix pass.
    counts: Rows  # (2, digit values): a histogram for each radix pass.
    pending: Rows  # (64, 2): the ranges that quicksort has yet to partition.

    @classmethod
    def allocate(cls, n: int) -> SortSpace:
        digit_bits = min((n.bit_length() + _SPARE_KEY_BITS) // 2, 15)
        shapes = (2, n), n, (2, 1 << digit_bits), (64, 2)
        return cls(*[np.empty(shape, np.uint32) for shape in shapes])


@expanded
def sort(values: Floats, expect_ties: bool, ordered: Floats, order: Rows, space: SortSpace) -> bool:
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


@entry_point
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
def radix_sort(values: Floats, ordered: Floats, order: Rows, space: SortSpace) -> bool:
    """Sort stably by two-digit quantised keys, then finish by insertion.

    Gives up, and returns False, if outliers or heavy tails crowd the values into few keys.
    """
    n = values.size
    keys, staged_keys, staged_rows = space.keys[0], space.keys[1], space.staged_rows
    low_counts, high_counts = space.counts[0], space.counts[1]
    base = low_counts.size
    shift = np.uint32(math.log2(base) + 0.5)
    digit = np.uint32(base - 1)

    least, greatest = _extremes(values)
    scale = (base * base - 1) / (greatest - least)
    if not 0.0 < scale < math.inf:
        return False
    for i in range(n):
        level = (values[i] - least) * scale
        keys[i] = np.int32(level if level > 0.0 else 0.0)

    for d in range(base):
        low_counts[d] = high_counts[d] = 0
    for i in range(n):
        low_counts[keys[i] & digit] += 1
        high_counts[keys[i] >> shift] += 1
    low_start = high_start = 0
    for d in range(base):
        low_counts[d], low_start = low_start, low_start + low_counts[d]
        high_counts[d], high_start = high_start, high_start + high_counts[d]

    for i in range(n):
        key = keys[i]
        place = low_counts[key & digit]
        low_counts[key & digit] = place + 1
        staged_keys[place] = key >> shift
        staged_rows[place] = i
    for i in range(n):
        key = staged_keys[i]
        place = high_counts[key]
        high_counts[key] = place + 1
        order[place] = staged_rows[i]

    gather(values, order, ordered)
    return _insertion_sort(ordered, order, _MOVES_PER_POINT * n)


@inlined
def _extremes(values: Floats) -> tuple[float, float]:
    least = greatest = values[0]
    for i in range(values.size):
        least = values[i] if values[i] < least else least
        greatest = values[i] if values[i] > greatest else greatest
    return least, greatest


@kernel
def _insertion_sort(values: Floats, order: Rows, moves_left: int) -> bool:
    """Sort stably, unless that takes more moves than allowed."""
    for i in range(1, values.size):
        value = values[i]
        if value < values[i - 1]:
            row = order[i]
            j = i
            while j > 0 and value < values[j - 1]:
                values[j] = values[j - 1]
                order[j] = order[j - 1]
                j -= 1
            values[j] = value
            order[j] = row
            moves_left -= i - j
            if moves_left < 0:
                return False
    return True


@entry_point
def singleton_sort(values: Floats, order: Rows, space: SortSpace) -> None:
    """Sort `values` in place, and `order` along with it, exactly as Singleton's quicksort does."""
    pending = space.pending
    depth = 0
    first, last = 0, values.size - 1
    while True:
        if last - first >= _SHORT_RANGE or (first == 0 and last > 0):
            left_end, right_start = _partition(values, order, first, last, space.keys)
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
            first, last = pending[depth, 0], pending[depth, 1]
        else:
            break
    # No element leaves its short range, so one pass sorts them all.
    _insertion_sort(values, order, _SHORT_RANGE * values.size)


@inlined
def _swap(values: Floats, order: Rows, one: int, other: int) -> None:
    i, j = np.uint64(one), np.uint64(other)
    values[i], values[j] = values[j], values[i]
    order[i], order[j] = order[j], order[i]


@inlined
def _partition(values: Floats, order: Rows, first: int, last: int, stops: Rows) -> tuple[int, int]:
    """Split a range about its median of three; return where the two sides end and start."""
    middle = (first + last) // 2
    if values[first] > values[middle]:
        _swap(values, order, first, middle)
    if values[last] < values[middle]:
        _swap(values, order, last, middle)
        if values[first] > values[middle]:
            _swap(values, order, first, middle)
    pivot = values[middle]

    # The two scans would stop at unpredictable places. Listing those places first needs no
    # branch, and pairing them off makes the same swaps.
    upward, downward = stops[0], stops[1]
    inner = values[first + 1 : last]
    ups = downs = np.uint64(0)
    for i in range(inner.size):
        value = inner[i]
        upward[ups] = downward[downs] = first + 1 + i
        ups += np.uint64(not value < pivot)
        downs += np.uint64(not value > pivot)
    left, right = first, last
    for pair in range(np.int64(min(ups, downs))):
        up, down = np.int64(upward[pair]), np.int64(downward[np.int64(downs) - 1 - pair])
        if up >= down:
            break
        left, right = up, down
        _swap(values, order, left, right)

    while True:  # The scans meet.
        right -= 1
        while values[right] > pivot:
            right -= 1
        left += 1
        while values[left] < pivot:
            left += 1
        if left > right:
            return right, left
        _swap(values, order, left, right)


@entry_point
def break_ties(x: Floats, y: Floats, order: Rows, scratch: Floats, space: SortSpace) -> None:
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
