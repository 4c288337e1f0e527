"""Running lines for further series, in windows whose geometry `running_line` has recorded.

A pass fills its first window, fits the first points from it, slides it to the far end, and fits
the last points from there. It can pause wherever its input is not yet known. Its progress is
the number of points that it has fitted.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._jit.lanes import Lanes, splat
from .._jit.loads import load_point, store_point
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.products import minus_product, plus_product
from .running_line import GAIN_IN, GAIN_OUT, GEOMETRY_SIZE, OFFSET, SXX, Points, fill_window
from .window import Change, Window, counted_slide, moved_mean, weighted_change


class Pass(NamedTuple):
    """A series to be fitted."""

    y: Floats
    fits: Floats
    geometry: Floats  # From the entry for the lane that had this width.
    width: int
    paused: Floats  # (3, 4): the window's weight, mean and Sxy while the pass waits.


_Passes = tuple[Pass, Pass, Pass]
_Counts = tuple[int, int, int]
_State = tuple[Lanes, Lanes, Lanes]


@inlined
def fit_ends(points: Points, series: Pass, done: int, known: int) -> int:
    """Fit the points at which the window stands still, if the pass has come to any.

    `known` points of ``series.y`` may be read. Returns the pass's progress.
    """
    n = points.x.size
    width = series.width
    at_end = known >= min(width, n) if done == 0 else done == n - width // 2 - 1
    return _fit_end(points, series, done) if at_end else done


@kernel
def _fit_end(points: Points, series: Pass, first: int) -> int:
    n = points.x.size
    width = series.width
    if first == 0:
        zero = splat(0.0)
        empty = Window(zero, zero, zero, zero, zero)
        window = fill_window(points, series.y, empty, 0, width)
        _pause(series.paused, (window.weight, window.mean_y, window.sxy))
    last = width // 2 if first == 0 and width < n else n
    geometry = series.geometry
    fits = series.fits
    flat = points.flat
    mean = load_point(series.paused, 1)
    sxy = load_point(series.paused, 2)
    for j in range(first, last):
        store_point(fits, j, _line(geometry, j, mean, sxy, flat))
    return last


@kernel
def slide_counted(points: Points, passes: _Passes, done: _Counts, steps: _Counts) -> None:
    _slide_together(points, passes, done, steps, True)


@kernel
def slide_weighted(points: Points, passes: _Passes, done: _Counts, steps: _Counts) -> None:
    _slide_together(points, passes, done, steps, False)


@inlined
def possible_steps(series: Pass, done: int, known: int) -> int:
    """Return how far a pass can slide, when `known` points of ``series.y`` may be read."""
    return max(known - series.width // 2 - 1 - done, 0) if done > 0 else 0


@inlined
def _slide_together(
    points: Points, passes: _Passes, done: _Counts, steps: _Counts, counted: bool
) -> None:
    """Slide three passes in one loop, so that their waits overlap."""
    weights = points.weights
    flat = points.flat
    a, at_a, slide_a = _resume(passes[0])
    b, at_b, slide_b = _resume(passes[1])
    c, at_c, slide_c = _resume(passes[2])
    for step in range(max(max(steps[0], steps[1]), steps[2])):
        if step < steps[0]:
            at_a = _slide(weights, flat, a, at_a, done[0] + step, slide_a, counted)
        if step < steps[1]:
            at_b = _slide(weights, flat, b, at_b, done[1] + step, slide_b, counted)
        if step < steps[2]:
            at_c = _slide(weights, flat, c, at_c, done[2] + step, slide_c, counted)
    _pause(a.paused, at_a)
    _pause(b.paused, at_b)
    _pause(c.paused, at_c)


@inlined
def _resume(series: Pass) -> tuple[Pass, _State, tuple[Change, Change]]:
    """Copy a pass that came by reference, so that the loop need not read it from memory."""
    paused = series.paused
    state = load_point(paused, 0), load_point(paused, 1), load_point(paused, 2)
    local = Pass(series.y, series.fits, series.geometry, series.width, paused)
    return local, state, counted_slide(state[0], splat(1.0))


@inlined
def _pause(paused: Floats, state: _State) -> None:
    store_point(paused, 0, state[0])
    store_point(paused, 1, state[1])
    store_point(paused, 2, state[2])


@inlined
def _slide(
    weights: Floats,
    flat: float,
    series: Pass,
    state: _State,
    j: int,
    slide: tuple[Change, Change],
    counted: bool,
) -> _State:
    """Fit point j, and then do for y alone what `remove` and `add` do."""
    y, fits, geometry, width, _ = series
    total, mean, sxy = state
    store_point(fits, j, _line(geometry, j, mean, sxy, flat))
    old, new = j - width // 2, j + width // 2 + 1
    leaves, enters = slide
    if not counted:
        leaves = weighted_change(total, -1.0 * load_point(weights, old))
        enters = weighted_change(leaves.after.value, load_point(weights, new))
        total = enters.after.value
    y_old, y_new = load_point(y, old), load_point(y, new)
    sxy = minus_product(sxy, _known(geometry, j, GAIN_OUT), y_old - mean)
    mean = moved_mean(moved_mean(mean, y_old, leaves), y_new, enters)
    return total, mean, plus_product(sxy, _known(geometry, j, GAIN_IN), y_new - mean)


@inlined
def _known(geometry: Floats, j: int, field: int) -> float:
    return geometry[np.uint64(GEOMETRY_SIZE * j + field)]


@inlined
def _line(geometry: Floats, j: int, mean: Lanes, sxy: Lanes, flat: float) -> Lanes:
    sxx = _known(geometry, j, SXX)
    slope = sxy / sxx if sxx > flat else splat(0.0)
    return plus_product(mean, slope, _known(geometry, j, OFFSET))
