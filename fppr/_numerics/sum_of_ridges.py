"""A fitted sum of ridge functions, on plain arrays: all that prediction needs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._jit.fusing import fused_if
from .blurring import blurred, rounded_outwards
from .evaluation import combine, index_knots, interpolate, project
from .standardising import Scaling, original_axes

_PROJECTED_VALUES = 1 << 15  # A block of x this large stays in cache while each term reads it.
_INTERPOLATED_ROWS = 1 << 16  # Enough to repay bringing a term's knots into the cache.
_LEAST_POOL = 3  # Rows.


class RidgeSum(NamedTuple):
    """``y = ys * sum(loading * ridge(direction @ x)) + yb``, over m terms."""

    directions: Floats  # (m, p), for scaled predictors if there is a scaling.
    loadings: Floats  # (m, q)
    knots: Floats  # (m, k): sorted projections.
    values: Floats  # (m, k): each ridge function at its knots.
    yb: Floats
    ys: float
    scaling: Scaling | None = None
    is_fused: bool = False  # As `RBuild.is_fused`.

    def predict(self, x: Floats) -> Floats:
        """Return the predictions, (q, n). They are NaN where a row is not finite."""
        n = len(x)
        # An index costs a pass over the knots, which a few rows would not repay. Cells are
        # numbered in 31 bits.
        cells = min(4 * self.knots.shape[1], 2**30) if 20 * n > self.knots.shape[1] else 0
        indexes = np.zeros((len(self.knots), cells + 2), np.uint32)
        for knots, index in zip(self.knots, indexes, strict=True):
            index_knots(knots, index)

        out = np.empty((self.yb.size, n))
        rows = _INTERPOLATED_ROWS
        for first in range(0, n, rows):
            projections = self.project(x[first : first + rows])
            ridges = np.empty_like(projections)
            places = np.empty(ridges.shape[1], np.uint32)
            for term, (t, ridge) in enumerate(zip(projections, ridges, strict=True)):
                interpolate(self.knots[term], self.values[term], indexes[term], t, places, ridge)
            block = np.empty((self.yb.size, ridges.shape[1]))
            fused_if(self.is_fused, combine)(self.loadings, ridges, self.ys, self.yb, block)
            out[:, first : first + rows] = block
        return out

    def project(self, x: Floats) -> Floats:
        """Return the projections, (m, n), on the scale of the knots."""
        if x.shape[1] != self.directions.shape[1]:  # Kernels do not check their bounds.
            raise ValueError(
                f"the model needs {self.directions.shape[1]} columns, not {x.shape[1]}"
            )
        out = np.empty((len(self.directions), len(x)))
        project_on = fused_if(self.is_fused, project)
        rows = max(_PROJECTED_VALUES // x.shape[1], 64)
        for first in range(0, len(x), rows):
            block = x[first : first + rows]
            block = np.ascontiguousarray(self.scaling.apply(block) if self.scaling else block)
            block.flags.writeable = False  # Whatever the caller's flag, one compiled kernel serves.
            for term, direction in enumerate(self.directions):
                project_on(block, direction, out[term, first:])
        return out

    def original_axes(self) -> tuple[Floats, Floats, Floats]:
        return original_axes(self.directions, self.scaling)

    def pooled(self, most: int) -> RidgeSum:
        """Return the model with at most so many knots a term, none of them a row's projection.

        Each is the mean of several neighbours, but for the two ends, which are rounded outwards.
        """
        count = max(min(most - 2, self.knots.shape[1] // _LEAST_POOL), 1)
        curves = [_pooled(*curve, count) for curve in zip(self.knots, self.values, strict=True)]
        knots, values = map(np.array, zip(*curves, strict=True))
        return self._replace(knots=knots, values=values)

    def owned(self) -> RidgeSum:
        """Return the model with arrays that kernels accept; unpickled ones can be read-only."""
        directions, loadings, knots, values, yb = (
            a if a.flags.carray else np.array(a, order="C") for a in self[:5]
        )
        return RidgeSum(directions, loadings, knots, values, yb, float(self.ys), *self[6:])


def _pooled(knots: Floats, values: Floats, count: int) -> tuple[Floats, Floats]:
    starts = np.arange(count) * knots.size // count
    sizes = np.diff(starts, append=knots.size)
    ends = rounded_outwards(knots[[0, -1]])
    slope = (values[-1] - values[0]) / ((knots[-1] - knots[0]) or 1.0)
    end_values = values[[0, -1]] + slope * (ends - knots[[0, -1]])  # So that a line stays one.
    exact = np.sort(np.append(np.add.reduceat(knots, starts) / sizes, ends))
    heights = np.insert(end_values, 1, np.add.reduceat(values, starts) / sizes)
    rounded = np.insert(ends, 1, blurred(exact)[1:-1].clip(*ends))
    return rounded, np.interp(rounded, exact, heights)
