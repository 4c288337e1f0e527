"""The rows as the fit sees them: merged, sorted and standardised."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._numerics.scaling import Scaling
from .families import Family, Observations


class Sample(NamedTuple):
    x: Floats  # (p, n)
    observed: Observations
    offset: Floats
    rows: int  # Before equal ones were merged.

    @property
    def weights(self) -> Floats:
        return self.observed.weights


class Units(NamedTuple):
    """What `standardise` took out of x, and out of y."""

    scaling: Scaling
    centre: float
    spread: float


def standardise(
    x: Floats, observed: Observations, offset: Floats, family: Family
) -> tuple[Sample, Units]:
    rows, weights = _distinct_rows(np.column_stack([x, observed.y.T, offset]), observed.weights)
    y = observed.y[:, rows]
    offset = offset[rows]

    scaling = Scaling.learn(x[rows], weights)
    x = np.ascontiguousarray(scaling.apply(x[rows]).T)
    if not (np.isfinite(x).all() and weights.sum() < 1e15):
        raise ValueError("x or weights is so large that the fit would overflow; rescale it")

    units = Units(scaling, centre=0.0, spread=1.0)
    if family.has_units:
        centre, spread = Scaling.learn((y - offset).T, weights)
        units = Units(scaling, centre.item(), spread.item())
        y = (y - offset - centre) / spread
        offset = np.zeros(rows.size)
    if not (1e-150 < units.spread < 1e150 and np.abs(y).max() < 1e100):
        raise ValueError("y is too large or too small to square; rescale it")
    count = int(np.count_nonzero(observed.weights))
    return Sample(x, Observations(y, weights), offset, count), units


def _distinct_rows(table: Floats, weights: Floats) -> tuple[Positions, Floats]:
    """Return one of each set of equal rows that has weight, and that set's total weight.

    They are sorted by their bytes, so the order of the data cannot move even the last bit.
    """
    whole_rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, first, which = np.unique(whole_rows, return_index=True, return_inverse=True)
    totals = np.bincount(which, weights).astype(np.float64)
    return first[totals > 0], totals[totals > 0]
