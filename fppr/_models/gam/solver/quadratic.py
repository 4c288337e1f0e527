"""The objective near an iterate, and what its curvature says: freedoms, and the evidence."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...._base.arrays import Floats
from ..blocks import blocks
from ..cholesky import Cholesky
from ..sample import Sample
from .iterate import Iterate


class Quadratic(NamedTuple):
    gradient: Floats  # Of the log likelihood.
    curvature: Floats  # J'WJ + diag(lambda)
    penalty: Floats  # diag(lambda), and the parts' charges.
    hessian: Floats  # H: J'WJ, the penalty, and the parts' restraints.
    log_normaliser: float


def expand(sample: Sample, iterate: Iterate) -> Quadratic:
    predictor = iterate.predictor
    score, weight = iterate.family.derivatives(sample.observed, iterate.eta)
    penalty = np.diag(iterate.precisions)
    gradient = np.zeros(len(penalty))
    curvature = penalty.copy()
    for rows in blocks(sample.weights.size):
        jacobian = predictor.jacobian(sample.x[:, rows])
        gradient += jacobian.gradient(score[:, rows])
        curvature += jacobian.information(weight[:, :, rows])

    hessian = curvature.copy()
    log_normaliser = 0.0
    for part, own in zip(iterate.parts, predictor.spans, strict=True):
        extras = part.extras(curvature[own, own], sample.x, weight)
        penalty[own, own] += extras.charge
        hessian[own, own] += extras.charge + extras.restraint
        log_normaliser += extras.log_normaliser
    return Quadratic(gradient, curvature, penalty, hessian, log_normaliser)


def objective(sample: Sample, iterate: Iterate, penalty: Floats) -> float:
    theta = iterate.predictor.theta
    return iterate.family.loss(sample.observed, iterate.eta) + float(theta @ penalty @ theta) / 2


def freedoms(iterate: Iterate, near: Quadratic) -> Floats:
    """Return gamma: for each parameter, the share of it that the data decide, not its prior."""
    variances = Cholesky(near.hessian).inverse_diagonal()
    return np.clip(1 - iterate.precisions * variances, 1e-10, 1)


def evidence_cost(sample: Sample, iterate: Iterate, near: Quadratic) -> float:
    """Return minus the log of the marginal likelihood, by Laplace's approximation."""
    family = iterate.family
    precisions = iterate.precisions
    of_data = family.loss(sample.observed, iterate.eta) + family.spread_cost(sample.observed)
    of_prior = (precisions @ iterate.predictor.theta**2 - np.log(precisions).sum()) / 2
    of_volume = Cholesky(near.hessian).log_determinant() / 2
    return float(of_data + of_prior - near.log_normaliser + of_volume)
