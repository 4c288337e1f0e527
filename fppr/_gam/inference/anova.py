"""Wald's test of each named term against no effect."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
import scipy

from ..._base.arrays import Floats
from ..records import GamFit
from ..terms.linear import Linear
from ..terms.predictor import Tested
from ..terms.ridge import Ridge
from .quantities import CurveValues, Hypothesis
from .standard_errors import MIN_P_VALUE, Estimate, estimate, search_inflation, whitened
from .variances import joint_df


def anova(fit: GamFit) -> pd.DataFrame:
    names = pd.Index([term.name for term in fit.posterior.predictor.tested.values()], dtype=object)
    return pd.DataFrame(wald_tests(fit), names, ["edf", "statistic", "p_value"], copy=True)


def wald_tests(fit: GamFit) -> Floats:
    """Test each named term. A fit that was saved keeps the tests that it had."""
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

    independent = whitened(posterior, hypothesis)
    chi_square = float((independent.value(posterior.predictor) ** 2).sum())
    chi_square /= _by_halves(fit, place, term)
    slopes = (independent if isinstance(term, Linear) else hypothesis).slopes(posterior.predictor)
    # A curve's penalised coefficients would hide that its column varies only between levels.
    df = joint_df(fit, slopes if isinstance(term, Linear) else slopes[:, :1])

    return [edf, *_statistic_and_p_value(fit, chi_square, rank, df)]


def _statistic_and_p_value(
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
    """Return the combinations of coefficients that a term's test sets to 0.

    Alone, a term's coefficients are its effect at the first level of whatever it interacts with.
    So the interactions that contain it are tested with it.
    """
    places = [place, *_containing(fit, term)]
    size = sum(fit.posterior.predictor.terms[k].coefficients.size for k in places)
    is_linear = isinstance(term, Linear)
    return Hypothesis(places, _testable(fit, places, size) if is_linear else np.eye(size))


def _containing(fit: GamFit, term: Tested) -> list[int]:
    if isinstance(term, Ridge):
        return []
    formula_terms = fit.formula_terms
    variables = formula_terms.called(str(term.name)).expressions
    linear = fit.posterior.predictor.of_kind(Linear)
    return [
        place
        for place, other in linear.items()
        if variables < formula_terms.called(other.name).expressions
    ]


def _testable(fit: GamFit, places: list[int], size: int) -> Floats:
    """Leave out what an aliased column of another term would take over, were these dropped."""
    aliases = fit.posterior.aliases
    if aliases is None:
        return np.eye(size)
    predictor = fit.posterior.predictor
    formula_terms = fit.formula_terms
    tested = [predictor.of_kind(Linear)[place] for place in places]
    variables = formula_terms.called(tested[0].name).expressions
    containing = [term for term in formula_terms.of_kind("linear") if variables <= term.expressions]
    dropped = [column for term in containing for column in term.columns]
    others = aliases.matrix[~np.isin(aliases.columns, dropped)]
    taken = np.hstack([np.kron(np.eye(predictor.nlp), others[:, each.columns]) for each in tested])
    taken = taken[np.abs(taken).max(axis=1, initial=0) > 1e-7]
    return scipy.linalg.null_space(taken, 1e-7) if len(taken) else np.eye(size)


def _by_halves(fit: GamFit, place: int, term: Tested) -> float:
    """Return how much the halves add to the variance of a term, on average."""
    if isinstance(term, Linear) or not fit.half_samples:
        return search_inflation(fit)
    return _variance_ratio(estimate(fit, CurveValues(place, term.basis.knots, fit.shown)))


def _variance_ratio(estimated: Estimate) -> float:
    return float(np.mean(((estimated.se + 1e-150) / (estimated.own_se + 1e-150)) ** 2))
