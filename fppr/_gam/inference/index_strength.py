"""Allows for the direction of a weak index, which may have been fitted to noise.

Its curve then rises along that direction by construction, and the direction is less certain than
the curvature of the likelihood says.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import scipy

from ..records import GamFit
from ..tuning import TUNING
from .anova import wald_tests
from .quantities import IndexCoefficients
from .standard_errors import Estimate, estimate


class IndexStrength(NamedTuple):
    """How clearly an index differs from no effect, by its own test."""

    p_value: float
    df: int
    has_a_top: bool  # Whether a sign or a shape tells which end is which.

    @classmethod
    def of(cls, fit: GamFit, place: int) -> IndexStrength:
        ridge = fit.posterior.predictor.ridges[place]
        named = fit.formula_terms.called(str(ridge.name))
        row = list(fit.posterior.predictor.tested).index(place)
        p_value = float(np.nan_to_num(wald_tests(fit)[row, 2], nan=1.0))
        return cls(p_value, ridge.direction.size, any(named.signs) or bool(named.spec.shape))

    @property
    def chi_square(self) -> float:
        return max(float(scipy.special.chdtri(self.df, self.p_value)), 1e-300)

    @property
    def widening(self) -> float:
        """The factor for its coefficients' errors, which grows as Fieller's does for a ratio."""
        by_chance = scipy.special.chdtri(self.df, TUNING.weak_index_level)
        return float(max(1 - by_chance / self.chi_square, TUNING.most_widening**-2) ** -0.5)

    def kept(self, alpha: float) -> float:
        """Return the share of a contrast from which its bound nearer 0 is measured.

        With no effect, that bound then passes 0 as often as the index's own test rejects.
        """
        if self.p_value > alpha and not self.has_a_top:
            return -1.0
        by_chance = scipy.special.chdtri(self.df, alpha) - scipy.special.chdtri(1, alpha)
        return math.sqrt(max(1 - by_chance / self.chi_square, 0))


def direction_estimate(fit: GamFit, place: int) -> Estimate:
    """Estimate the index coefficients of an index, or of a term of the pursuit."""
    estimated = estimate(fit, IndexCoefficients(place, fit.posterior.x_covariance))
    if fit.is_earlier or not fit.posterior.predictor.ridges[place].name:
        return estimated
    widened = IndexStrength.of(fit, place).widening * estimated.own_se
    return estimated._replace(se=np.maximum(estimated.se, widened))
