"""Piecewise cubics: their values at many points, and the sums that their inner products need.

There is a piece before the first knot, and one from each knot on. A piece is a polynomial in the
distance from its knot; the first piece also measures from the first knot.
"""

from __future__ import annotations

import numpy as np

from .._base.arrays import Floats
from .._jit.marks import inlined
from .._jit.modes import kernel

POWERS = 7  # The product of two cubics has this many coefficients.


def piece_values(knots: Floats, tables: Floats, u: Floats) -> Floats:
    """Evaluate `tables`, (m, pieces, 4, c), each at its row of `u`, (m, n). Return (m, c, n)."""
    knots, tables, u = map(_plain, (knots, tables, u))
    if u.ndim != 2 or tables.shape[:3] != (len(u), knots.size + 1, 4):
        raise ValueError("the tables do not fit the knots and the points")
    out = np.empty((len(u), tables.shape[3], u.shape[1]))
    _evaluate(knots, tables, u, out)
    return out


def piece_moments(knots: Floats, u: Floats, weights: Floats) -> Floats:
    """Sum `weights`, (c, n), times each power of the distance. Return (m, c, pieces, POWERS)."""
    knots, u, weights = map(_plain, (knots, u, weights))
    if u.shape[1:] != weights.shape[1:]:
        raise ValueError("the weights do not fit the points")
    out = np.zeros((len(u), len(weights), knots.size + 1, POWERS))
    _accumulate(knots, u, weights, out)
    return out


def _plain(array: Floats) -> Floats:
    """Kernels are compiled for writeable, contiguous doubles."""
    return array if array.flags.carray else np.array(array, order="C")


@inlined
def _locate(knots: Floats, u: float) -> tuple[int, float]:
    piece = 0
    for k in range(knots.size):  # Counting has no branch to mispredict.
        piece += 1 if knots[k] <= u else 0
    return piece, u - knots[max(piece - 1, 0)]


@kernel
def _evaluate(knots: Floats, tables: Floats, u: Floats, out: Floats) -> None:
    for j in range(u.shape[0]):
        for i in range(u.shape[1]):
            k, t = _locate(knots, u[j, i])
            for c in range(tables.shape[3]):
                upper = tables[j, k, 2, c] + t * tables[j, k, 3, c]
                out[j, c, i] = tables[j, k, 0, c] + t * (tables[j, k, 1, c] + t * upper)


@kernel
def _accumulate(knots: Floats, u: Floats, weights: Floats, out: Floats) -> None:
    for j in range(u.shape[0]):
        for i in range(u.shape[1]):
            k, t = _locate(knots, u[j, i])
            for c in range(weights.shape[0]):
                term = weights[c, i]
                for power in range(POWERS):
                    out[j, c, k, power] += term
                    term *= t
