"""A random intercept."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Floats
from ..stored.summands import Random
from .part import Part, common_precision


@dataclass(frozen=True, eq=False)
class RandomPart(Part):
    """The levels share a precision: one over their variance."""

    summand: Random

    def wanted_precisions(self, theta: Floats, gamma: Floats) -> Floats:
        return np.full(theta.size, common_precision(theta, gamma))
