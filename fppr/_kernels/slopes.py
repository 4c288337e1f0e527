"""The slope of a ridge function, by differences between pools of neighbouring points."""

from __future__ import annotations

from .jit import Floats, Rows, inlined, kernel

_Pool = tuple[float, float, float]  # Position, value, weight.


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
def _merge(left: _Pool, right: _Pool) -> _Pool:
    weight = left[2] + right[2]
    return (
        (left[0] * left[2] + right[0] * right[2]) / weight,
        (left[1] * left[2] + right[1] * right[2]) / weight,
        weight,
    )


@inlined
def _end_of_ties(x: Floats, start: int) -> int:
    end = start + 1
    while end < x.size and x[end] == x[start]:
        end += 1
    return end


@kernel
def _pool(x: Floats, f: Floats, v: Floats, gap: float, pools: Floats, starts: Rows) -> int:
    """Merge points closer than `gap` onto a stack of pools, and return its height.

    As in R, a merge takes only the outermost point of each side, so a run of ties that was
    never merged weighs as one point.
    """
    n = x.size
    height = end = 0
    while end < n:
        start, end = end, _end_of_ties(x, end)
        leftmost = x[start], f[start], v[start]
        rightmost = x[end - 1], f[end - 1], v[end - 1]
        waits = False
        if end < n and x[end] - x[start] < gap:
            beyond = _end_of_ties(x, end)
            waits = beyond < n and x[beyond] - x[end] < x[end] - x[start]
            if not waits:
                end = beyond
                leftmost = rightmost = _merge(leftmost, (x[end - 1], f[end - 1], v[end - 1]))
        while not waits and height > 0 and leftmost[0] - pools[height - 1, 0] < gap:
            height -= 1
            while height > 0 and pools[height - 1, 0] == pools[height, 0]:
                height -= 1
            start = starts[height]
            previous = pools[height, 0], pools[height, 1], pools[height, 2]
            leftmost = rightmost = _merge(previous, rightmost)
        pools[height, 0], pools[height, 1], pools[height, 2] = leftmost
        starts[height] = start
        height += 1
    return height


@kernel
def ridge_slopes(
    x: Floats,
    f: Floats,
    v: Floats,
    order: Rows,
    pooling_fraction: float,
    pools: Floats,
    starts: Rows,
    slopes: Floats,
) -> None:
    """Set ``slopes[order]`` to the slope of `f` at sorted `x`, whose weights are `v`.

    `pools`, (n, 3), and `starts`, (n,), are work space.
    """
    height = _pool(x, f, v, pooling_fraction * spread(x) * 2.0, pools, starts)
    runs = 1  # Rounding can leave neighbouring pools at one position; the first speaks for them.
    for k in range(1, height):
        if pools[k, 0] != pools[runs - 1, 0]:
            pools[runs, 0], pools[runs, 1], starts[runs] = pools[k, 0], pools[k, 1], starts[k]
            runs += 1
    for k in range(runs):
        below, above = max(k - 1, 0), min(k + 1, runs - 1)
        slope = 0.0  # With fewer than three runs, R stops with an error.
        if runs > 1:
            slope = (pools[above, 1] - pools[below, 1]) / (pools[above, 0] - pools[below, 0])
        for row in order[starts[k] : starts[k + 1] if k + 1 < runs else x.size]:
            slopes[row] = slope
