"""Weighted least-squares lines in a window that slides along sorted x.

`cross_validated_lines` runs three spans in the lanes, and records what depends only on x and
the weights. Later passes read that geometry back to smooth other responses. A *series* is
a vector, or an (n, 4) array with a column for each lane.

Each step fits its point and then slides on. In that order the two do not wait for each other.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._jit.lanes import WIDTH, Lanes, pack, splat, where
from .._jit.loads import load_pairs, load_point, store_half, store_point
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.products import minus_product, plus_product
from .._jit.shortcuts import fuses
from .memory import aligned
from .window import (
    Change,
    Total,
    Window,
    add,
    choose,
    count,
    counted_slide,
    remove,
    weighted_change,
)

_Triple = tuple[int, int, int]
_Stretch = tuple[int, int, _Triple, _Triple]  # The first point, the end, and the lanes' offsets.

# A point's geometry: its window's Sxx, its distance from the window's mean, and the gains of the
# points that then leave and enter. Each is kept for the first two lanes.
SXX, OFFSET, GAIN_OUT, GAIN_IN, GEOMETRY_SIZE = range(0, 10, 2)


class Points(NamedTuple):
    """Where the lines are fitted."""

    x: Floats  # Sorted.
    weights: Floats
    flat: float  # A window whose Sxx is no more than this gets no slope.
    counted: bool  # Whether to take all weights as 1, and divide as `window.divide` does.


class Lines(NamedTuple):
    """What `cross_validated_lines` finds at n points."""

    fits: Floats
    residuals: Floats  # After a spare row: absolute, and each as if its point had been left out.
    geometry: Floats
    pairs: Floats  # Work space: x beside y, so that one load brings both.

    @classmethod
    def allocate(cls, n: int, residuals: Floats) -> Lines:
        geometry = aligned(n, GEOMETRY_SIZE).ravel()
        return cls(aligned(n, WIDTH), residuals, geometry, np.empty((n, 2)))


@kernel
def cross_validated_lines(
    points: Points, y: Floats, widths: _Triple, lead: int, out: Lines
) -> None:
    """Fit y in windows of three rising widths. The first `lead` points only fill them."""
    x = points.x
    pairs = out.pairs.flat
    for j in range(y.size):
        pairs[2 * j] = x[j]
        pairs[2 * j + 1] = y[j]
    zero = splat(0.0)
    small, middle, large = widths
    window = filled = Window(zero, zero, zero, zero, zero)
    for first, last in ((0, small), (small, middle), (middle, large)):
        filled = fill_window(points, y, filled, first, last)
        window = choose(pack(small, middle, large, middle) >= last, filled, window)

    n = y.size
    first = 0
    residual = zero
    while first < n:  # In a stretch of points, the same lanes slide throughout.
        a = _offsets(small, n, first)
        b = _offsets(middle, n, first)
        c = _offsets(large, n, first)
        last = min(min(a[2], b[2]), min(c[2], lead if first < lead else n))
        stretch = first, last, (a[0], b[0], c[0]), (a[1], b[1], c[1])
        if points.counted:
            window, residual = _slide_counted(points, window, residual, stretch, out)
        else:
            window, residual = _slide_weighted(points, window, residual, stretch, out)
        first = last
        residual = zero if last == lead else residual


@kernel
def fill_window(points: Points, y: Floats, window: Window, first: int, last: int) -> Window:
    """Add the points from `first` to `last` to a window that holds those before them."""
    x = points.x
    weights = points.weights
    last = min(last, x.size)
    if not points.counted:
        for i in range(first, last):
            change = weighted_change(window.weight, load_point(weights, i))
            window, _ = add(window, load_point(x, i), load_point(y, i), change)
        return window
    some = count(splat(max(first, 1)))  # The first point's gain is 0, whatever it is divided by.
    before = Total(window.weight, some.divisor)
    for i in range(first, last):
        change = Change(splat(1.0), before, count(before.value + 1.0), True)
        window, _ = add(window, load_point(x, i), load_point(y, i), change)
        before = change.after
    return window


@inlined
def _offsets(width: int, n: int, j: int) -> _Triple:
    """Return the offsets from j of the points that leave and enter, and until where they hold.

    Near either end the window stands still, and both offsets are 0.
    """
    reach = width // 2
    stop = n - width + reach
    if reach <= j < stop:
        return -reach, width - reach, stop
    return 0, 0, reach if j < reach < stop else n


@kernel
def _slide_counted(
    points: Points, window: Window, residual: Lanes, stretch: _Stretch, out: Lines
) -> tuple[Window, Lanes]:
    return _slide(points, window, residual, stretch, out, True)


@kernel
def _slide_weighted(
    points: Points, window: Window, residual: Lanes, stretch: _Stretch, out: Lines
) -> tuple[Window, Lanes]:
    return _slide(points, window, residual, stretch, out, False)


@inlined
def _slide(
    points: Points,
    window: Window,
    residual: Lanes,
    stretch: _Stretch,
    out: Lines,
    counted: bool,
) -> tuple[Window, Lanes]:
    """Fit a stretch of points."""
    weights = points.weights
    flat = points.flat
    fits = out.fits
    residuals = out.residuals
    geometry = out.geometry
    pairs = out.pairs
    first, last, old, new = stretch
    slides = pack(old[0], old[1], old[2], old[1]) < 0.0
    total, mean_x, mean_y, sxx, sxy = window
    leaves, enters = counted_slide(total, where(slides, 1.0, 0.0))
    error = slack = splat(0.0)
    for j in range(first, last):
        residual = _residual(error, slack, residual)  # A step late, or it would hold up the loop.
        store_point(residuals, j, residual)
        offset = pairs.flat[2 * j] - mean_x
        fit = plus_product(mean_y, where(sxx > flat, sxy / sxx, 0.0), offset)
        leverage = where(total > 0.0, 1.0 / total, 0.0)
        leverage += where(sxx > flat, offset * offset / sxx, 0.0)
        error = pairs.flat[2 * j + 1] - fit
        slack = 1.0 - leverage if counted else minus_product(1.0, load_point(weights, j), leverage)
        store_point(fits, j, fit)
        store_half(geometry, GEOMETRY_SIZE * j + SXX, sxx)
        store_half(geometry, GEOMETRY_SIZE * j + OFFSET, offset)

        window = Window(total, mean_x, mean_y, sxx, sxy)
        if not counted:
            leaves = weighted_change(total, -1.0 * _at(weights, j, old))
            enters = weighted_change(leaves.after.value, _at(weights, j, new))
            total = where(slides, enters.after.value, total)
        x_old, y_old = load_pairs(pairs, j + old[0], j + old[1], j + old[2])
        slid, gain = remove(window, x_old, y_old, leaves)
        store_half(geometry, GEOMETRY_SIZE * j + GAIN_OUT, gain)
        x_new, y_new = load_pairs(pairs, j + new[0], j + new[1], j + new[2])
        slid, gain = add(slid, x_new, y_new, enters)
        store_half(geometry, GEOMETRY_SIZE * j + GAIN_IN, gain)
        # A counted lane that stands still keeps its values, unless they go out of range.
        _, mean_x, mean_y, sxx, sxy = slid if counted and fuses() else choose(slides, slid, window)
    residual = _residual(error, slack, residual)
    store_point(residuals, last, residual)
    return Window(total, mean_x, mean_y, sxx, sxy), residual


@inlined
def _residual(error: Lanes, slack: Lanes, previous: Lanes) -> Lanes:
    """Where a residual is undefined, the one before it stands."""
    return where(slack > 0.0, abs(error) / slack, previous)


@inlined
def _at(values: Floats, j: int, offsets: _Triple) -> Lanes:
    small, middle, large = offsets
    twice = values[np.uint64(j + middle)]
    return pack(values[np.uint64(j + small)], twice, values[np.uint64(j + large)], twice)
