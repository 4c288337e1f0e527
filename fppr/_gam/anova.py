"""Wald's test of each named part against no effect."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from .._base.arrays import Floats
from .cholesky import Cholesky, triangle_of
from .layout import Layout
from .quantities import CurveValues, Hypothesis
from .stored.predictor import Tested
from .stored.records import GamFit
from .stored.summands import Linear, Ridge, Smooth
from .uncertainty import (
    LEAST_P,
    Estimate,
    adjusted_error,
    conditioned,
    estimate,
    joint_degrees,
    own_covariance,
)


def anova(fit: GamFit) -> pd.DataFrame:
    names = pd.Index([own.name for own in fit.posterior.predictor.tested.values()], dtype=object)
    return pd.DataFrame(fit.statistics.tests, names, ["edf", "statistic", "p_value"], copy=True)


def wald_tests(fit: GamFit) -> Floats:
    tests = [wald_test(fit, *pair) for pair in fit.posterior.predictor.tested.items()]
    return np.reshape(tests, (-1, 3))


def wald_test(fit: GamFit, place: int, summand: Tested) -> list[float]:
    """Return the edf that are tested, the statistic and the p-value."""
    posterior = fit.posterior
    hypothesis = _hypothesis(fit, place, summand)
    count = hypothesis.matrix.shape[1]
    if isinstance(summand, Linear):
        edf = rank = float(count)
    else:
        others = count - summand.coefficients.size
        edf = float(posterior.edf[place]) + others
        rank = reference_rank(summand, float(posterior.edf[place])) + others
    if count == 0 or posterior.is_saturated:
        return [edf, math.nan, math.nan]

    slopes = hypothesis.slopes(posterior.predictor)
    root = Cholesky(own_covariance(posterior, slopes) + 1e-300 * np.eye(count)).inverse_root()
    whitened = replace(hypothesis, matrix=hypothesis.matrix @ root.T)
    chi_square = float((whitened.value(posterior.predictor) ** 2).sum())
    by_halves = _by_halves(fit, place, summand, whitened)
    chi_square /= max(by_halves, 1 + _added_by_bends(fit, summand, whitened) / rank)
    # A curve's penalised coefficients would hide that its column varies only between levels.
    degrees = joint_degrees(fit, slopes if isinstance(summand, Linear) else slopes[:, :1])

    return [edf, *statistic_and_p_value(fit, chi_square, rank, degrees)]


def statistic_and_p_value(
    fit: GamFit, chi_square: float, rank: float, degrees: float
) -> tuple[float, float]:
    ratio = chi_square / rank
    if groups := fit.posterior.groups:  # Hotelling's correction: the covariance rests on few.
        spare = groups - rank
        if spare < 1:
            return math.nan, math.nan
        ratio *= spare / (groups - 1)
        degrees = min(degrees, spare)
    if math.isinf(degrees):
        return chi_square, max(scipy.special.chdtrc(rank, chi_square), LEAST_P)
    statistic = ratio if fit.family.has_scale else chi_square
    return statistic, max(scipy.special.fdtrc(rank, degrees, ratio), LEAST_P)


def _hypothesis(fit: GamFit, place: int, summand: Tested) -> Hypothesis:
    """Alone, a term's coefficients are its effect at the first level of whatever it interacts with.

    So the interactions that contain it are tested with it.
    """
    posterior = fit.posterior
    predictor = posterior.predictor
    places = [place, *_containing(fit, summand)]
    size = sum(predictor.summands[own].coefficients.size for own in places)
    hypothesis = Hypothesis(places, np.eye(size))
    if not isinstance(summand, Linear):
        return hypothesis
    hypothesis = Hypothesis(places, _testable(fit, places, size))
    if hypothesis.matrix.size == 0:
        return hypothesis
    triangle = triangle_of(conditioned(posterior, hypothesis.slopes(predictor)))
    return Hypothesis(places, scipy.linalg.solve_triangular(triangle, hypothesis.matrix.T, "T").T)


def _containing(fit: GamFit, summand: Tested) -> list[int]:
    if isinstance(summand, Ridge):
        return []
    layout = Layout.of(fit.data.predictors)
    own = layout.part(summand.name).expressions
    linear = fit.posterior.predictor.of_kind(Linear)
    return [place for place, other in linear.items() if own < layout.part(other.name).expressions]


def _testable(fit: GamFit, places: list[int], size: int) -> Floats:
    """Leave out what an aliased column of another term would take over, were these dropped."""
    aliases = fit.posterior.aliases
    if aliases is None:
        return np.eye(size)
    predictor = fit.posterior.predictor
    layout = Layout.of(fit.data.predictors)
    tested = [predictor.of_kind(Linear)[place] for place in places]
    own = layout.part(tested[0].name).expressions
    dropped = [
        c for part in layout.of_kind("linear") if own <= part.expressions for c in part.columns
    ]
    others = aliases.matrix[~np.isin(aliases.columns, dropped)]
    taken = np.hstack([np.kron(np.eye(predictor.k), others[:, each.columns]) for each in tested])
    taken = taken[np.abs(taken).max(axis=1, initial=0) > 1e-7]
    return scipy.linalg.null_space(taken, 1e-7) if len(taken) else np.eye(size)


def reference_rank(curve: Smooth | Ridge, edf: float) -> float:
    """Count the freedoms that a curve had to fit noise with, its direction's among them."""
    k = len(curve.coefficients)
    freedom = max(edf, k)
    if isinstance(curve, Ridge):
        return freedom + curve.direction.size - 1
    return freedom + min(freedom - k, 1)  # Choosing how much to bend is a freedom too.


def _added_by_bends(fit: GamFit, summand: Tested, whitened: Hypothesis) -> float:
    """Return how much the ridges' shrunken bends add to another part's expected chi-square."""
    if fit.undersmoothed is None or isinstance(summand, Ridge):
        return 0.0
    errors = adjusted_error(fit.undersmoothed, whitened, whitened.value(fit.posterior.predictor))
    return float(np.sum(errors**2 - 1))


def _by_halves(fit: GamFit, place: int, summand: Tested, whitened: Hypothesis) -> float:
    """Return how much the halves add to the variance of a part, on average."""
    if not fit.resampling:
        return 1.0
    predictor = fit.posterior.predictor
    if not isinstance(summand, Linear):
        shown = fit.family.link.shown(predictor.k)
        return variance_ratio(estimate(fit, CurveValues(place, summand.basis.knots, shown)))
    # A mean of squares, before any floor, is the same for every coding.
    values = [whitened.value(half.aligned(predictor)) for half in fit.resampling.halves]
    return max(float(np.mean((values - whitened.value(predictor)) ** 2)), 1.0)


def variance_ratio(found: Estimate) -> float:
    return float(np.mean(((found.se + 1e-150) / (found.own_se + 1e-150)) ** 2))
