"""The Gauss-Newton step that turns a direction towards a better fit.

Every sum runs over the rows in order, as R's does. The speed comes from computing many such
sums side by side, on blocks of rows that stay in the first-level cache.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .interrupts import count_work
from .jit import Floats, inlined, kernel
from .lanes import WIDTH, Lanes, lane, load, prefetch, splat, store
from .vectors import add_multiple, dot

_BLOCK_ROWS = 64
_ROWS_AHEAD = 16


def padded_width(p: int) -> int:
    """Return the least number of columns that holds p and fills whole vectors."""
    return -(-p // WIDTH) * WIDTH


def padded(x: Floats) -> Floats:
    """Return a copy of x with that many columns, the new ones zero."""
    wider = np.zeros((len(x), padded_width(x.shape[1])))
    wider[:, : x.shape[1]] = x
    return wider


class StepSpace(NamedTuple):
    """Work arrays for a step in p dimensions."""

    moments: Floats  # Two rows: the mean of each gradient, and its product with the residual.
    gram: Floats
    gradients: Floats  # A block of centred gradients.
    weighted: Floats  # The same, times the case weights.
    iterates: Floats  # Three rows for conjugate gradients.
    tally: Floats  # See `count_work`.

    @classmethod
    def allocate(cls, p: int) -> StepSpace:
        width = padded_width(p) + WIDTH  # A tile is two vectors wide, and may overhang.
        shapes = (2, width), (width, width), *[(_BLOCK_ROWS, width)] * 2, (3, p), 1
        return cls(*[np.zeros(shape) for shape in shapes])


@kernel
def normal_equations(
    x: Floats,
    weights: Floats,
    total_weight: float,
    slopes: Floats,
    residuals: Floats,
    space: StepSpace,
) -> None:
    """Set up the regression of `residuals` on the centred rows of ``slopes * x``.

    x is `padded`. This fills ``space.gram``, and the right-hand side in ``space.moments[1]``.
    """
    n, width = x.shape
    moments, gram, gradients, weighted = space.moments, space.gram, space.gradients, space.weighted
    for j in range(width):
        moments[0, j] = moments[1, j] = 0.0
        for k in range(j - j % WIDTH, width, WIDTH):
            store(gram, j, k, splat(0.0))
    _add_rows(weights, slopes, x, width, moments[:1])
    for k in range(width):
        moments[0, k] /= total_weight

    for first in range(0, n, _BLOCK_ROWS):
        block, w, d = x[first : first + _BLOCK_ROWS], weights[first:], slopes[first:]
        unweighted = True
        for i in range(len(block)):
            slope = d[i]
            unweighted &= w[i] == 1.0
            for k in range(0, width, WIDTH):
                prefetch(block, i + _ROWS_AHEAD, k)
                store(gradients, i, k, slope * load(block, i, k) - load(moments, 0, k))
        for i in range(0 if unweighted else len(block)):
            weight = w[i]
            for k in range(0, width, WIDTH):
                store(weighted, i, k, weight * load(gradients, i, k))
        centred = gradients[: len(block)]
        _add_rows(w, residuals[first:], centred, width, moments[1:])
        _add_products(gradients if unweighted else weighted, centred, width, gram)
        count_work(space.tally, _BLOCK_ROWS * width * width // 8)

    for j in range(width):
        moments[1, j] /= total_weight
        for k in range(j, width):
            gram[j, k] = gram[k, j] = gram[j, k] / total_weight


@kernel
def _add_rows(weights: Floats, factors: Floats, rows: Floats, width: int, total: Floats) -> None:
    """Add ``weights[i] * factors[i] * rows[i]`` to the one row of `total`, for each i in turn."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):  # Four rows for each trip of the total through memory.
        u0, u1, u2, u3 = _four_products(weights, factors, np.uint64(i))
        for k in range(0, width, WIDTH):
            prefetch(rows, i + _ROWS_AHEAD, 4 * k)
            prefetch(rows, i + _ROWS_AHEAD, 4 * k + 8)
            partial = load(total, 0, k) + u0 * load(rows, i, k) + u1 * load(rows, i + 1, k)
            store(total, 0, k, partial + u2 * load(rows, i + 2, k) + u3 * load(rows, i + 3, k))
    for i in range(whole, len(rows)):
        for k in range(0, width, WIDTH):
            store(total, 0, k, load(total, 0, k) + weights[i] * factors[i] * load(rows, i, k))


@inlined
def _four_products(a: Floats, b: Floats, i: np.uint64) -> tuple[float, float, float, float]:
    j, k, m = i + np.uint64(1), i + np.uint64(2), i + np.uint64(3)
    return a[i] * b[i], a[j] * b[j], a[k] * b[k], a[m] * b[m]


@kernel
def _add_products(left: Floats, right: Floats, width: int, gram: Floats) -> None:
    """Add ``left.T @ right`` to the upper triangle of `gram`, in tiles of 4 by 8."""
    for j in range(0, width, 4):
        for k in range(j, width, 2 * WIDTH):
            m = k + WIDTH
            a0, b0 = load(gram, j, k), load(gram, j, m)
            a1, b1 = load(gram, j + 1, k), load(gram, j + 1, m)
            a2, b2 = load(gram, j + 2, k), load(gram, j + 2, m)
            a3, b3 = load(gram, j + 3, k), load(gram, j + 3, m)
            for i in range(len(right)):
                a, b = load(right, i, k), load(right, i, m)
                u = load(left, i, j)
                u0, u1, u2, u3 = lane(u, 0), lane(u, 1), lane(u, 2), lane(u, 3)
                a0, b0 = a0 + u0 * a, b0 + u0 * b
                a1, b1 = a1 + u1 * a, b1 + u1 * b
                a2, b2 = a2 + u2 * a, b2 + u2 * b
                a3, b3 = a3 + u3 * a, b3 + u3 * b
            _store_pair(gram, j, k, a0, b0)
            _store_pair(gram, j + 1, k, a1, b1)
            _store_pair(gram, j + 2, k, a2, b2)
            _store_pair(gram, j + 3, k, a3, b3)


@inlined
def _store_pair(matrix: Floats, row: int, first: int, left: Lanes, right: Lanes) -> None:
    store(matrix, row, first, left)
    store(matrix, row, first + WIDTH, right)


@kernel
def conjugate_gradients(space: StepSpace, solution: Floats) -> None:
    """Solve the normal equations by p rounds of conjugate gradients, as R does."""
    p = solution.size
    gram = space.gram
    gradient, search, image = space.iterates[0], space.iterates[1], space.iterates[2]
    for k in range(p):
        gradient[k] = -space.moments[1, k]
        solution[k] = search[k] = 0.0
    norm = dot(gradient, gradient)
    momentum = 0.0
    for _ in range(p):
        if norm <= 0.0:
            return
        for k in range(p):
            search[k] = momentum * search[k] - gradient[k]
            image[k] = gram[k, k] * search[k]  # R starts each sum at the diagonal.
        for j in range(p):
            without_diagonal = image[j]
            add_multiple(image, search[j], gram[j])
            image[j] = without_diagonal
        length = norm / dot(image, search)
        add_multiple(solution, length, search)
        add_multiple(gradient, length, image)
        previous, norm = norm, dot(gradient, gradient)
        momentum = norm / previous
        count_work(space.tally, p * p)
