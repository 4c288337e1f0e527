"""The spline basis B that every ridge function shares.

Projections have variance 1, so one set of knots serves all. The first column is u itself. The
others are scaled so that a curve's roughness is the sum of their squared coefficients.
"""

from __future__ import annotations

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..._numerics.pieces import POWERS, piece_values

SIZE = 14
_REACH, _WIDTH = 1.9, 1.5  # Knots lie at _WIDTH * sinh(t), for t evenly spaced within _REACH.


class Basis(NamedTuple):
    knots: Floats
    table: Floats  # (pieces, 4, SIZE): the coefficients of each power, as `piece_values` takes.

    def values(self, u: Floats) -> Floats:
        """Return B at each row of projections: (m, SIZE, n)."""
        return piece_values(self.knots, np.repeat(self.table[None], len(u), axis=0), u)

    def curves(self, u: Floats, coefficients: Floats) -> Floats:
        """Return f(u), (m, k, n), from coefficients (k, m, SIZE)."""
        return piece_values(self.knots, _combined(self.table, coefficients), u)

    def slopes(self, u: Floats, coefficients: Floats) -> Floats:
        """Return f'(u), as `curves` returns f(u)."""
        return piece_values(self.knots, _combined(_derivative(self.table), coefficients), u)


def _combined(table: Floats, coefficients: Floats) -> Floats:
    return table @ coefficients.transpose(1, 2, 0)[:, None]


def _derivative(table: Floats) -> Floats:
    lowered = np.zeros_like(table)
    lowered[:, :3] = table[:, 1:] * [[1.0], [2.0], [3.0]]
    return lowered


@cache
def standard_basis() -> Basis:
    knots = _WIDTH * np.sinh(np.linspace(-_REACH, _REACH, SIZE + 1))
    cardinal = scipy.interpolate.CubicSpline(knots, np.eye(knots.size), bc_type="natural")
    table = np.zeros((knots.size + 1, 4, knots.size))  # Straight beyond both ends.
    table[1:-1] = cardinal.c[::-1].transpose(1, 0, 2)
    table[[0, -1], 0], table[[0, -1], 1] = cardinal(knots[[0, -1]]), cardinal(knots[[0, -1]], 1)

    # A curve is given by its values at the knots. Bends cost more in the tails, where data are few.
    u = np.linspace(knots[0], knots[-1], 4001)
    bends = cardinal(u, 2) * (1 + (u[:, None] / _WIDTH) ** 2) ** 0.75
    roughness, shapes = np.linalg.eigh(bends.T @ bends)
    shapes = shapes[:, 2:] / np.sqrt(roughness[2:])

    # For a normal u, make the shapes uncorrelated with a line and with each other, widest first.
    density = np.exp(-u * u / 2) / np.exp(-u * u / 2).sum()
    at_u, line = (np.sqrt(density)[:, None] * cardinal(u)), np.vander(knots, 2)
    shapes -= line @ np.linalg.lstsq(at_u @ line, at_u @ shapes)[0]
    _, spreads, rotation = np.linalg.svd(at_u @ shapes, full_matrices=False)
    shapes = shapes @ rotation.T / spreads[0]
    return Basis(knots, table @ np.column_stack([knots, shapes * np.sign(shapes[SIZE // 2 + 1])]))


@cache
def value_products() -> Floats:
    """Return what turns `piece_moments` into weighted sums of BB': (pieces, POWERS, SIZE, SIZE)."""
    return _products(standard_basis().table)


@cache
def slope_products() -> Floats:
    """Return the same for the derivative of B."""
    return _products(_derivative(standard_basis().table))


def _products(table: Floats) -> Floats:
    products = np.zeros((len(table), POWERS, SIZE, SIZE))
    for a, b in itertools.product(range(4), repeat=2):
        products[:, a + b] += table[:, a, :, None] * table[:, b, None, :]
    return products


def mirrored(coefficients: Floats) -> Floats:
    """Return the coefficients of f(-u). Each column of B is even or odd."""
    right, left = standard_basis().values(np.array([[0.3, -0.3]]))[0].T
    return coefficients * np.sign(right * left)
