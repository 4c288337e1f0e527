"""The variance of any function of a fit. Nothing here knows which table or figure asks."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arguments import check_level
from ..._base.arrays import Floats
from .quantities import Gradients, Quantity
from .stored.records import GamFit, Half, Posterior


class Estimate(NamedTuple):
    value: Floats
    se: Floats
    degrees: float  # Of freedom, for Student's t.
    own_se: Floats  # By the fit's own covariance, without the halves.

    def margins(self, level: float) -> Floats:
        """Return the distances to the lower and the upper bound: (2, ...)."""
        tails = 0.5 + check_level(level) * np.array([-0.5, 0.5])
        return np.multiply.outer(scipy.special.stdtrit(self.degrees, tails), self.se)

    def bounds(self, level: float) -> Floats:
        return self.value + self.margins(level)

    @property
    def p_values(self) -> Floats:
        """Two-sided, against 0."""
        with np.errstate(all="ignore"):
            ratios = np.where(self.value == 0, 0, np.abs(self.value) / self.se)
        return 2 * scipy.special.stdtr(self.degrees, -ratios)


def estimate(fit: GamFit, quantity: Quantity) -> Estimate:
    """The variance is the fit's own, or the halves' mean squared distance if that is larger."""
    posterior = fit.posterior
    with np.errstate(all="ignore"):  # Rows with a missing value give NaN.
        value = quantity.value(posterior.predictor)
        own = np.hstack([_variances(posterior, g) for g in quantity.gradients(posterior.predictor)])
        variance = own
        if fit.resampling:
            halves = fit.resampling.halves
            squares = sum((_in_half(quantity, half, posterior) - value) ** 2 for half in halves)
            variance = np.maximum(own, squares / len(halves))
    return Estimate(value, np.sqrt(variance), error_degrees(fit), np.sqrt(own))


def error_degrees(fit: GamFit) -> float:
    """Return the fewest degrees of freedom that any source of the errors has."""
    posterior = fit.posterior
    of_scale = posterior.degrees if fit.family.has_scale else math.inf
    of_groups = posterior.groups - 1 if posterior.groups else math.inf
    of_halves = len(fit.resampling.halves) if fit.resampling else math.inf
    return min(of_scale, of_groups, of_halves)


def _variances(posterior: Posterior, gradients: Gradients) -> Floats:
    dense, levels = gradients
    c, parameters, n = dense.shape
    of_levels = np.zeros((c, n))
    if levels is not None:
        dense = dense - (levels @ posterior.loadings).reshape(c, n, parameters).swapaxes(1, 2)
        of_levels = (levels.power(2) @ posterior.level_variances).reshape(c, n)
    return np.maximum((posterior.covariance @ dense * dense).sum(axis=1), 0) + of_levels


def _in_half(quantity: Quantity, half: Half, posterior: Posterior) -> Floats:
    is_by_place = quantity.is_of_one_summand
    return quantity.value(half.aligned(posterior.predictor) if is_by_place else half.predictor)
