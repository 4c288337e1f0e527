"""A smooth of one column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Floats, Mask
from ..stored.summands import Smooth
from .part import FLAT, Part, common_precision, monotone

_OF_RAMP = 0.01  # A precision that lets a wild row go its own way, but not to infinity.


@dataclass(frozen=True, eq=False)
class SmoothPart(Part):
    """The bends share a precision. The line, which a cyclic curve lacks, is not penalised."""

    summand: Smooth
    shape: int  # 1 for increasing, -1 for decreasing, or 0.
    bends: Mask

    @classmethod
    def of(cls, smooth: Smooth, shape: int, ramps: int) -> SmoothPart:
        precisions = np.ones(smooth.coefficients.shape)
        if not smooth.is_cyclic:
            precisions[:, 0] = FLAT
        precisions[:, smooth.basis.size - ramps :] = _OF_RAMP
        return cls(smooth, precisions.ravel(), shape, precisions.ravel() == 1)

    def inequalities(self) -> Floats | None:
        return monotone(self.summand.basis, self.shape) if self.shape else None

    def wanted_precisions(self, theta: Floats, gamma: Floats) -> Floats:
        common = common_precision(theta[self.bends], gamma[self.bends])
        return np.where(self.bends, common, self.precisions)
