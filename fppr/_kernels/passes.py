"""Running lines for further series, in windows whose geometry `running_line` has recorded.

A pass fills its first window, fits the first points from it, slides it to the far end, and fits
the last points from there. It can pause wherever its input is not yet known.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .jit import Floats, inlined, kernel
from .lanes import Lanes, load_point, splat, store_point
from .running_line import GAIN_IN, GAIN_OUT, GEOMETRY_SIZE, OFFSET, SXX, Points, fill_window
from .window import Change, Window, counted_slide, moved_mean, weighted_change


class Pass(NamedTuple):
    """A series to be fitted."""

    y: Floats
    fits: Floats
    geometry: Floats
    width: int


class Progress(NamedTuple):
    """How many points a pass has fitted, and what it carries to the next."""

    done: int
    weight: Lanes
    mean: Lanes
    sxy: Lanes


_Passes = tuple[Pass, Pass, Pass]
Progresses = tuple[Progress, Progress, Progress]


@inlined
def fit_ends(points: Points, series: Pass, at: Progress, known: int, counted: bool) -> Progress:
    """Fit the points at which the window stands still, if the pass has come to any.

    `known` points of ``series.y`` may be read.
    """
    n, width = points.x.size, series.width
    if at.done == 0 and known >= min(width, n) or n - width // 2 - 1 == at.done > 0:
        return _fit_end(points, series, at, counted)
    return at


@kernel
def _fit_end(points: Points, series: Pass, at: Progress, counted: bool) -> Progress:
    n, width = points.x.size, series.width
    first, weight, mean, sxy = at
    if first == 0:
        zero = splat(0.0)
        empty = Window(zero, zero, zero, zero, zero)
        weight, _, mean, _, sxy = fill_window(points, series.y, empty, 0, width, counted)
    last = width // 2 if first == 0 and width < n else n
    geometry, fits, flat = series.geometry, series.fits, points.flat
    for j in range(first, last):
        store_point(fits, j, _line(geometry, j, mean, sxy, flat))
    return Progress(last, weight, mean, sxy)


@kernel
def slide_counted(
    points: Points, passes: _Passes, progress: Progresses, known: tuple[int, int, int]
) -> Progresses:
    return _slide_together(points, passes, progress, known, True)


@kernel
def slide_weighted(
    points: Points, passes: _Passes, progress: Progresses, known: tuple[int, int, int]
) -> Progresses:
    return _slide_together(points, passes, progress, known, False)


@inlined
def _slide_together(
    points: Points,
    passes: _Passes,
    progress: Progresses,
    known: tuple[int, int, int],
    counted: bool,
) -> Progresses:
    """Slide three passes as far as their series are known, in one loop, so their waits overlap."""
    weights, flat = points.weights, points.flat
    at_a, at_b, at_c = progress
    a, steps_a, slide_a = _prepare(passes[0], at_a, known[0])
    b, steps_b, slide_b = _prepare(passes[1], at_b, known[1])
    c, steps_c, slide_c = _prepare(passes[2], at_c, known[2])
    for step in range(max(max(steps_a, steps_b), steps_c)):
        if step < steps_a:
            at_a = _slide(weights, flat, a, at_a, step, slide_a, counted)
        if step < steps_b:
            at_b = _slide(weights, flat, b, at_b, step, slide_b, counted)
        if step < steps_c:
            at_c = _slide(weights, flat, c, at_c, step, slide_c, counted)
    return _moved(at_a, steps_a), _moved(at_b, steps_b), _moved(at_c, steps_c)


@inlined
def _moved(at: Progress, steps: int) -> Progress:
    return Progress(at.done + steps, at.weight, at.mean, at.sxy)


@inlined
def _prepare(series: Pass, at: Progress, known: int) -> tuple[Pass, int, tuple[Change, Change]]:
    """Copy a pass that came by reference, so that the loop need not read it from memory."""
    steps = max(known - series.width // 2 - 1 - at.done, 0) if at.done > 0 else 0
    return Pass(series.y, series.fits, series.geometry, series.width), steps, counted_slide(at.weight, splat(1.0))


@inlined
def _slide(
    weights: Floats,
    flat: float,
    series: Pass,
    at: Progress,
    step: int,
    slide: tuple[Change, Change],
    counted: bool,
) -> Progress:
    """Fit a point, and then do for y alone what `remove` and `add` do."""
    y, fits, geometry, width = series
    first, total, mean, sxy = at
    j = first + step
    store_point(fits, j, _line(geometry, j, mean, sxy, flat))
    old, new = j - width // 2, j + width // 2 + 1
    leaves, enters = slide
    if not counted:
        leaves = weighted_change(total, -1.0 * load_point(weights, old))
        enters = weighted_change(leaves.after.value, load_point(weights, new))
        total = enters.after.value
    y_old, y_new = load_point(y, old), load_point(y, new)
    sxy = sxy - _known(geometry, j, GAIN_OUT) * (y_old - mean)
    mean = moved_mean(moved_mean(mean, y_old, leaves), y_new, enters)
    sxy = sxy + _known(geometry, j, GAIN_IN) * (y_new - mean)
    return Progress(first, total, mean, sxy)


@inlined
def _known(geometry: Floats, j: int, field: int) -> float:
    return geometry[np.uint64(GEOMETRY_SIZE * j + field)]


@inlined
def _line(geometry: Floats, j: int, mean: Lanes, sxy: Lanes, flat: float) -> Lanes:
    sxx = _known(geometry, j, SXX)
    slope = sxy / sxx if sxx > flat else splat(0.0)
    return slope * _known(geometry, j, OFFSET) + mean
