"""What the update of Fellner and Schall leaves out: W moves with the fit, and so does det H."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..blocks import blocks
from ..cholesky import BorderedCholesky
from ..sample import Sample
from .iterate import Iterate
from .quadratic import Quadratic

_STEP = 1e-4
_MOST_ROWS = 5000  # With more, it is negligible; unless the parameters grow with the rows.


def drift(sample: Sample, iterate: Iterate, near: Quadratic) -> Floats | float:
    """Return t, such that the evidence is stationary where lambda theta (theta - t) sums to gamma.

    It is the inverse of H times the gradient of log det H. Only one row of eta is allowed for.
    """
    predictor = iterate.predictor
    absorbed = predictor.absorbed
    is_long = sample.size > _MOST_ROWS and not absorbed
    if is_long or iterate.family.has_units or predictor.k > 1 or len(iterate.parts) == 1:
        return 0.0
    above, below = (
        iterate.family.derivatives(sample.observed, iterate.eta + step)[1][0, 0]
        for step in (_STEP, -_STEP)
    )
    pulls = (above - below) / (2 * _STEP)  # The slope of W, and below that times eta's variance.
    hessian = near.factorised(iterate.precisions)
    root = hessian.corner.inverse_root()
    gradient = np.zeros(len(root))
    for rows in blocks(sample.size):
        slopes = predictor.jacobian(sample.x[:, rows]).times(np.ones((1, 1)))
        if absorbed and isinstance(hessian, BorderedCholesky):
            codes = absorbed.codes(sample.x[:, rows])
            dense = root @ (slopes - hessian.loadings[codes].T)
            pulls[rows] *= (dense**2).sum(axis=0) + 1 / hessian.diagonal[codes]
        else:
            pulls[rows] *= ((root @ slopes) ** 2).sum(axis=0)
        gradient += slopes @ pulls[rows]
    if absorbed:
        by_level = np.bincount(absorbed.codes(sample.x), pulls, absorbed.levels)
        gradient = np.append(gradient, by_level)
    is_coefficient = np.concatenate([summand.is_coefficient for summand in predictor.summands])
    return hessian.solve(gradient) * is_coefficient
