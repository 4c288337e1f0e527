"""The objective near an iterate, and what its curvature says: freedoms, and the evidence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats, Positions
from ..blocks import LONG_BLOCK, blocks
from ..cholesky import BorderedCholesky, Cholesky
from ..sample import Sample
from ..stored.predictor import Predictor
from .iterate import Iterate


class Levels(NamedTuple):
    """The rows of J'WJ for the levels of an absorbed factor."""

    border: Floats  # Against the other parameters.
    diagonal: Floats


class Quadratic(NamedTuple):
    """Its matrices are of the parameters that are not absorbed."""

    gradient: Floats  # Of the log likelihood.
    information: Floats  # J'WJ
    charges: Floats
    unpenalised: Floats  # H less diag(lambda): J'WJ, and the parts' charges and restraints.
    levels: Levels | None
    log_normaliser: float

    def factorised(self, precisions: Floats) -> Cholesky | BorderedCholesky:
        """Return H at these precisions."""
        size = len(self.unpenalised)
        hessian = self.unpenalised.copy()
        hessian.flat[:: size + 1] += precisions[:size]
        if self.levels is None:
            return Cholesky(hessian)
        border, diagonal = self.levels
        return BorderedCholesky(hessian, border, diagonal + precisions[size:])

    def pull(self, precisions: Floats, theta: Floats) -> Floats:
        """Return the gradient of the penalty, with the charges."""
        size = len(self.charges)
        pull = precisions * theta
        pull[:size] += self.charges @ theta[:size]
        return pull


def expand(sample: Sample, iterate: Iterate, weight: Floats | None = None) -> Quadratic:
    """`weight` stands in for the family's W."""
    score, own_weight = iterate.family.derivatives(sample.observed, iterate.eta)
    weight = own_weight if weight is None else weight
    gradient, information, levels = sum_over_rows(sample, iterate.predictor, score, weight)

    charges = np.zeros(information.shape)
    unpenalised = information.copy()
    log_normaliser = 0.0
    for part, own in zip(iterate.parts, iterate.predictor.spans, strict=True):
        if extras := part.extras(information[own, own], sample.x, weight):
            charges[own, own] = extras.charge
            unpenalised[own, own] += extras.charge + extras.restraint
            log_normaliser += extras.log_normaliser
    return Quadratic(gradient, information, charges, unpenalised, levels, log_normaliser)


def sum_over_rows(
    sample: Sample, predictor: Predictor, score: Floats, weight: Floats
) -> tuple[Floats, Floats, Levels | None]:
    """Return J'score, and J'WJ with any absorbed levels apart."""
    size = predictor.dense_size
    absorbed = predictor.absorbed

    gradient = np.zeros(size)
    information = np.zeros((size, size))
    border = np.zeros((absorbed.levels if absorbed else 0, size))
    for rows in blocks(sample.size, LONG_BLOCK):
        jacobian = predictor.jacobian(sample.x[:, rows])
        gradient += jacobian.gradient(score[:, rows])
        information += jacobian.information(weight[:, :, rows])
        if absorbed:
            weighted = jacobian.times(weight[0, :, rows])
            _add_by_level(border, absorbed.codes(sample.x[:, rows]), weighted.T)

    if not absorbed:
        return gradient, information, None
    codes = absorbed.codes(sample.x)
    gradient = np.append(gradient, np.bincount(codes, score[0], absorbed.levels))
    diagonal = np.bincount(codes, weight[0, 0], absorbed.levels).astype(float)
    return gradient, information, Levels(border, diagonal)


def _add_by_level(totals: Floats, codes: Positions, rows: Floats) -> None:
    present, local = np.unique(codes, return_inverse=True)
    members = scipy.sparse.csr_array((np.ones(codes.size), (local, np.arange(codes.size))))
    totals[present] += members @ rows


def objective(sample: Sample, iterate: Iterate, near: Quadratic) -> float:
    theta = iterate.predictor.theta
    penalty = float(theta @ near.pull(iterate.precisions, theta)) / 2
    return iterate.family.loss(sample.observed, iterate.eta) + penalty


def freedoms(precisions: Floats, hessian: Cholesky | BorderedCholesky) -> Floats:
    """Return gamma: for each parameter, the share of it that the data decide, not its prior."""
    return np.maximum(1 - precisions * hessian.inverse_diagonal(), 1e-10)


def evidence_cost(sample: Sample, iterate: Iterate, hessian: Cholesky | BorderedCholesky) -> float:
    """Return minus the log of the marginal likelihood, by Laplace's approximation.

    The quadratic's `log_normaliser` is still to be taken from it.
    """
    family = iterate.family.judge(sample.observed, iterate.eta)
    precisions = iterate.precisions
    of_data = family.loss(sample.observed, iterate.eta) + family.spread_cost(sample.observed)
    of_prior = (precisions @ iterate.predictor.theta**2 - np.log(precisions).sum()) / 2
    return float(of_data + of_prior + hessian.log_determinant() / 2)
