"""How well the variances of random intercepts are known, and the degrees of freedom that follow.

All of it comes from REML's expected information, as in Satterthwaite's approximation.
"""

from __future__ import annotations

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..fit.hessian import Cholesky
from ..fit.marginal import MarginalErrors, integrated_place
from ..fit.result import FitResult
from ..records import VarianceComponents
from ..terms.predictor import LinearPredictor
from ..terms.random import RandomIntercept

_TAILS = np.array([0.025, 0.975])


def variance_components(
    fit: FitResult, residual_df: float, marginal: MarginalErrors | None
) -> VarianceComponents | None:
    randoms = fit.predictor.of_kind(RandomIntercept)
    if not randoms:
        return None
    covariance = fit.hessian.inverse()
    traces, squares = _edf_by_block(fit.predictor, fit.hessian, covariance)
    uncertainty = _uncertainty(traces, squares, residual_df if fit.family.has_scale else np.inf)

    variances = np.array([1 / random.smoothing[0] for random in randoms.values()])
    relative = uncertainty.diagonal()[:-1].copy()
    sd_covariances = np.zeros((len(randoms), len(covariance)))
    if marginal:  # The quadrature has its own variance for one of them.
        is_integrated = np.array(list(randoms)) == integrated_place(fit.model)
        by_curvature = 4 * marginal.sd_variance / variances[is_integrated]
        relative[is_integrated] = np.maximum(relative[is_integrated], by_curvature)
        sd_covariances[is_integrated] = marginal.sd_covariance
    reliabilities = np.clip(squares.diagonal() / traces, 1e-100, 1)
    bounds = _bounds(variances, relative, reliabilities)
    sd_variances = variances * relative / 4
    return VarianceComponents(covariance, uncertainty, bounds, sd_variances, sd_covariances)


def _edf_by_block(
    predictor: LinearPredictor, hessian: Cholesky, covariance: Floats
) -> tuple[Floats, Floats]:
    """Return, by block, the traces and sums of squares of I - lambda^(1/2) H^-1 lambda^(1/2)."""
    roots = np.sqrt(predictor.smoothing)
    randoms = predictor.of_kind(RandomIntercept).items()
    dense = [predictor.spans[place] for place, random in randoms if not random.is_absorbed]
    scaled = roots[: len(covariance), None] * covariance
    edf = np.eye(len(covariance)) - scaled * roots[: len(covariance)]
    traces = [edf[block, block].trace() for block in dense]
    squares = np.array([[(edf[a, b] ** 2).sum() for b in dense] for a in dense])
    if predictor.absorbed:  # Its block is diag(diagonal) - loadings V loadings'.
        diagonal = 1 - predictor.absorbed.smoothing / hessian.level_diagonal
        loadings = roots[-1] * hessian.loadings
        inherited = (loadings @ covariance * loadings).sum(axis=1)
        gram = loadings.T @ loadings
        among_inherited = np.vdot(gram @ covariance, covariance @ gram)
        squares = np.pad(squares.reshape(len(dense), len(dense)), (0, 1))
        squares[-1, -1] = diagonal @ (diagonal - 2 * inherited) + among_inherited
        crossed = [np.vdot(scaled[span] @ gram, scaled[span]) for span in dense]
        squares[-1, :-1] = squares[:-1, -1] = crossed
        traces.append((diagonal - inherited).sum())
    np.fill_diagonal(squares, np.maximum(squares.diagonal(), 1e-100))
    return np.maximum(traces, 1e-50), squares


def _uncertainty(traces: Floats, squares: Floats, residual_df: float) -> Floats:
    """Invert the information of the log variances. A known phi has infinite degrees of freedom."""
    information = np.pad(squares, (0, 1))
    information[-1, :-1] = information[:-1, -1] = traces - squares.sum(axis=1)
    information[-1, -1] = max(min(residual_df, 1e100) - traces.sum() + squares.sum(), 1e-3)
    sizes = np.sqrt(np.outer(information.diagonal(), information.diagonal()))
    return 2 * np.linalg.inv(information / sizes + 1e-9 * np.eye(len(sizes))) / sizes


def _bounds(variances: Floats, relative: Floats, reliabilities: Floats) -> Floats:
    """Return the intervals of the random intercepts' standard deviations.

    The variance of a level's mean, intercept and noise together, is nearly a chi-square.

    Unlike an interval for the logarithm, this still says something where the estimate is 0.
    """
    totals = variances / reliabilities
    df = np.maximum(2 / (relative * reliabilities**2), 1)[:, None]
    of_totals = totals[:, None] * df / scipy.special.chdtri(df, _TAILS)
    return np.sqrt(np.maximum(of_totals - (totals - variances)[:, None], 0))
