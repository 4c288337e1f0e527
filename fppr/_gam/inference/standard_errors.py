"""The standard error of any function of a fit. Nothing here knows which table or figure asks."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..._base.arguments import check_level
from ..._base.arrays import Floats
from ..fit.hessian import Cholesky
from ..records import GamFit, HalfSample, Posterior
from ..terms.linear import Linear
from .quantities import (
    Average,
    Combinations,
    Contrast,
    CurveValues,
    Hypothesis,
    LinearCoefficients,
    Means,
    Quantity,
)
from .variances import conditioned, error_df, own_covariance, own_variance

MIN_P_VALUE = sys.float_info.min  # No p-value is 0.
_CLEAR = 2  # Standard errors.


class Estimate(NamedTuple):
    value: Floats
    se: Floats
    df: Floats | float  # For Student's t.
    own_se: Floats  # By the fit's own covariance, without the halves.

    def margins(self, level: float) -> Floats:
        """Return the distances to the lower and the upper bound: (2, ...)."""
        margin = scipy.special.stdtrit(self.df, 0.5 + check_level(level) / 2) * self.se
        return np.array([-margin, margin])

    def bounds(self, level: float) -> Floats:
        return self.value + self.margins(level)

    @property
    def p_values(self) -> Floats:
        """Two-sided, against 0."""
        with np.errstate(all="ignore"):
            ratios = np.where(self.value == 0, 0 * self.se, np.abs(self.value) / self.se)
        return np.maximum(2 * scipy.special.stdtr(self.df, -ratios), MIN_P_VALUE)


def interval_table(estimated: Estimate, bounds: Floats, exponentiate: bool) -> pd.DataFrame:
    """Return a row for each number. The error of an exponential is by the delta method."""
    value = estimated.value
    se = estimated.se
    if exponentiate:
        with np.errstate(over="ignore"):
            value = np.exp(value)
            bounds = np.exp(bounds)
            se = se * value
    columns = {"estimate": value, "se": se, "lower": bounds[0], "upper": bounds[1]}
    columns["p_value"] = estimated.p_values
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def within_sign(bounds: Floats, signs: Floats | int) -> Floats:
    """End intervals at 0, where a constraint allows nothing beyond it."""
    return np.where(bounds * signs < 0, 0.0, bounds)


def estimate(fit: GamFit, quantity: Quantity) -> Estimate:
    """Return a quantity's value, with an error that allows for the search and for shrinkage."""
    if _is_of_coefficients(fit, quantity) and not fit.is_earlier:
        estimated = _own_estimate(fit, fit.posterior, quantity)
        return estimated._replace(se=estimated.se * math.sqrt(search_inflation(fit)))
    estimated = with_halves(fit, quantity)
    if fit.unshrunk and _may_be_shrunk(fit, quantity):
        return _allowing_for_shrinkage(fit, quantity, estimated, fit.unshrunk)
    if fit.undersmoothed and _was_widened(fit, quantity):
        return _holding(estimated, _own_estimate(fit, fit.undersmoothed, quantity))
    return estimated


def with_halves(fit: GamFit, quantity: Quantity) -> Estimate:
    """Estimate a quantity, with an error that allows for the search.

    The variance is the fit's own, or the halves' mean squared distance if that is larger.
    """
    estimated = _own_estimate(fit, fit.posterior, quantity)
    if not fit.half_samples:
        return estimated
    with np.errstate(all="ignore"):
        values = [_in_half(quantity, half, fit.posterior) for half in fit.half_samples.halves]
        of_halves = sum((value - estimated.value) ** 2 for value in values) / len(values)
        return estimated._replace(se=np.maximum(estimated.se, np.sqrt(of_halves)))


def search_inflation(fit: GamFit) -> float:
    """Return the factor by which the halves raise the covariance of the linear coefficients.

    It is one number for all of them, so that their tests, contrasts and `vcov` agree. The two
    halves of a split are independent, so their difference has four times the full fit's variance.
    It leaves out the bias that they share, which is that of half as many rows.
    """
    predictor = fit.posterior.predictor
    places = list(predictor.of_kind(Linear))
    if not (fit.half_samples and places):
        return 1.0
    count = sum(predictor.terms[place].size for place in places)
    hypothesis = whitened(fit.posterior, Hypothesis(places, np.eye(count)))
    values = [_in_half(hypothesis, half, fit.posterior) for half in fit.half_samples.halves]
    differences = [one - other for one, other in zip(values[::2], values[1::2], strict=False)]
    return max(float(np.mean(np.square(differences))) / 4, 1.0) if differences else 1.0


def whitened(posterior: Posterior, hypothesis: Hypothesis) -> Hypothesis:
    """Return combinations that span the same, and whose own covariance is the identity."""
    predictor = posterior.predictor
    # Columns of very different sizes would leave the covariance too ill conditioned to factorise.
    triangle = np.linalg.qr(conditioned(posterior, hypothesis.slopes(predictor)), mode="r")
    matrix = scipy.linalg.solve_triangular(triangle, hypothesis.matrix.T, "T").T
    covariance = own_covariance(posterior, replace(hypothesis, matrix=matrix).slopes(predictor))
    root = Cholesky.of(covariance + 1e-300 * np.eye(len(covariance))).inverse_root()
    return replace(hypothesis, matrix=matrix @ root.T)


def _own_estimate(fit: GamFit, posterior: Posterior, quantity: Quantity) -> Estimate:
    with np.errstate(all="ignore"):  # Rows with a missing value give NaN.
        variance, df = own_variance(posterior, quantity)
        se = np.sqrt(variance)
        return Estimate(quantity.value(posterior.predictor), se, np.minimum(error_df(fit), df), se)


def _in_half(quantity: Quantity, half: HalfSample, posterior: Posterior) -> Floats:
    is_by_place = quantity.is_of_one_term
    return quantity.value(half.aligned(posterior.predictor) if is_by_place else half.predictor)


def _is_of_coefficients(fit: GamFit, quantity: Quantity) -> bool:
    if isinstance(quantity, Contrast):
        return set(quantity.moved_columns) <= set(fit.formula_terms.columns("linear"))
    if isinstance(quantity, (Combinations, CurveValues)):
        return isinstance(fit.posterior.predictor.terms[quantity.place], Linear)
    return isinstance(quantity, LinearCoefficients) and bool(
        fit.posterior.predictor.of_kind(Linear)
    )


def _may_be_shrunk(fit: GamFit, quantity: Quantity) -> bool:
    """Tell whether a quantity's error must allow for slopes that were shrunk away.

    The bands of a fit with terms cover as they are. Without any, the penalty took the slopes.
    """
    if isinstance(quantity, Contrast):
        return _moves_a_ridge(fit, quantity)
    has_found_none = not fit.posterior.predictor.pursuit and fit.options.nterms != 0
    return has_found_none and isinstance(quantity, (Means, Average))


def _moves_a_ridge(fit: GamFit, contrast: Contrast) -> bool:
    return not set(contrast.moved_columns).isdisjoint(fit.formula_terms.projected)


def _allowing_for_shrinkage(
    fit: GamFit, quantity: Quantity, estimated: Estimate, unshrunk: Posterior
) -> Estimate:
    """Allow for the error of the fit with free slopes, and for the distance to it.

    Where the pursuit has missed a column's slope, a contrast is that fit's own.
    """
    free = _own_estimate(fit._replace(posterior=unshrunk), unshrunk, quantity)
    distance = np.abs(free.value - estimated.value)
    is_plain = not (fit.formula_terms.named or fit.is_earlier)
    if is_plain and isinstance(quantity, Contrast):
        is_clear = (distance > _CLEAR * np.maximum(free.se, estimated.se)).any()
        if is_clear or not fit.posterior.predictor.pursuit:
            return free
    return _at_least(estimated, np.hypot(free.se, distance))


def _was_widened(fit: GamFit, quantity: Quantity) -> bool:
    if isinstance(quantity, Contrast):
        return not _moves_a_ridge(fit, quantity)
    return isinstance(quantity, LinearCoefficients)


def _holding(estimated: Estimate, other: Estimate) -> Estimate:
    """Widen an error until its 95% interval holds another fit's."""
    distance = np.abs(other.value - estimated.value)
    to_far_bound = other.se + distance / scipy.special.ndtri(0.975)
    return _at_least(estimated, np.maximum(np.hypot(other.se, distance), to_far_bound))


def _at_least(estimated: Estimate, error: Floats) -> Estimate:
    return estimated._replace(se=np.where(error > estimated.se, error, estimated.se))
