"""One step on the parameters, and one on their precisions and the family's own parameters."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...._base.arrays import Floats, Mask
from ..cholesky import Cholesky
from ..parts.part import LEAST_PRECISION, MOST_PRECISION
from ..sample import Sample
from .iterate import Iterate
from .quadratic import Quadratic, expand, objective

LEAST_DAMPING = 1e-8
_GREATEST_CHANGE = 5  # Of a precision in one step, as a factor.


def descend(sample: Sample, iterate: Iterate, near: Quadratic) -> tuple[Iterate, float]:
    """Take a Levenberg-Marquardt step on all parameters, and return what the objective gained."""
    theta = iterate.predictor.theta
    before = objective(sample, iterate, near.penalty)
    downhill = near.gradient - near.penalty @ theta
    brake = near.curvature * _damped_together(iterate)
    damping = iterate.damping
    for _ in range(10):
        change = Cholesky(near.hessian + damping * brake).solve(downhill)
        trial = iterate.moved(sample, theta + change)
        gain = before - objective(sample, trial, near.penalty)
        if gain > -1e-9 * (1 + before):  # So that rounding does not decide at the optimum.
            return trial._replace(damping=max(damping / 5, LEAST_DAMPING)), gain
        damping *= 8
    return iterate, 0.0


def _damped_together(iterate: Iterate) -> Mask:
    """Tell which pairs of parameters are in one part, and are both coefficients or both not."""
    summands = iterate.predictor.summands
    groups = np.concatenate([2 * j + summand.is_coefficient for j, summand in enumerate(summands)])
    return groups[:, None] == groups


def refit_coefficients(sample: Sample, iterate: Iterate) -> Iterate:
    """Take a Newton step on the parameters in which eta is linear, with the others held."""
    near = expand(sample, iterate)
    theta = iterate.predictor.theta
    penalty = np.diag(iterate.precisions)
    free = np.concatenate([part.summand.is_coefficient for part in iterate.parts])
    downhill = near.gradient - penalty @ theta
    change = np.zeros(theta.size)
    change[free] = Cholesky(near.curvature[np.ix_(free, free)]).solve(downhill[free])
    before = objective(sample, iterate, penalty)
    for halvings in range(20):
        trial = iterate.moved(sample, theta + change / 2**halvings)
        if objective(sample, trial, penalty) < before:
            return trial
    return iterate


def retune(sample: Sample, iterate: Iterate, gamma: Floats) -> Iterate:
    """Move the precisions, and the family's parameters, towards the greatest evidence."""
    parts = []
    for part, own in iterate.shares(gamma):
        least = np.maximum(part.precisions / _GREATEST_CHANGE, LEAST_PRECISION)
        most = np.minimum(part.precisions * _GREATEST_CHANGE, MOST_PRECISION)
        precisions = np.minimum(np.maximum(part.wanted_precisions(own), least), most)
        parts.append(replace(part, precisions=precisions))
    family = iterate.family.retuned(iterate.fitted(sample, gamma))
    return iterate._replace(parts=parts, family=family)
