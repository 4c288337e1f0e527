"""How well the variances of random intercepts are known, and the degrees of freedom that follow.

All of it comes from REML's expected information, as in Satterthwaite's approximation.
"""

from __future__ import annotations

import numpy as np
import scipy

from .._base.arrays import Floats
from .cholesky import BorderedCholesky, Cholesky
from .solver.iterate import Iterate
from .stored.records import VarianceComponents
from .stored.summands import Random

_TAILS = np.array([0.025, 0.975])


def variance_components(
    iterate: Iterate, hessian: Cholesky | BorderedCholesky, degrees: float, sd_variance: float
) -> VarianceComponents | None:
    """`sd_variance` is that of the absorbed intercept's deviation, if quadrature has given one."""
    randoms = iterate.predictor.of_kind(Random)
    if not randoms:
        return None
    covariance = hessian.corner.inverse()
    traces, squares = _shares_of_data(iterate, hessian, covariance)
    uncertainty = _uncertainty(traces, squares, degrees if iterate.family.has_scale else np.inf)

    variances = np.array([1 / iterate.parts[place].precisions[0] for place in randoms])
    relative = uncertainty.diagonal()[:-1].copy()
    relative[-1] = max(relative[-1], 4 * sd_variance / variances[-1])
    reliabilities = np.clip(squares.diagonal() / traces, 1e-100, 1)
    return VarianceComponents(covariance, uncertainty, _bounds(variances, relative, reliabilities))


def _shares_of_data(
    iterate: Iterate, hessian: Cholesky | BorderedCholesky, covariance: Floats
) -> tuple[Floats, Floats]:
    """Return, by block, the traces and sums of squares of I - lambda^(1/2) H^-1 lambda^(1/2)."""
    predictor = iterate.predictor
    roots = np.sqrt(iterate.precisions)
    dense = [predictor.spans[j] for j, own in predictor.of_kind(Random).items() if not own.absorbed]
    scaled = roots[: len(covariance), None] * covariance
    shares = np.eye(len(covariance)) - scaled * roots[: len(covariance)]
    traces = [shares[own, own].trace() for own in dense]
    squares = np.array([[(shares[a, b] ** 2).sum() for b in dense] for a in dense])
    if isinstance(hessian, BorderedCholesky):  # Its block is diag(own) - loadings V loadings'.
        precision = iterate.precisions[-1]
        own = 1 - precision / hessian.diagonal
        loadings = roots[-1] * hessian.loadings
        inherited = (loadings @ covariance * loadings).sum(axis=1)
        gram = loadings.T @ loadings
        squares = np.pad(squares.reshape(len(dense), len(dense)), (0, 1))
        squares[-1, -1] = own @ (own - 2 * inherited) + np.vdot(
            gram @ covariance, covariance @ gram
        )
        crossed = [np.vdot(scaled[span] @ gram, scaled[span]) for span in dense]
        squares[-1, :-1] = squares[:-1, -1] = crossed
        traces.append((own - inherited).sum())
    np.fill_diagonal(squares, np.maximum(squares.diagonal(), 1e-100))
    return np.maximum(traces, 1e-50), squares


def _uncertainty(traces: Floats, squares: Floats, degrees: float) -> Floats:
    """Invert the information of the log variances. A known phi has infinite degrees of freedom."""
    information = np.pad(squares, (0, 1))
    information[-1, :-1] = information[:-1, -1] = traces - squares.sum(axis=1)
    information[-1, -1] = max(min(degrees, 1e100) - traces.sum() + squares.sum(), 1e-3)
    sizes = np.sqrt(np.outer(information.diagonal(), information.diagonal()))
    return 2 * np.linalg.inv(information / sizes + 1e-9 * np.eye(len(sizes))) / sizes


def _bounds(variances: Floats, relative: Floats, reliabilities: Floats) -> Floats:
    """The variance of a level's mean, intercept and noise together, is nearly a chi-square.

    Unlike an interval for the logarithm, this still says something where the estimate is 0.
    """
    totals = variances / reliabilities
    degrees = np.maximum(2 / (relative * reliabilities**2), 1)[:, None]
    of_totals = totals[:, None] * degrees / scipy.special.chdtri(degrees, _TAILS)
    return np.sqrt(np.maximum(of_totals - (totals - variances)[:, None], 0))
