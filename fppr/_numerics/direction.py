"""The Gauss-Newton step that turns a direction towards a better fit.

Every sum runs over the rows in order, as R's does. The speed comes from computing many such
sums side by side, on blocks of rows that stay in the first-level cache.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._jit.interrupts import count_work
from .._jit.lanes import WIDTH, Lanes, lane, splat
from .._jit.loads import load, load_four, load_point, prefetch, store, store_four, store_point
from .._jit.marks import inlined
from .._jit.modes import kernel
from .._jit.products import plus_product
from .memory import aligned
from .vectors import dot, fill

_BLOCK_ROWS = 48
_ROWS_AHEAD = 16

_Square = tuple[Lanes, Lanes, Lanes, Lanes]


def padded_width(p: int) -> int:
    """Return the least number of columns that fills whole vectors and has one to spare."""
    return (p // WIDTH + 1) * WIDTH


def padded(x: Floats) -> Floats:
    """Return a copy of x with that many columns. The first and any after x's are zero."""
    wider = aligned(len(x), padded_width(x.shape[1]))
    wider[:, 0] = wider[:, x.shape[1] + 1 :] = 0.0
    wider[:, 1 : x.shape[1] + 1] = x
    return wider


class StepSpace(NamedTuple):
    """Work arrays for a step in p dimensions."""

    means: Floats  # Of the gradients; then work space.
    gram: Floats  # With zeros in place of its diagonal.
    diagonal: Floats
    gradients: Floats  # A block of centred gradients: its first four columns, then the next four...
    weighted: Floats  # The same, times the case weights.
    iterates: Floats  # For conjugate gradients: its gradient, its search direction, and ones.
    tally: Floats  # See `count_work`.

    @classmethod
    def allocate(cls, p: int) -> StepSpace:
        width = padded_width(p)
        gradients, weighted = (aligned(width // WIDTH * _BLOCK_ROWS, WIDTH) for _ in range(2))
        sums = np.empty(width), aligned(width, width), np.empty(p)
        return cls(*sums, gradients, weighted, np.ones((3, p)), np.zeros(1))


@kernel
def normal_equations(
    x: Floats,
    weights: Floats,
    unit_weights: bool,
    total_weight: float,
    slopes: Floats,
    residuals: Floats,
    space: StepSpace,
) -> None:
    """Set up the regression of `residuals` on the centred rows of ``slopes * x``.

    x is `padded`. The residuals take its first column, so one product gives both sides.
    """
    n, width = x.shape
    means = space.means
    gram = space.gram
    gradients = space.gradients
    weighted = space.weighted
    for k in range(width):
        fill(gram[k], 0.0)
    fill(means, 0.0)
    _add_rows(weights, slopes, x, means)
    for k in range(width):
        means[k] /= total_weight

    for first in range(0, n, _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, n - first)
        _centre_block(x, slopes, means, first, rows, gradients)
        for i in range(rows):
            gradients[i, 0] = residuals[np.uint64(first + i)]
        if not unit_weights:
            for k in range(0, width, WIDTH):
                for i in range(rows):
                    product = load_point(weights, first + i) * load_point(gradients, _panel(k) + i)
                    store_point(weighted, _panel(k) + i, product)
        for i in range(rows, _BLOCK_ROWS):  # Zeros complete the last block, and change no sum.
            for k in range(0, width, WIDTH):
                store_point(gradients, _panel(k) + i, splat(0.0))
                store_point(weighted, _panel(k) + i, splat(0.0))
        _add_products(gradients if unit_weights else weighted, gradients, gram)
        count_work(space.tally, _BLOCK_ROWS * width * width // 8)

    diagonal = space.diagonal
    gradient = space.iterates[0]
    for k in range(diagonal.size):  # Move the matrix into the corner, and mirror it.
        gradient[k] = -(gram[k + 1, 0] / total_weight)
        for j in range(k):
            gram[j, k] = gram[k, j] = gram[k + 1, j + 1] / total_weight
        diagonal[k] = gram[k + 1, k + 1] / total_weight
        gram[k, k] = 0.0


@kernel
def _centre_block(
    x: Floats, slopes: Floats, means: Floats, first: int, rows: int, block: Floats
) -> None:
    """Set `block` to rows of ``slopes * x - means``. Up to three more repeat the last."""
    last = first + rows - 1
    for i in range(0, rows, 4):
        a = first + i  # A short last block repeats its last row.
        b = min(a + 1, last)
        c = min(a + 2, last)
        d = min(a + 3, last)
        at_a, at_b = load_point(slopes, a), load_point(slopes, b)
        at_c, at_d = load_point(slopes, c), load_point(slopes, d)
        for k in range(0, means.size, WIDTH):
            prefetch(x, a + _ROWS_AHEAD, 4 * k)
            prefetch(x, a + _ROWS_AHEAD, 4 * k + 8)
            shift = -1.0 * load_four(means, k)
            row = _panel(k) + i
            store_point(block, row, plus_product(shift, at_a, load(x, a, k)))
            store_point(block, row + 1, plus_product(shift, at_b, load(x, b, k)))
            store_point(block, row + 2, plus_product(shift, at_c, load(x, c, k)))
            store_point(block, row + 3, plus_product(shift, at_d, load(x, d, k)))


@kernel
def _add_rows(weights: Floats, factors: Floats, rows: Floats, total: Floats) -> None:
    """Add ``weights[i] * factors[i] * rows[i]`` to `total`, for each i in turn."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):  # Four rows for each trip of the total through memory.
        u = load_four(weights, i) * load_four(factors, i)
        u0, u1, u2, u3 = lane(u, 0), lane(u, 1), lane(u, 2), lane(u, 3)
        for k in range(0, total.size, WIDTH):
            prefetch(rows, i + _ROWS_AHEAD, 4 * k)
            prefetch(rows, i + _ROWS_AHEAD, 4 * k + 8)
            partial = plus_product(load_four(total, k), u0, load(rows, i, k))
            partial = plus_product(partial, u1, load(rows, i + 1, k))
            partial = plus_product(partial, u2, load(rows, i + 2, k))
            store_four(total, k, plus_product(partial, u3, load(rows, i + 3, k)))
    for i in range(whole, len(rows)):
        factor = load_point(weights, i) * load_point(factors, i)
        for k in range(0, total.size, WIDTH):
            store_four(total, k, plus_product(load_four(total, k), factor, load(rows, i, k)))


@inlined
def _panel(column: int) -> int:
    """Return the row of a block at which four columns start."""
    return column * (_BLOCK_ROWS // WIDTH)


@kernel
def _add_products(left: Floats, right: Floats, gram: Floats) -> None:
    """Add ``right.T @ left``, of two blocks, to the lower triangle of `gram`, in 4 by 8 tiles."""
    for k in range(0, len(gram), WIDTH):
        for j in range(0, k, 2 * WIDTH):
            near = _load_tile(gram, k, j)
            far = _load_tile(gram, k, j + WIDTH)
            for i in range(_BLOCK_ROWS):
                factors = load_point(right, _panel(k) + i)
                near = _plus(near, factors, load_point(left, _panel(j) + i))
                far = _plus(far, factors, load_point(left, _panel(j) + _BLOCK_ROWS + i))
            _store_tile(gram, k, j, near)
            _store_tile(gram, k, j + WIDTH, far)
        if k % (2 * WIDTH) == 0:  # Half a tile is left, on the diagonal.
            near = _load_tile(gram, k, k)
            for i in range(_BLOCK_ROWS):
                row = _panel(k) + i
                near = _plus(near, load_point(right, row), load_point(left, row))
            _store_tile(gram, k, k, near)


@inlined
def _load_tile(gram: Floats, k: int, j: int) -> _Square:
    return load(gram, k, j), load(gram, k + 1, j), load(gram, k + 2, j), load(gram, k + 3, j)


@inlined
def _store_tile(gram: Floats, k: int, j: int, sums: _Square) -> None:
    store(gram, k, j, sums[0])
    store(gram, k + 1, j, sums[1])
    store(gram, k + 2, j, sums[2])
    store(gram, k + 3, j, sums[3])


@inlined
def _plus(sums: _Square, column: Lanes, row: Lanes) -> _Square:
    """Add an outer product."""
    a, b, c, d = sums
    return (
        plus_product(a, lane(column, 0), row),
        plus_product(b, lane(column, 1), row),
        plus_product(c, lane(column, 2), row),
        plus_product(d, lane(column, 3), row),
    )


@kernel
def conjugate_gradients(space: StepSpace, solution: Floats) -> None:
    """Solve the normal equations by p rounds of conjugate gradients, as R does."""
    p = solution.size
    gram = space.gram
    diagonal = space.diagonal
    vectors = space.iterates
    gradient = vectors[0]
    search = vectors[1]
    ones = vectors[2]
    image = space.means
    for k in range(p):
        solution[k] = search[k] = 0.0
    norm = dot(gradient, gradient)
    momentum = 0.0
    for _ in range(p):
        if norm <= 0.0:
            return
        for k in range(p):
            search[k] = plus_product(-gradient[k], momentum, search[k])
            image[k] = diagonal[k] * search[k]  # R starts each sum at the diagonal.
        _add_rows(ones, search, gram[:p], image)
        curvature = 0.0
        for k in range(p):
            curvature = plus_product(curvature, image[k], search[k])
        length = norm / curvature
        previous = norm
        norm = 0.0
        for k in range(p):
            solution[k] = plus_product(solution[k], length, search[k])
            gradient[k] = plus_product(gradient[k], length, image[k])
            norm = plus_product(norm, gradient[k], gradient[k])
        momentum = norm / previous
        count_work(space.tally, p * p)
