"""Spline bases, B, as tables of piecewise cubics."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._numerics.pieces import piece_moments, piece_values

_POWER_OF_PRODUCT = np.add.outer(np.arange(4), np.arange(4))
_DERIVATIVE = np.diag([1.0, 2.0, 3.0], k=1)  # From a cubic's coefficients to its slope's.
_INTERVALS = 3  # Of each piece of a monotone curve.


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
        """Return the curves that coefficients, (nlp, size), make of the columns."""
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

    def increasing(self) -> Floats:
        """Return rows whose products with a curve's coefficients, if none is negative, make it so.

        On an interval the slope is a quadratic, which lies above the least of its three Bernstein
        coefficients: its values at the ends, and where the tangents there meet.
        """
        constant, linear, square, _ = self.derivative().table.swapaxes(0, 1)
        width = np.diff(self.knots)[:, None] / _INTERVALS
        inner = slice(1, -1)

        def slope_at(t: Floats) -> Floats:
            return constant[inner] + t * (linear[inner] + t * square[inner])

        rows = [constant[[0, -1]]]  # Beyond the knots the curve is straight.
        for start in (step * width for step in range(_INTERVALS)):
            slope = slope_at(start)
            rows += [slope, slope + width / 2 * (linear[inner] + 2 * start * square[inner])]
        ends = slope_at(_INTERVALS * width)
        rows.append(ends[~np.isclose(ends, constant[2:]).all(axis=1)])  # Where a ramp starts.
        slopes = np.vstack(rows)
        lengths = np.linalg.norm(slopes, axis=1)
        return slopes[lengths > 0] / lengths[lengths > 0, None]

    def means(self, u: Floats, shares: Floats) -> Floats:
        """Return the weighted mean of B(u): (size,)."""
        return self.sums(piece_moments(self.knots, u[None], shares[None])[0, 0])

    def sums(self, moments: Floats) -> Floats:
        """Return the weighted sums of B, (..., size), from `piece_moments`."""
        by_power = moments[..., :4].reshape(*moments.shape[:-2], -1)
        return by_power @ self.table.reshape(-1, self.size)

    def products(self, moments: Floats) -> Floats:
        """Return the weighted sums of BB', (..., size, size), for a small basis."""
        by_pair = self.table[:, :, None, :, None] * self.table[:, None, :, None, :]
        of_pairs = moments[..., _POWER_OF_PRODUCT].reshape(*moments.shape[:-2], -1)
        products = of_pairs @ by_pair.reshape(-1, self.size**2)
        return products.reshape(*moments.shape[:-2], self.size, self.size)
