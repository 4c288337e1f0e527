"""A smooth of one column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...._base.arrays import Floats
from ..stored.summands import Smooth
from .part import FLAT, Part, common_precision, monotone


@dataclass(frozen=True, eq=False)
class SmoothPart(Part):
    """The bends share a precision. The line, which a cyclic curve lacks, is not penalised."""

    summand: Smooth
    shape: int  # 1 for increasing, -1 for decreasing, or 0.

    @classmethod
    def of(cls, smooth: Smooth, shape: int) -> SmoothPart:
        precisions = np.ones(smooth.coefficients.shape)
        if not smooth.is_cyclic:
            precisions[:, 0] = FLAT
        return cls(smooth, precisions.ravel(), shape)

    def inequalities(self) -> Floats | None:
        return monotone(self.summand.basis, self.shape) if self.shape else None

    def wanted_precisions(self, theta: Floats, gamma: Floats) -> Floats:
        bends = self.precisions > FLAT
        return np.where(bends, common_precision(theta[bends], gamma[bends]), FLAT)
