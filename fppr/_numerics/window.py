"""The means and co-moments of a window of points, updated as points enter and leave.

Each mean is a recurrence that waits on a division, so the time goes into latency, not work,
and the lanes carry several windows at no extra cost. The expressions keep R's order.
"""

from __future__ import annotations

from typing import NamedTuple

from .._jit.lanes import Lanes, where
from .._jit.marks import inlined
from .._jit.products import minus_product, plus_product
from .._jit.shortcuts import fuses, multiply_add


class Window(NamedTuple):
    weight: Lanes
    mean_x: Lanes
    mean_y: Lanes
    sxx: Lanes
    sxy: Lanes


class Divisor(NamedTuple):
    """A count, and its reciprocal to twice the precision."""

    count: Lanes
    reciprocal: Lanes
    correction: Lanes


class Total(NamedTuple):
    """A window's weight."""

    value: Lanes
    divisor: Divisor  # Read only if the weight is a count.


class Change(NamedTuple):
    """One point entering a window or, with a negative weight, leaving it."""

    weight: Lanes
    before: Total
    after: Total
    counted: bool  # Whether all weights are 1, so that totals are counts for `divide`.


@inlined
def count(value: Lanes) -> Total:
    reciprocal = 1.0 / value
    shortfall = multiply_add(0.0 - value, reciprocal, 1.0)  # Exact, if fused.
    return Total(value, Divisor(value, reciprocal, shortfall * reciprocal))


@inlined
def divide(numerator: Lanes, total: Total) -> Lanes:
    """Divide by a count, correctly rounded; where the processor fuses, in half the usual time.

    Before its one rounding, the sum is within 2**-103 of the quotient q, relatively. A
    midpoint between two doubles has 54 significant bits, so its multiple by the count has at
    least that many, whereas the numerator has 53. Hence q misses every midpoint by at least
    2**-54 / count, relatively, and for counts below 2**48 the sum rounds as q does. All this holds
    unless a result underflows or overflows, which the caller must rule out.
    """
    divisor = total.divisor
    if not fuses():
        return numerator / divisor.count
    return multiply_add(numerator, divisor.reciprocal, numerator * divisor.correction)


@inlined
def weighted_change(total: Lanes, weight: Lanes) -> Change:
    unused = Divisor(total, total, total)
    return Change(weight, Total(total, unused), Total(total + weight, unused), False)


@inlined
def counted_slide(width: Lanes, moves: Lanes) -> tuple[Change, Change]:
    """Return the two changes by which a full window of unit weights moves on.

    In a lane where `moves` is 0, not 1, they multiply by one and add zero.
    """
    full = count(where(moves > 0.0, width, 1.0))
    short = count(where(moves > 0.0, width - 1.0, 1.0))
    return Change(-1.0 * moves, full, short, True), Change(moves, short, full, True)


@inlined
def moved_mean(mean: Lanes, value: Lanes, change: Change) -> Lanes:
    total = plus_product(change.weight * value, change.before.value, mean)
    if change.counted:
        return divide(total, change.after)
    return where(change.after.value > 0.0, total / change.after.value, mean)


@inlined
def _gain(deviation: Lanes, change: Change, including: Total, excluding: Total) -> Lanes:
    """Return what multiplies a point's deviations from the means in the co-moments."""
    product = including.value * abs(change.weight) * deviation
    if change.counted:
        return divide(product, excluding)
    return where(excluding.value > 0.0, product / excluding.value, 0.0)


@inlined
def add(window: Window, x: Lanes, y: Lanes, change: Change) -> tuple[Window, Lanes]:
    """Return the window with a point added, and that point's gain."""
    mean_x = moved_mean(window.mean_x, x, change)
    mean_y = moved_mean(window.mean_y, y, change)
    gain = _gain(x - mean_x, change, change.after, change.before)
    sxx = plus_product(window.sxx, gain, x - mean_x)
    sxy = plus_product(window.sxy, gain, y - mean_y)
    return Window(change.after.value, mean_x, mean_y, sxx, sxy), gain


@inlined
def remove(window: Window, x: Lanes, y: Lanes, change: Change) -> tuple[Window, Lanes]:
    """Return the window with a point removed, and that point's gain."""
    _, mean_x, mean_y, sxx, sxy = window
    gain = _gain(x - mean_x, change, change.before, change.after)
    sxx = minus_product(sxx, gain, x - mean_x)
    sxy = minus_product(sxy, gain, y - mean_y)
    mean_x = moved_mean(mean_x, x, change)
    mean_y = moved_mean(mean_y, y, change)
    return Window(change.after.value, mean_x, mean_y, sxx, sxy), gain


@inlined
def choose(mask: Lanes, chosen: Window, otherwise: Window) -> Window:
    return Window(
        where(mask, chosen.weight, otherwise.weight),
        where(mask, chosen.mean_x, otherwise.mean_x),
        where(mask, chosen.mean_y, otherwise.mean_y),
        where(mask, chosen.sxx, otherwise.sxx),
        where(mask, chosen.sxy, otherwise.sxy),
    )
