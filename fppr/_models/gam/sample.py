"""The rows as the fit sees them: merged, sorted and standardised."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats, Mask, Positions
from ..._inputs.training import near_one
from ..._numerics.scaling import Scaling
from .basis import standard_basis
from .families import Binomial, Family
from .terms import LONG_BLOCK, Terms, blocks


class Sample(NamedTuple):
    x: Floats  # (p, n)
    y: Floats
    weights: Floats
    offset: Floats
    covariance: Floats  # Sigma, of x.
    family: Family
    rows: int  # Before equal ones were merged.
    row_weight: float | None = None  # If set, it replaces the family's W.

    def normalised(self, directions: Floats) -> Floats:
        """Give each projection variance 1."""
        return directions / np.sqrt((directions @ self.covariance * directions).sum(1))[:, None]

    def predictor(self, terms: Terms) -> Floats:
        parts = [
            terms.predictor(standard_basis(), terms.directions @ self.x[:, rows])
            for rows in blocks(self.weights.size, LONG_BLOCK)
        ]
        return np.hstack(parts) + self.offset

    def loss(self, eta: Floats, scale: float) -> float:
        return float(self.weights @ self.family.loss(self.y, eta, scale))

    def derivatives(self, eta: Floats, scale: float, rows: slice) -> tuple[Floats, Floats]:
        score, weight = self.family.derivatives(self.y[:, rows], eta[:, rows], scale)
        weight = weight if self.row_weight is None else np.full(weight.shape, self.row_weight)
        return score * self.weights[rows], weight * self.weights[rows]


class Units(NamedTuple):
    """What `standardise` took out."""

    scaling: Scaling
    varies: Mask  # The columns of x that the sample has.
    centre: float
    spread: float


def standardise(
    x: Floats, y: Floats, weights: Floats, offset: Floats, family: Family
) -> tuple[Sample, Units]:
    rows, totals = _distinct_rows(np.column_stack([x, y.T, offset]), weights)
    x, y, offset, centre, spread = x[rows], y[:, rows], offset[rows], 0.0, 1.0
    scaling = Scaling.learn(x, totals)
    x = scaling.apply(x)
    if not (np.isfinite(x).all() and totals.sum() < 1e15):
        raise ValueError("x or weights is so large that the fit would overflow; rescale it")
    varies = np.count_nonzero(x, axis=0) > 0
    x = np.ascontiguousarray(x.T[varies])
    if family.is_located:
        centre, spread = (part.item() for part in Scaling.learn((y - offset).T, totals))
        y, offset = (y - offset - centre) / spread, np.zeros(rows.size)
    if not (1e-150 < spread < 1e150 and np.abs(y).max() < 1e100):
        raise ValueError("y is too large or too small to square; rescale it")
    covariance = (x * totals) @ x.T / totals.sum()
    sample = Sample(x, y, totals, offset, covariance, family, int(np.count_nonzero(weights)))
    return sample, Units(scaling, varies, centre, spread)


def _distinct_rows(table: Floats, weights: Floats) -> tuple[Positions, Floats]:
    """Return one of each set of equal rows that has weight, and that set's total weight.

    They are sorted by their bytes, so the order of the data cannot move even the last bit.
    """
    whole_rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, first, which = np.unique(whole_rows, return_index=True, return_inverse=True)
    totals: Any = np.bincount(which, weights)
    return first[totals > 0], totals[totals > 0]


def effective_weights(weights: Floats, counted: bool) -> Floats:
    """Make relative precisions average 1 over the rows that count."""
    return weights if counted else near_one(weights) / near_one(weights)[weights > 0].mean()


def as_family_takes(y: Floats, family: Family) -> Floats:
    return np.vstack([1 - y, y]) if isinstance(family, Binomial) and len(y) == 1 else y
