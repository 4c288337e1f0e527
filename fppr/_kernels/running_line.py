"""Weighted least-squares lines in a window that slides along sorted x.

Each mean is a recurrence that waits on a division, so the time goes into latency, not work.
The lanes therefore carry up to three lines at once: three spans, or three responses.
The expressions keep R's order of operations throughout.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from .jit import Floats, inlined, kernel
from .lanes import (
    HAS_FMA,
    Lanes,
    fused_multiply_add,
    lane,
    load_column,
    pack,
    splat,
    store_column,
    where,
)


class Points(NamedTuple):
    """Where the lines are fitted."""

    x: Floats  # Sorted.
    weights: Floats
    flat: float  # A window whose x varies less than this gets no slope.
    counted: bool  # Whether the weights are all 1 and x passes `can_count`.


class _Window(NamedTuple):
    weight: Lanes
    mean_x: Lanes
    mean_y: Lanes
    sxx: Lanes
    sxy: Lanes


class _Count(NamedTuple):
    """A whole number, with its reciprocal to twice the working precision."""

    value: Lanes
    reciprocal: Lanes
    correction: Lanes


@inlined
def _count(value: Lanes) -> _Count:
    reciprocal = 1.0 / value
    shortfall = fused_multiply_add(0.0 - value, reciprocal, 1.0)  # Exact.
    return _Count(value, reciprocal, shortfall * reciprocal)


@inlined
def _divide(numerator: Lanes, count: _Count) -> Lanes:
    """Return ``numerator / count``, correctly rounded, in half the time of a division.

    Before its one rounding, the sum is within 2**-103 of the quotient q, relatively. A
    midpoint between two doubles has 54 significant bits and so has its multiple by the count,
    whereas the numerator has 53. Hence q misses every midpoint by at least 2**-54 / count,
    relatively, and for counts below 2**48 both round the same way.
    """
    return fused_multiply_add(numerator, count.reciprocal, numerator * count.correction)


@kernel
def can_count(values: Floats) -> bool:
    """Tell whether `_divide` is fast, and safe from underflow and overflow, on these values.

    Cancellation can make a numerator some 2**-150 of the least value, far above underflow.
    """
    extreme = 0
    for i in range(values.size):
        size = abs(values[i])
        extreme += not ((size < 1e150) & ((size > 1e-150) | (size == 0.0)))
    return HAS_FMA and extreme == 0


@inlined
def _add(window: _Window, x: Lanes, y: Lanes, v: Lanes) -> _Window:
    before = window.weight
    after = before + v
    mean_x = where(after > 0.0, (before * window.mean_x + v * x) / after, window.mean_x)
    mean_y = where(after > 0.0, (before * window.mean_y + v * y) / after, window.mean_y)
    k = where(before > 0.0, after * v * (x - mean_x) / before, 0.0)
    return _Window(
        after, mean_x, mean_y, window.sxx + k * (x - mean_x), window.sxy + k * (y - mean_y)
    )


@inlined
def _remove(window: _Window, x: Lanes, y: Lanes, v: Lanes) -> _Window:
    before, mean_x, mean_y, sxx, sxy = window
    after = before - v
    k = where(after > 0.0, before * v * (x - mean_x) / after, 0.0)
    return _Window(
        after,
        where(after > 0.0, (before * mean_x - v * x) / after, mean_x),
        where(after > 0.0, (before * mean_y - v * y) / after, mean_y),
        sxx - k * (x - mean_x),
        sxy - k * (y - mean_y),
    )


@inlined
def _add_counted(window: _Window, x: Lanes, y: Lanes, before: _Count, after: _Count) -> _Window:
    """`_add` for unit weights."""
    mean_x = _divide(before.value * window.mean_x + x, after)
    mean_y = _divide(before.value * window.mean_y + y, after)
    k = _divide(after.value * (x - mean_x), before)
    return _Window(
        after.value, mean_x, mean_y, window.sxx + k * (x - mean_x), window.sxy + k * (y - mean_y)
    )


@inlined
def _remove_counted(window: _Window, x: Lanes, y: Lanes, before: _Count, after: _Count) -> _Window:
    """`_remove` for unit weights."""
    _, mean_x, mean_y, sxx, sxy = window
    k = _divide(before.value * (x - mean_x), after)
    return _Window(
        after.value,
        _divide(before.value * mean_x - x, after),
        _divide(before.value * mean_y - y, after),
        sxx - k * (x - mean_x),
        sxy - k * (y - mean_y),
    )


@inlined
def _choose(mask: Lanes, chosen: _Window, otherwise: _Window) -> _Window:
    return _Window(
        where(mask, chosen.weight, otherwise.weight),
        where(mask, chosen.mean_x, otherwise.mean_x),
        where(mask, chosen.mean_y, otherwise.mean_y),
        where(mask, chosen.sxx, otherwise.sxx),
        where(mask, chosen.sxy, otherwise.sxy),
    )


@inlined
def _line_at(window: _Window, x: float, flat: float) -> Lanes:
    slope = where(window.sxx > flat, window.sxy / window.sxx, 0.0)
    return slope * (x - window.mean_x) + window.mean_y


@inlined
def _first_windows(points: Points, y: Floats, widths: Lanes, counted: bool) -> _Window:
    """Fill each lane's window with the leading points. The last lane is the widest."""
    x, weights = points.x, points.weights
    zero = splat(0.0)
    window = filled = _Window(zero, zero, zero, zero, zero)
    before = _count(splat(1.0))
    for i in range(min(int(lane(widths, 3)), x.size)):
        if counted and i > 0:
            after = _count(splat(i + 1))
            window = _add_counted(window, splat(x[i]), load_column(y, i), before, after)
            before = after
        else:
            window = _add(window, splat(x[i]), load_column(y, i), splat(weights[i]))
        filled = _choose(widths > i, window, filled)
    return filled


@kernel
def running_lines(points: Points, y: Floats, width: int, fits: Floats) -> None:
    """Fit each of the one to three rows of `y`, in windows of `width` points."""
    x, weights, flat, counted = points
    n = x.size
    for row in range(len(y)):
        counted = counted and can_count(y[row])
    window = _first_windows(points, y, splat(width), counted)
    full, short = _count(splat(width)), _count(splat(width - 1))
    for j in range(n):
        old = j - width // 2 - 1
        new = old + width
        if old >= 0 and new >= 0 and new < n:
            x_old, y_old = splat(x[old]), load_column(y, old)
            x_new, y_new = splat(x[new]), load_column(y, new)
            if counted:
                window = _remove_counted(window, x_old, y_old, full, short)
                window = _add_counted(window, x_new, y_new, short, full)
            else:
                window = _remove(window, x_old, y_old, splat(weights[old]))
                window = _add(window, x_new, y_new, splat(weights[new]))
        store_column(fits, j, _line_at(window, x[j], flat))


@inlined
def _at(values: Floats, rows: tuple[int, int, int]) -> Lanes:
    return pack(values[rows[0]], values[rows[1]], values[rows[2]], values[rows[2]])


@kernel
def cross_validated_lines(
    points: Points,
    y: Floats,
    widths: tuple[int, int, int],
    start: int,
    fits: Floats,
    residuals: Floats,
) -> None:
    """Fit the one row of `y` at three rising widths, with absolute leave-one-out residuals.

    Output begins at point `start`, before which no window may have moved.
    """
    x, weights, flat, counted = points
    n = x.size
    response = y[0]
    small, middle, large = widths
    width = pack(small, middle, large, large)
    reach = pack(small // 2 + 1, middle // 2 + 1, large // 2 + 1, large // 2 + 1)
    counted = counted and can_count(response)
    window = _first_windows(points, y, width, counted)
    full, short = _count(width), _count(width - 1.0)
    residual = splat(0.0)
    for j in range(start, n):
        # Every lane slides, on rows that are kept in range; those at an end discard the result.
        old = j - small // 2 - 1, j - middle // 2 - 1, j - large // 2 - 1
        new = min(old[0] + small, n - 1), min(old[1] + middle, n - 1), min(old[2] + large, n - 1)
        old = max(old[0], 0), max(old[1], 0), max(old[2], 0)
        x_old, y_old, x_new, y_new = _at(x, old), _at(response, old), _at(x, new), _at(response, new)
        if counted:
            slid = _remove_counted(window, x_old, y_old, full, short)
            slid = _add_counted(slid, x_new, y_new, short, full)
        else:
            slid = _remove(window, x_old, y_old, _at(weights, old))
            slid = _add(slid, x_new, y_new, _at(weights, new))
        leaving = j - reach
        window = _choose(where(leaving < 0.0, n, leaving + width) < n, slid, window)

        fit = _line_at(window, x[j], flat)
        offset = x[j] - window.mean_x
        leverage = where(window.weight > 0.0, 1.0 / window.weight, 0.0)
        leverage += where(window.sxx > flat, offset * offset / window.sxx, 0.0)
        share = 1.0 - weights[j] * leverage
        residual = where(share > 0.0, abs(response[j] - fit) / share, residual)
        store_column(fits, j, fit)
        store_column(residuals, j, residual)


@kernel
def average_ties(x: Floats, weights: Floats, fits: Floats) -> None:
    """Give each run of equal x its weighted mean, in the one to three rows of `fits`.

    Runs end unpredictably, so this selects where it could branch: a forward pass leaves
    each run's mean at its last point, and a backward pass spreads it.
    """
    n = x.size
    total = weight = splat(0.0)
    for j in range(n):
        tied = splat(x[j]) == (x[j - 1] if j > 0 else math.nan)
        fit = load_column(fits, j)
        total = where(tied, total, 0.0) + weights[j] * fit
        weight = where(tied, weight, 0.0) + weights[j]
        store_column(fits, j, where(tied, where(weight > 0.0, total / weight, 0.0), fit))
    mean = load_column(fits, n - 1)
    for j in range(n - 2, -1, -1):
        mean = where(splat(x[j]) == x[j + 1], mean, load_column(fits, j))
        store_column(fits, j, mean)
