"""Builds the tables of splines from their second derivatives. The search does this very often."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..._jit.modes import kernel


def integrated(knots: Floats, second_derivatives: Floats) -> Floats:
    """Return the table of a line, and of splines that start level at 0.

    The second derivatives, (knots, splines), are those at the knots.
    """
    if len(second_derivatives) != knots.size:
        raise ValueError("the second derivatives do not fit the knots")
    table = np.zeros((knots.size + 1, 4, 1 + second_derivatives.shape[1]))
    _integrate(knots, np.ascontiguousarray(second_derivatives), table)
    return table


def natural_splines(knots: Floats, second_derivatives: Floats, weights: Floats) -> Floats:
    """Return the `integrated` splines, less each one's best line, with variances that add to 1.

    The lines and the variances are over the knots, with these weights.
    """
    table = integrated(knots, second_derivatives)
    _take_out_lines(knots, weights.reshape(knots.shape) / weights.sum(), table)
    return table


@kernel
def _integrate(knots: Floats, second_derivatives: Floats, table: Floats) -> None:
    for piece in range(len(table)):
        table[piece, 0, 0] = knots[max(piece - 1, 0)]
        table[piece, 1, 0] = 1.0
    for piece in range(1, knots.size):
        width = knots[piece] - knots[piece - 1]
        for c in range(1, table.shape[2]):
            left = second_derivatives[piece - 1, c - 1]
            right = second_derivatives[piece, c - 1]
            table[piece, 2, c] = left / 2
            table[piece, 3, c] = (right - left) / (6 * width)
            slope = table[piece, 1, c]
            rise = width * (slope + width * (left / 3 + right / 6))
            table[piece + 1, 0, c] = table[piece, 0, c] + rise
            table[piece + 1, 1, c] = slope + width * (left + right) / 2


@kernel
def _take_out_lines(knots: Floats, shares: Floats, table: Floats) -> None:
    centre = 0.0
    for knot in range(knots.size):
        centre += shares[knot] * knots[knot]
    variance = 0.0
    for knot in range(knots.size):
        variance += shares[knot] * (knots[knot] - centre) * (knots[knot] - centre)

    left_over = 0.0
    for c in range(1, table.shape[2]):
        mean = 0.0
        slope = 0.0
        for knot in range(knots.size):
            mean += shares[knot] * table[knot + 1, 0, c]
            slope += shares[knot] * (knots[knot] - centre) * table[knot + 1, 0, c] / variance
        for piece in range(len(table)):
            table[piece, 0, c] -= mean + slope * (table[piece, 0, 0] - centre)
            table[piece, 1, c] -= slope
        for knot in range(knots.size):
            left_over += shares[knot] * table[knot + 1, 0, c] * table[knot + 1, 0, c]

    for piece in range(len(table)):
        for power in range(4):
            for c in range(1, table.shape[2]):
                table[piece, power, c] /= np.sqrt(left_over)
