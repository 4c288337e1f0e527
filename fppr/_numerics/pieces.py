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


def piece_values(knots: Floats, table: Floats, u: Floats) -> Floats:
    """Evaluate the c cubics of `table`, (pieces, 4, c), at `u`, (n,). Return (c, n)."""
    knots, table, u = map(_plain, (knots, table, u))
    if u.ndim != 1 or table.shape[:2] != (knots.size + 1, 4):
        raise ValueError("the table does not fit the knots and the points")
    out = np.empty((table.shape[2], u.size))
    _evaluate(knots, table, u, out)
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
def _evaluate(knots: Floats, table: Floats, u: Floats, out: Floats) -> None:
    for i in range(u.size):
        k, t = _locate(knots, u[i])
        for c in range(table.shape[2]):
            upper = table[k, 2, c] + t * table[k, 3, c]
            out[c, i] = table[k, 0, c] + t * (table[k, 1, c] + t * upper)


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
