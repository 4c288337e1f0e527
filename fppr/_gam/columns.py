"""Weighted sums and products of columns, some of which are the basis of a curve.

A basis has a dozen columns or more, but a row touches only the four powers of one piece. So over
many rows it is quicker to add up those powers, and to turn the totals into the basis once.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._numerics.pieces import Placed, place, power_products, power_sums
from .basis import Basis

_MANY = 1000  # Rows times rows of eta. With fewer, turning the totals costs more than it saves.


class BasisAt(NamedTuple):
    """The columns B(u), not yet worked out."""

    basis: Basis
    u: Floats


Block = Floats | BasisAt


def width(block: Block) -> int:
    return block.basis.size if isinstance(block, BasisAt) else len(block)


def worked_out(block: Block) -> Floats:
    return block.basis.values(block.u) if isinstance(block, BasisAt) else block


class Columns:
    """Z, (columns, n): some blocks, one after another."""

    def __init__(self, blocks: Sequence[Block], n: int, k: int) -> None:
        plain = []
        plain_places: list[int] = []
        self._curves: list[_Curve] = []
        self.size = 0
        for block in blocks:
            own = slice(self.size, self.size + width(block))
            self.size = own.stop
            if isinstance(block, BasisAt) and n * k >= _MANY:
                self._curves.append(_Curve.of(block, own))
            else:
                plain.append(worked_out(block))
                plain_places.extend(range(own.start, own.stop))
        self._plain = np.concatenate(plain)
        self._places = np.array(plain_places)

    def sums(self, weights: Floats) -> Floats:
        """Return Z w for each row of weights, (c, n): (c, columns)."""
        sums = np.empty((len(weights), self.size))
        sums[:, self._places] = weights @ self._plain.T
        for curve in self._curves:
            sums[:, curve.span] = curve.sums(weights)
        return sums

    def products(self, weights: Floats) -> Floats:
        """Return Z diag(w) Z' for each row of weights: (c, columns, columns)."""
        if not self._curves:
            return np.array([_weighted_square(self._plain, w) for w in weights])
        places = self._places
        products = np.empty((len(weights), self.size, self.size))
        for product, w in zip(products, weights, strict=True):
            product[places[:, None], places] = _weighted_square(self._plain, w)
            weighted = self._plain * w
            for curve in self._curves:
                product[places, curve.span] = curve.sums(weighted)
                product[curve.span, places] = product[places, curve.span].T
        for one, other in itertools.combinations_with_replacement(self._curves, 2):
            products[:, one.span, other.span] = one.products(other, weights)
            products[:, other.span, one.span] = products[:, one.span, other.span].swapaxes(1, 2)
        return products


class _Curve(NamedTuple):
    span: slice  # Among the columns.
    table: Floats  # (pieces * 4, its columns)
    points: Placed

    @classmethod
    def of(cls, block: BasisAt, span: slice) -> _Curve:
        basis, u = block
        return cls(span, basis.table.reshape(-1, basis.size), place(basis.knots, u))

    def sums(self, weights: Floats) -> Floats:
        return power_sums(self.points, weights) @ self.table

    def products(self, other: _Curve, weights: Floats) -> Floats:
        return self.table.T @ power_products(self.points, other.points, weights) @ other.table


def _weighted_square(columns: Floats, weights: Floats) -> Floats:
    least = weights.min(initial=np.inf)
    if least == weights.max(initial=0):
        return least * (columns @ columns.T)
    if least < 0:
        return columns * weights @ columns.T
    root = columns * np.sqrt(weights)  # A matrix times its own transpose takes half the work.
    return root @ root.T
