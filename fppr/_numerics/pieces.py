"""Piecewise cubics: their values at many points, and the sums that their inner products need.

There is a piece before the first knot, and one from each knot on. A piece is a polynomial in the
distance from its knot; the first piece also measures from the first knot.
"""

from __future__ import annotations

import numpy as np

from .._base.arrays import Floats, RowNumbers
from .._jit.loads import load, store
from .._jit.modes import kernel

_CHUNK = 256  # Points that are located together.


def piece_values(knots: Floats, table: Floats, u: Floats) -> Floats:
    """Evaluate the c cubics of `table`, (pieces, 4, c), at `u`, (n,). Return (c, n)."""
    knots, table, u = map(_plain, (knots, table, u))
    if u.ndim != 1 or table.shape[:2] != (knots.size + 1, 4):
        raise ValueError("the table does not fit the knots and the points")
    out = np.empty((table.shape[2], u.size))
    _evaluate(knots, table, u, *_room(), out)
    return out


def piece_moments(knots: Floats, u: Floats, weights: Floats) -> Floats:
    """Sum `weights`, (c, n), times the powers 0 to 7 of the distance, for each row of `u`, (m, n).

    Return (m, c, pieces, 8).
    """
    knots, u, weights = map(_plain, (knots, u, weights))
    if u.shape[1:] != weights.shape[1:]:
        raise ValueError("the weights do not fit the points")
    out = np.zeros((len(u), len(weights), knots.size + 1, 8))
    _accumulate(knots, u, weights, *_room(), out)
    return out


def _plain(array: Floats) -> Floats:
    """Kernels are compiled for writeable, contiguous doubles."""
    return array if array.flags.carray else np.array(array, order="C")


def _room() -> tuple[RowNumbers, Floats]:
    return np.empty(_CHUNK, np.uint32), np.empty((_CHUNK, 4))


@kernel
def locate(knots: Floats, u: Floats, pieces: RowNumbers, powers: Floats, count: int) -> None:
    """Fill in the piece of each of the first points, and the powers 0 to 3 of its distance."""
    for i in range(count):
        pieces[i] = 0
    for k in range(knots.size):  # Counting has no branch to mispredict.
        knot = knots[k]
        for i in range(count):
            pieces[i] += knot <= u[i]
    for i in range(count):
        t = u[i] - knots[max(int(pieces[i]) - 1, 0)]
        powers[i, 0] = 1.0
        powers[i, 1] = t
        powers[i, 2] = t * t
        powers[i, 3] = t * t * t


@kernel
def _evaluate(
    knots: Floats, table: Floats, u: Floats, pieces: RowNumbers, powers: Floats, out: Floats
) -> None:
    for first in range(0, u.size, _CHUNK):
        count = min(_CHUNK, u.size - first)
        locate(knots, u[first:], pieces, powers, count)
        for c in range(table.shape[2]):
            values = out[c, first:]
            for i in range(count):
                k = pieces[i]
                t = powers[i, 1]
                upper = table[k, 2, c] + t * table[k, 3, c]
                values[i] = table[k, 0, c] + t * (table[k, 1, c] + t * upper)


@kernel
def _accumulate(
    knots: Floats, u: Floats, weights: Floats, pieces: RowNumbers, powers: Floats, out: Floats
) -> None:
    for first in range(0, u.shape[1], _CHUNK):
        count = min(_CHUNK, u.shape[1] - first)
        for j in range(len(u)):
            locate(knots, u[j, first:], pieces, powers, count)
            for c in range(len(weights)):
                totals = out[j, c]
                own = weights[c, first:]
                for i in range(count):
                    k = int(pieces[i])
                    low = own[i] * load(powers, i, 0)
                    high = low * (powers[i, 2] * powers[i, 2])
                    store(totals, k, 0, load(totals, k, 0) + low)
                    store(totals, k, 4, load(totals, k, 4) + high)
