"""The variance of any function of a fit. Nothing here knows which table or figure asks."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arguments import check_level
from ..._base.arrays import Floats
from .quantities import Quantity
from .stored.records import GamFit


class Estimate(NamedTuple):
    value: Floats
    se: Floats
    degrees: float  # Of freedom, for Student's t.

    def margins(self, level: float) -> Floats:
        """Return the distances to the lower and the upper bound: (2, ...)."""
        tails = 0.5 + check_level(level) * np.array([-0.5, 0.5])
        return np.multiply.outer(scipy.special.stdtrit(self.degrees, tails), self.se)

    def bounds(self, level: float) -> Floats:
        return self.value + self.margins(level)


def estimate(fit: GamFit, quantity: Quantity) -> Estimate:
    posterior = fit.posterior
    with np.errstate(all="ignore"):  # Rows with a missing value give NaN.
        value = quantity.value(posterior.predictor)
        by_block = [
            (posterior.covariance @ gradients * gradients).sum(axis=1)
            for gradients in quantity.gradients(posterior.predictor)
        ]
    variance = np.maximum(np.hstack(by_block), 0)
    degrees = posterior.degrees if fit.family.has_scale else math.inf
    return Estimate(value, np.sqrt(variance), degrees)
