"""Evaluates a sum of ridge functions: project, interpolate, combine."""

from __future__ import annotations

import math

import numpy as np

from .._base.arrays import Floats, RowNumbers
from .._jit.lanes import WIDTH, splat
from .._jit.loads import load, load_column, load_point, prefetch, store_four, transpose
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.products import plus_product
from .vectors import dot

_ROWS_AHEAD = 32


@kernel
def project(x: Floats, direction: Floats, out: Floats) -> None:
    """Set `out` to ``x @ direction``, each row summed from left to right."""
    n = len(x)
    p = direction.size
    whole_rows = n - n % WIDTH
    whole_columns = p - p % WIDTH
    for i in range(0, whole_rows, WIDTH):  # Four sums advance together.
        sums = splat(0.0)
        for k in range(0, whole_columns, WIDTH):
            prefetch(x, i + _ROWS_AHEAD, WIDTH * k)
            prefetch(x, i + _ROWS_AHEAD, WIDTH * k + 8)
            a, b, c, d = transpose(
                load(x, i, k), load(x, i + 1, k), load(x, i + 2, k), load(x, i + 3, k)
            )
            sums = plus_product(sums, load_point(direction, k), a)
            sums = plus_product(sums, load_point(direction, k + 1), b)
            sums = plus_product(sums, load_point(direction, k + 2), c)
            sums = plus_product(sums, load_point(direction, k + 3), d)
        for k in range(whole_columns, p):
            sums = plus_product(sums, load_point(direction, k), load_column(x, i, k))
        store_four(out, i, sums)
    for i in range(whole_rows, n):
        out[i] = dot(direction, x[i])


@inlined
def _cell(t: float, origin: float, scale: float) -> np.uint32:
    position = (t - origin) * scale
    return np.uint32(np.int32(position if position > 0.0 else 0.0))


@inlined
def _cells_per_unit(knots: Floats, index: RowNumbers) -> float:
    scale = (index.size - 2) / (knots[-1] - knots[0])
    return scale if scale < math.inf else 0.0


@kernel
def index_knots(knots: Floats, index: RowNumbers) -> None:
    """Cut the range of the knots into equal cells, and count the knots before each cell."""
    scale = _cells_per_unit(knots, index)
    for cell in range(index.size):
        index[cell] = 0
    for i in range(0 if scale > 0.0 else knots.size - 1, knots.size):
        index[_cell(knots[i], knots[0], scale) + 1] = i + 1
    for cell in range(1, index.size):
        index[cell] = max(index[cell], index[cell - 1])


@kernel
def interpolate(
    knots: Floats, values: Floats, index: RowNumbers, t: Floats, places: RowNumbers, out: Floats
) -> None:
    """Interpolate linearly, level beyond the ends. The result is NaN where `t` is not finite.

    Each step has a short loop of its own, so that many points can wait for memory at once.
    `places` is work space.
    """
    scale = _cells_per_unit(knots, index)
    least, greatest = knots[0], knots[-1]
    one = np.uint64(1)
    for i in range(t.size):
        places[i] = _cell(t[i] if t[i] < greatest else least, least, scale)
    for i in range(t.size):
        places[i] = index[places[i]]
    if least < greatest:
        for i in range(t.size):
            # Find the first knot above the point. It is seldom more than two steps into the cell.
            at = t[i] if t[i] < greatest else least
            high = np.uint64(places[i])
            high += np.uint64(knots[high] <= at)
            high += np.uint64(knots[high] <= at)
            if knots[high] <= at:
                end = np.uint64(index[_cell(at, least, scale) + 1])
                while high < end:
                    middle = (high + end) >> one
                    high, end = (middle + one, end) if knots[middle] <= at else (high, middle)
            places[i] = high
    for i in range(t.size):
        at = t[i]
        if not least < at < greatest:
            out[i] = (values[0] if at <= least else values[-1]) if math.isfinite(at) else math.nan
            continue
        high = np.uint64(places[i])
        low = high - one
        rise = (values[high] - values[low]) * (at - knots[low]) / (knots[high] - knots[low])
        out[i] = values[low] if at == knots[low] else values[low] + rise


@kernel
def combine(loadings: Floats, values: Floats, scale: float, means: Floats, out: Floats) -> None:
    """Set `out`, (q, n), to ``scale * (loadings.T @ values) + means``, summing terms in order."""
    for k in range(len(out)):
        response = out[k]
        for i in range(response.size):
            response[i] = 0.0
        for term in range(len(loadings)):
            loading = loadings[term, k]
            ridge = values[term]
            for i in range(response.size):
                response[i] = plus_product(response[i], loading, ridge[i])
        for i in range(response.size):
            response[i] = plus_product(means[k], scale, response[i])
