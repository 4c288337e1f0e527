"""The slope of a ridge function, by differences between pools of neighbouring points."""

from __future__ import annotations

import math

import numpy as np

from .._base.arrays import Floats, RowNumbers
from .._jit.lanes import Lanes, lane, pack, splat
from .._jit.loads import load_point, store_point
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.products import plus_product

_Pool = tuple[Lanes, Lanes]  # Position and value, which share one division; and weight.


@kernel
def spread(x: Floats) -> float:
    """Return the interquartile range of sorted x, widened until it is positive."""
    n = x.size
    if n < 4:  # R reads outside its arrays here.
        return x[n - 1] - x[0]
    low = n // 4 - 1
    high = 3 * (n // 4) - 1
    while x[high] - x[low] <= 0.0 and (low > 0 or high < n - 1):
        high = min(high + 1, n - 1)
        low = max(low - 1, 0)
    return x[high] - x[low]


@inlined
def _point(x: Floats, f: Floats, v: Floats, i: int) -> _Pool:
    here = np.uint64(i)
    return pack(x[here], f[here], x[here], f[here]), splat(v[here])


@inlined
def _merge(left: _Pool, right: _Pool) -> _Pool:
    weight = left[1] + right[1]
    return plus_product(right[0] * right[1], left[0], left[1]) / weight, weight


@inlined
def _end_of_ties(x: Floats, start: int) -> int:
    end = start + 1
    while end < x.size and x[np.uint64(end)] == x[np.uint64(start)]:
        end += 1
    return end


@kernel
def _pool(x: Floats, f: Floats, v: Floats, gap: float, pools: Floats) -> int:
    """Merge points closer than `gap` onto a stack of pools, and return its height.

    As in R, a merge takes only the outermost point of each side, so a run of ties that was
    never merged weighs as one point.
    """
    n = x.size
    height = end = 0
    while end < n:
        first = end
        end = _end_of_ties(x, end)
        start = float(first)
        leftmost, rightmost = _point(x, f, v, first), _point(x, f, v, end - 1)
        waits = False
        distance = x[np.uint64(end)] - x[np.uint64(first)] if end < n else math.inf
        if distance < gap:
            beyond = _end_of_ties(x, end)
            waits = beyond < n and x[np.uint64(beyond)] - x[np.uint64(end)] < distance
            if not waits:
                end = beyond
                leftmost = rightmost = _merge(leftmost, _point(x, f, v, end - 1))
        while not waits and height > 0:
            top = load_point(pools, height - 1)
            if not lane(leftmost[0], 0) - lane(top, 0) < gap:
                break
            height -= 1
            while height > 0 and lane(load_point(pools, height - 1), 0) == lane(top, 0):
                height -= 1
                top = load_point(pools, height)
            start = lane(top, 3)
            previous = pack(lane(top, 0), lane(top, 1), lane(top, 0), lane(top, 1))
            leftmost = rightmost = _merge((previous, splat(lane(top, 2))), rightmost)
        centre, weight = leftmost
        store_point(pools, height, pack(lane(centre, 0), lane(centre, 1), lane(weight, 0), start))
        height += 1
    return height


@kernel
def ridge_slopes(
    x: Floats,
    f: Floats,
    v: Floats,
    order: RowNumbers,
    pooling_fraction: float,
    pools: Floats,
    slopes: Floats,
) -> None:
    """Set ``slopes[order]`` to the slope of `f` at sorted `x`, whose weights are `v`.

    `pools`, (n, 4), is work space for each pool's position, value, weight and first point.
    """
    height = _pool(x, f, v, pooling_fraction * spread(x) * 2.0, pools)
    runs = 1  # Rounding can leave neighbouring pools at one position; the first speaks for them.
    for k in range(1, height):
        pool = load_point(pools, k)
        if lane(pool, 0) != lane(load_point(pools, runs - 1), 0):
            store_point(pools, runs, pool)
            runs += 1
    end = np.uint64(x.size)
    above = pool = load_point(pools, runs - 1)
    for k in range(runs - 1, -1, -1):
        below = load_point(pools, max(k - 1, 0))
        change = above - below
        slope = lane(change, 1) / lane(change, 0) if runs > 1 else 0.0  # R stops below three.
        start = np.uint64(np.int64(lane(pool, 3)))
        for i in range(start, end):
            slopes[order[i]] = slope
        above = pool
        pool = below
        end = start
