"""Piecewise cubics: their values at many points, and the sums that their inner products need.

There is a piece before the first knot, and one from each knot on. A piece is a polynomial in the
distance from its knot; the first piece also measures from the first knot.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Positions
from .._jit.loads import load, store
from .._jit.marks import inlined
from .._jit.modes import kernel

POWERS = 7  # The product of two cubics has this many coefficients.


class Placed(NamedTuple):
    """Where some points lie among the pieces."""

    size: int  # The number of pieces.
    pieces: Positions  # (n,)
    powers: Floats  # (n, 4): of the distance, from 0 to 3.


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


def place(knots: Floats, u: Floats) -> Placed:
    placed = Placed(knots.size + 1, np.empty(u.size, np.intp), np.empty((u.size, 4)))
    _place(_plain(knots), _plain(u), placed.pieces, placed.powers)
    return placed


def power_sums(points: Placed, weights: Floats) -> Floats:
    """Sum `weights`, (c, n), times each power in each piece. Return (c, pieces * 4)."""
    if weights.shape[1:] != points.pieces.shape:
        raise ValueError("the weights do not fit the points")
    out = np.zeros((len(weights), points.size * 4))
    _add_powers(points.pieces, points.powers, _plain(weights), out)
    return out


def power_products(one: Placed, other: Placed, weights: Floats) -> Floats:
    """The same for the product of two powers. Return (c, one's pieces * 4, other's * 4)."""
    if not weights.shape[1:] == one.pieces.shape == other.pieces.shape:
        raise ValueError("the weights do not fit the points")
    out = np.zeros((len(weights), one.size * 4, other.size * 4))
    _add_products(one.pieces, one.powers, other.pieces, other.powers, _plain(weights), out)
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


@kernel
def _place(knots: Floats, u: Floats, pieces: Positions, powers: Floats) -> None:
    for i in range(u.size):
        pieces[i], t = _locate(knots, u[i])
        powers[i, 0] = 1.0
        powers[i, 1] = t
        powers[i, 2] = t * t
        powers[i, 3] = t * t * t


@kernel
def _add_powers(pieces: Positions, powers: Floats, weights: Floats, out: Floats) -> None:
    for i in range(pieces.size):
        own = load(powers, i, 0)
        first = 4 * pieces[i]
        for c in range(weights.shape[0]):
            store(out, c, first, load(out, c, first) + weights[c, i] * own)


@kernel
def _add_products(
    left_pieces: Positions,
    left: Floats,
    right_pieces: Positions,
    right: Floats,
    weights: Floats,
    out: Floats,
) -> None:
    for c in range(weights.shape[0]):
        totals = out[c]
        for i in range(left_pieces.size):
            weighted = weights[c, i] * load(right, i, 0)
            first = 4 * right_pieces[i]
            for power in range(4):
                row = 4 * left_pieces[i] + power
                store(totals, row, first, load(totals, row, first) + left[i, power] * weighted)
