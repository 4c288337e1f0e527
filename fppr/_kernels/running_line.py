"""Weighted least-squares lines in a window that slides along sorted x.

`cross_validated_lines` runs three spans in the lanes, and records what depends only on x and
the weights. Later passes read that geometry back to smooth other responses. A *series* is
a vector, or an (n, 4) array with a column for each lane.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .jit import Floats, inlined, kernel
from .lanes import WIDTH, Lanes, lane, load_point, pack, splat, store_point, where
from .window import (
    Change,
    Window,
    add,
    can_count,
    choose,
    count,
    counted_slide,
    moved_mean,
    remove,
    weighted_change,
)

_Triple = tuple[int, int, int]

_BLOCK = 64  # Points whose windows are found before any is evaluated.
_RECORD = 7  # Vectors kept for each of those: the window's five, and two gains.


class Points(NamedTuple):
    """Where the lines are fitted."""

    x: Floats  # Sorted.
    weights: Floats
    flat: float  # A window whose Sxx is no more than this gets no slope.
    counted: bool  # Whether all weights are 1 and x passes `can_count`.


class Lines(NamedTuple):
    """What `cross_validated_lines` finds, in series of n rows.

    A row of geometry holds the gains of the points that left and entered to make that point's
    window, the window's Sxx, and the point's distance from the window's mean.
    """

    fits: Floats
    residuals: Floats  # Absolute, and each as if its point had been left out.
    small_geometry: Floats
    middle_geometry: Floats
    block: Floats  # Work space.

    @classmethod
    def allocate(cls, n: int) -> Lines:
        return cls(*[np.empty((rows, WIDTH)) for rows in (n, n, n, n, _BLOCK * _RECORD)])


@kernel
def cross_validated_lines(
    points: Points, y: Floats, widths: _Triple, start: int, out: Lines
) -> None:
    """Fit y in windows of three rising widths, from point `start`, before which none may move."""
    n = y.size
    counted = points.counted and can_count(y)
    small, middle, large = widths
    width = pack(small, middle, large, large)
    zero = residual = splat(0.0)
    window = filled = Window(zero, zero, zero, zero, zero)
    for first, last in ((0, small), (small, middle), (middle, large)):
        filled = _fill(points, y, filled, min(first, n), last, counted)
        window = choose(width >= last, filled, window)

    # Sliding and evaluating in one loop would need more registers than there are.
    while start < n:
        a, b, c = _stretch(small, n, start), _stretch(middle, n, start), _stretch(large, n, start)
        stop = min(min(a[2], b[2]), min(c[2], start + _BLOCK))
        stretch = start, stop, (a[0], b[0], c[0]), (a[1], b[1], c[1])
        if counted:  # The constant argument gives each case a loop of its own.
            window = _slide_three(points, y, window, width, stretch, out.block, True)
        else:
            window = _slide_three(points, y, window, width, stretch, out.block, False)
        residual = _evaluate_three(points, y, start, stop, residual, out)
        start = stop


@kernel
def _fill(
    points: Points, y: Floats, window: Window, first: int, last: int, counted: bool
) -> Window:
    """Add the points from `first` to `last` to a window that holds those before them."""
    x, weights = points.x, points.weights
    last = min(last, x.size)
    counted_from = max(first, 1) if counted else last  # Zero has no reciprocal.
    for i in range(first, counted_from):
        change = weighted_change(window.weight, load_point(weights, i))
        window, _ = add(window, load_point(x, i), load_point(y, i), change)
    before = count(window.weight)
    for i in range(counted_from, last):
        change = Change(splat(1.0), before, count(before.value + 1.0), True)
        window, _ = add(window, load_point(x, i), load_point(y, i), change)
        before = change.after
    return window


@inlined
def _stretch(width: int, n: int, j: int) -> _Triple:
    """Return the offsets from j of the points that leave and enter, and until where they hold.

    Near either end the window stands still, and both offsets are 0.
    """
    reach = width // 2 + 1
    stop = n - width + reach
    if reach <= j < stop:
        return -reach, width - reach, stop
    return 0, 0, reach if j < reach < stop else n


@inlined
def _at(values: Floats, j: int, offsets: _Triple) -> Lanes:
    small, middle, large = offsets
    last = values[np.uint64(j + large)]
    return pack(values[np.uint64(j + small)], values[np.uint64(j + middle)], last, last)


@inlined
def _slide_three(
    points: Points,
    y: Floats,
    window: Window,
    width: Lanes,
    stretch: tuple[int, int, _Triple, _Triple],
    block: Floats,
    counted: bool,
) -> Window:
    x, weights = points.x, points.weights
    first, last, old, new = stretch
    slides = pack(old[0], old[1], old[2], old[2]) < 0.0
    leaves, enters = counted_slide(width)
    for j in range(first, last):
        if not counted:
            leaves = weighted_change(window.weight, -1.0 * _at(weights, j, old))
            enters = weighted_change(leaves.after.value, _at(weights, j, new))
        slid, gain_out = remove(window, _at(x, j, old), _at(y, j, old), leaves)
        slid, gain_in = add(slid, _at(x, j, new), _at(y, j, new), enters)
        window = choose(slides, slid, window)
        row = (j - first) * _RECORD
        store_point(block, row, window.weight)
        store_point(block, row + 1, window.mean_x)
        store_point(block, row + 2, window.mean_y)
        store_point(block, row + 3, window.sxx)
        store_point(block, row + 4, window.sxy)
        store_point(block, row + 5, gain_out)
        store_point(block, row + 6, gain_in)
    return window


@kernel
def _evaluate_three(
    points: Points, y: Floats, first: int, last: int, residual: Lanes, out: Lines
) -> Lanes:
    """Evaluate a block of windows. Where a residual is undefined, the one before it stands."""
    x, weights, flat, counted = points.x, points.weights, points.flat, points.counted
    block, fits, residuals = out.block, out.fits, out.residuals
    small, middle = out.small_geometry, out.middle_geometry
    own_share = 1.0 / load_point(block, 0)
    for j in range(first, last):
        row = (j - first) * _RECORD
        if not counted:
            total = load_point(block, row)
            own_share = where(total > 0.0, 1.0 / total, 0.0)
        offset = load_point(x, j) - load_point(block, row + 1)
        sxx = load_point(block, row + 3)
        fit = _line(load_point(block, row + 2), sxx, load_point(block, row + 4), offset, flat)
        leverage = own_share + where(sxx > flat, offset * offset / sxx, 0.0)
        slack = 1.0 - load_point(weights, j) * leverage
        residual = where(slack > 0.0, abs(load_point(y, j) - fit) / slack, residual)

        store_point(fits, j, fit)
        store_point(residuals, j, residual)
        geometry = load_point(block, row + 5), load_point(block, row + 6), sxx, offset
        store_point(small, j, _across(geometry, 0))
        store_point(middle, j, _across(geometry, 1))
    return residual


@inlined
def _across(vectors: tuple[Lanes, Lanes, Lanes, Lanes], k: int) -> Lanes:
    a, b, c, d = vectors
    return pack(lane(a, k), lane(b, k), lane(c, k), lane(d, k))


@inlined
def _line(mean_y: Lanes, sxx: Lanes, sxy: Lanes, offset: Lanes, flat: float) -> Lanes:
    return where(sxx > flat, sxy / sxx, 0.0) * offset + mean_y


class Pass(NamedTuple):
    """A series to be fitted in windows whose geometry is known."""

    y: Floats
    fits: Floats
    geometry: Floats
    width: int


class Progress(NamedTuple):
    """What a pass carries from one point to the next."""

    weight: Lanes
    mean: Lanes
    sxy: Lanes


@inlined
def start_pass(points: Points, line: Pass, counted: bool) -> Progress:
    """Fill the first window. Only that much of ``line.y`` need be known."""
    zero = splat(0.0)
    window = _fill(points, line.y, Window(zero, zero, zero, zero, zero), 0, line.width, counted)
    return Progress(window.weight, window.mean_y, window.sxy)


@kernel
def advance_passes(
    points: Points,
    passes: tuple[Pass, Pass, Pass],
    progress: tuple[Progress, Progress, Progress],
    firsts: _Triple,
    steps: int,
    counted: bool,
) -> tuple[Progress, Progress, Progress]:
    """Take three passes on together, each from its own point, so that their waits overlap.

    A pass does nothing at points that do not exist.
    """
    a, b, c = _local(passes[0]), _local(passes[1]), _local(passes[2])
    weights, flat = points.weights, points.flat
    at_a, at_b, at_c = progress
    slide_a, slide_b = counted_slide(splat(a.width)), counted_slide(splat(b.width))
    slide_c = counted_slide(splat(c.width))
    for step in range(steps):
        at_a = _advance(weights, flat, a, at_a, firsts[0] + step, slide_a, counted)
        at_b = _advance(weights, flat, b, at_b, firsts[1] + step, slide_b, counted)
        at_c = _advance(weights, flat, c, at_c, firsts[2] + step, slide_c, counted)
    return at_a, at_b, at_c


@inlined
def _local(line: Pass) -> Pass:
    """Copy a pass that came by reference, so that the loop need not read it from memory."""
    return Pass(line.y, line.fits, line.geometry, line.width)


@inlined
def _advance(
    weights: Floats,
    flat: float,
    line: Pass,
    at: Progress,
    j: int,
    slide: tuple[Change, Change],
    counted: bool,
) -> Progress:
    """Do for y alone what `remove` and `add` do, and fit point j."""
    if not 0 <= j < weights.size:
        return at
    total, mean, sxy = at
    known = load_point(line.geometry, j)
    old = j - (line.width // 2 + 1)
    new = old + line.width
    if old >= 0 and new < weights.size:
        y_old, y_new = load_point(line.y, old), load_point(line.y, new)
        sxy = sxy - lane(known, 0) * (y_old - mean)
        if counted:
            mean = moved_mean(moved_mean(mean, y_old, slide[0]), y_new, slide[1])
        else:
            leaves = weighted_change(total, -1.0 * load_point(weights, old))
            enters = weighted_change(leaves.after.value, load_point(weights, new))
            mean = moved_mean(moved_mean(mean, y_old, leaves), y_new, enters)
            total = enters.after.value
        sxy = sxy + lane(known, 1) * (y_new - mean)
    store_point(line.fits, j, _line(mean, splat(lane(known, 2)), sxy, splat(lane(known, 3)), flat))
    return Progress(total, mean, sxy)
