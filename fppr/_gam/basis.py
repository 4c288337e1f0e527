"""Spline bases, B, as tables of piecewise cubics."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._numerics.pieces import piece_moments, piece_values

_POWER_OF_PRODUCT = np.add.outer(np.arange(4), np.arange(4))
_DERIVATIVE = np.diag([1.0, 2.0, 3.0], k=1)  # From a cubic's coefficients to its slope's.


class Basis(NamedTuple):
    knots: Floats
    table: Floats  # (pieces, 4, size): the coefficients of each power, as `piece_values` takes.

    @property
    def size(self) -> int:
        return self.table.shape[2]

    def values(self, u: Floats) -> Floats:
        """Return B(u): (size, n)."""
        return piece_values(self.knots, self.table, u)

    def combined(self, coefficients: Floats) -> Basis:
        """Return the k curves that coefficients, (k, size), make of the columns."""
        return Basis(self.knots, self.table @ coefficients.T)

    def derivative(self) -> Basis:
        return Basis(self.knots, _DERIVATIVE @ self.table)

    def mirrored(self) -> Basis:
        """Return the basis whose value at u is B(-u)."""
        # Each piece must be expanded about its other end. The outer two have only one.
        widths = np.pad(np.diff(self.knots), 1)[:, None]
        constant, slope, square, cube = self.table.swapaxes(0, 1)
        powers = [
            constant + widths * (slope + widths * (square + widths * cube)),
            -(slope + widths * (2 * square + 3 * widths * cube)),
            square + 3 * widths * cube,
            -cube,
        ]
        return Basis(-self.knots[::-1], np.stack(powers, axis=1)[::-1].copy())

    def levelled(self, end: float) -> Basis:
        """Return the basis that is constant from `end` on, which lies beyond the last knot."""
        level = np.zeros((1, 4, self.size))
        level[0, 0] = self.values(np.array([end]))[:, 0]
        return Basis(np.append(self.knots, end), np.concatenate([self.table, level]))

    def moments(self, u: Floats, weights: Floats) -> Floats:
        """Return what `sums` and `products` need of the rows, for each row of weights, (c, n)."""
        return piece_moments(self.knots, u[None], weights)[0]

    def sums(self, moments: Floats) -> Floats:
        """Return the weighted sums of B: (..., size)."""
        return np.tensordot(moments[..., :4], self.table)

    def products(self, moments: Floats) -> Floats:
        """Return the weighted sums of BB': (..., size, size)."""
        by_piece = moments[..., _POWER_OF_PRODUCT] @ self.table
        columns = self.table.reshape(-1, self.size)
        return columns.T @ by_piece.reshape(*moments.shape[:-2], *columns.shape)
