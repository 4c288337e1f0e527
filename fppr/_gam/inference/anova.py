"""Wald's test of each named term against no effect."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from ..._base.arrays import Floats
from ..fit.hessian import Cholesky
from ..records import GamFit
from ..terms.linear import Linear
from ..terms.predictor import Tested
from ..terms.ridge import Ridge
from .quantities import CurveValues, Hypothesis
from .standard_errors import (
    MIN_P_VALUE,
    Estimate,
    adjusted_error,
    conditioned,
    estimate,
    joint_df,
    own_covariance,
)


def anova(fit: GamFit) -> pd.DataFrame:
    names = pd.Index([term.name for term in fit.posterior.predictor.tested.values()], dtype=object)
    return pd.DataFrame(wald_tests(fit), names, ["edf", "statistic", "p_value"], copy=True)


def wald_tests(fit: GamFit) -> Floats:
    """A fit that was saved keeps the tests that it had."""
    if fit.statistics.tests is not None:
        return fit.statistics.tests
    tests = [wald_test(fit, *pair) for pair in fit.posterior.predictor.tested.items()]
    return np.reshape(tests, (-1, 3))


def wald_test(fit: GamFit, place: int, term: Tested) -> list[float]:
    """Return the edf that are tested, the statistic and the p-value."""
    posterior = fit.posterior
    hypothesis = _hypothesis(fit, place, term)
    count = hypothesis.matrix.shape[1]
    if isinstance(term, Linear):
        edf = rank = float(count)
    else:
        others = count - term.coefficients.size
        edf = float(posterior.edf[place]) + others
        rank = term.reference_df(float(posterior.edf[place])) + others
    if count == 0 or posterior.is_saturated:
        return [edf, math.nan, math.nan]

    slopes = hypothesis.slopes(posterior.predictor)
    root = Cholesky.of(own_covariance(posterior, slopes) + 1e-300 * np.eye(count)).inverse_root()
    whitened = replace(hypothesis, matrix=hypothesis.matrix @ root.T)
    chi_square = float((whitened.value(posterior.predictor) ** 2).sum())
    by_halves = _by_halves(fit, place, term, whitened)
    chi_square /= max(by_halves, 1 + _added_by_smoothing(fit, term, whitened) / rank)
    # A curve's penalised coefficients would hide that its column varies only between levels.
    df = joint_df(fit, slopes if isinstance(term, Linear) else slopes[:, :1])

    return [edf, *statistic_and_p_value(fit, chi_square, rank, df)]


def statistic_and_p_value(
    fit: GamFit, chi_square: float, rank: float, df: float
) -> tuple[float, float]:
    ratio = chi_square / rank
    if groups := fit.posterior.groups:  # Hotelling's correction: the covariance rests on few.
        spare = groups - rank
        if spare < 1:
            return math.nan, math.nan
        ratio *= spare / (groups - 1)
        df = min(df, spare)
    if math.isinf(df):
        return chi_square, max(scipy.special.chdtrc(rank, chi_square), MIN_P_VALUE)
    statistic = ratio if fit.family.has_scale else chi_square
    return statistic, max(scipy.special.fdtrc(rank, df, ratio), MIN_P_VALUE)


def _hypothesis(fit: GamFit, place: int, term: Tested) -> Hypothesis:
    """Alone, a term's coefficients are its effect at the first level of whatever it interacts with.

    So the interactions that contain it are tested with it.
    """
    posterior = fit.posterior
    predictor = posterior.predictor
    places = [place, *_containing(fit, term)]
    size = sum(predictor.terms[own].coefficients.size for own in places)
    hypothesis = Hypothesis(places, np.eye(size))
    if not isinstance(term, Linear):
        return hypothesis
    hypothesis = Hypothesis(places, _testable(fit, places, size))
    if hypothesis.matrix.size == 0:
        return hypothesis
    triangle = np.linalg.qr(conditioned(posterior, hypothesis.slopes(predictor)), mode="r")
    return Hypothesis(places, scipy.linalg.solve_triangular(triangle, hypothesis.matrix.T, "T").T)


def _containing(fit: GamFit, term: Tested) -> list[int]:
    if isinstance(term, Ridge):
        return []
    formula_terms = fit.formula_terms
    own = formula_terms.called(str(term.name)).expressions
    linear = fit.posterior.predictor.of_kind(Linear)
    return [
        place
        for place, other in linear.items()
        if own < formula_terms.called(other.name).expressions
    ]


def _testable(fit: GamFit, places: list[int], size: int) -> Floats:
    """Leave out what an aliased column of another term would take over, were these dropped."""
    aliases = fit.posterior.aliases
    if aliases is None:
        return np.eye(size)
    predictor = fit.posterior.predictor
    formula_terms = fit.formula_terms
    tested = [predictor.of_kind(Linear)[place] for place in places]
    own = formula_terms.called(tested[0].name).expressions
    containing = [term for term in formula_terms.of_kind("linear") if own <= term.expressions]
    dropped = [column for term in containing for column in term.columns]
    others = aliases.matrix[~np.isin(aliases.columns, dropped)]
    taken = np.hstack([np.kron(np.eye(predictor.nlp), others[:, each.columns]) for each in tested])
    taken = taken[np.abs(taken).max(axis=1, initial=0) > 1e-7]
    return scipy.linalg.null_space(taken, 1e-7) if len(taken) else np.eye(size)


def _added_by_smoothing(fit: GamFit, term: Tested, whitened: Hypothesis) -> float:
    """Return how much the smoothing of the ridges adds to another term's expected chi-square."""
    if fit.undersmoothed is None or isinstance(term, Ridge):
        return 0.0
    errors = adjusted_error(fit.undersmoothed, whitened, whitened.value(fit.posterior.predictor))
    return float(np.sum(errors**2 - 1))


def _by_halves(fit: GamFit, place: int, term: Tested, whitened: Hypothesis) -> float:
    """Return how much the halves add to the variance of a term, on average."""
    if not fit.half_samples:
        return 1.0
    predictor = fit.posterior.predictor
    if not isinstance(term, Linear):
        return variance_ratio(estimate(fit, CurveValues(place, term.basis.knots, fit.shown)))
    # A mean of squares, before any floor, is the same for every coding.
    values = [whitened.value(half.aligned(predictor)) for half in fit.half_samples.halves]
    return max(float(np.mean((values - whitened.value(predictor)) ** 2)), 1.0)


def variance_ratio(found: Estimate) -> float:
    return float(np.mean(((found.se + 1e-150) / (found.own_se + 1e-150)) ** 2))
