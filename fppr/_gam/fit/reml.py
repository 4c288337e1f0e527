"""The REML score, and what the update of Fellner and Schall leaves out of its gradient."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..._base.blocks import blocks
from .result import FitResult
from .solver import Solver

_STEP = 1e-4  # In eta, for the slope of W.
_MAX_ROWS = 5000  # With more the correction is negligible, unless the parameters grow with them.


def with_reml_score(solver: Solver, gain: float) -> FitResult:
    """Return the result with its score: minus the log marginal likelihood, by Laplace."""
    result = solver.result(gain)
    observed = solver.sample.observed
    family = solver.family.for_comparison(observed, solver.eta)
    of_data = family.half_deviance(observed, solver.eta) + family.dispersion_nll(observed)
    of_prior = (solver.smoothing @ solver.beta**2 - np.log(solver.smoothing).sum()) / 2
    of_hessian = result.hessian.log_determinant() / 2
    return result._replace(reml_score=of_data + of_prior - solver.log_normaliser + of_hessian)


def weight_correction(solver: Solver) -> Floats | None:
    """W moves with the fit, and so does det H. Return H^-1 times the gradient of log det H.

    With that as t, the REML score is stationary where lambda beta (beta - t) adds up to the edf.
    Only one row of eta is allowed for.
    """
    sample = solver.sample
    family = solver.family
    start = solver.start
    absorbed = start.absorbed
    is_long = sample.size > _MAX_ROWS and not absorbed
    if is_long or family.is_location_scale or start.nlp > 1 or len(start.terms) == 1:
        return None
    above, below = (
        family.derivatives(sample.observed, solver.eta + step)[1][0, 0] for step in (_STEP, -_STEP)
    )
    by_eta = (above - below) / (2 * _STEP)  # The slope of W, and below that times eta's variance.

    predictor = solver.predictor()
    hessian = solver.hessian()
    root = hessian.inverse_root()
    gradient = np.zeros(len(root))
    for rows in blocks(sample.size):
        jacobian = predictor.jacobian(sample.x[:, rows]).dense()
        if absorbed:
            codes = absorbed.codes(sample.x[:, rows])
            dense = root @ (jacobian - hessian.loadings[codes].T)
            by_eta[rows] *= (dense**2).sum(axis=0) + 1 / hessian.level_diagonal[codes]
        else:
            by_eta[rows] *= ((root @ jacobian) ** 2).sum(axis=0)
        gradient += jacobian @ by_eta[rows]
    if absorbed:
        by_level = np.bincount(absorbed.codes(sample.x), by_eta, absorbed.levels)
        gradient = np.append(gradient, by_level)
    return hessian.solve(gradient) * predictor.is_coefficient
