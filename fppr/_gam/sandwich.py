"""A covariance that trusts neither the family's variance nor the independence of a group's rows."""

from __future__ import annotations

import numpy as np

from .._base.arrays import Floats
from .cholesky import BorderedCholesky
from .sample import Sample
from .solver.influence import leave_out
from .solver.iterate import Iterate
from .solver.marginal import Marginal
from .solver.quadratic import Quadratic
from .stored.summands import Random


def sandwich(
    sample: Sample, iterate: Iterate, near: Quadratic, weight: Floats, marginal: Marginal | None
) -> Floats:
    """Add how the fit moves without each row or group, and the bias that the priors may cause.

    The first is HC3 for a linear model. `near` was expanded with this W.
    """
    precisions = iterate.precisions
    hessian = near.factorised(precisions)
    for place, random in iterate.predictor.of_kind(Random).items():
        if _lies_within_groups(sample, random):  # Then leaving out a group already shows it.
            precisions[iterate.predictor.spans[place]] = 0

    size = len(near.charges)
    penalty = near.charges + np.diag(precisions[:size])
    if isinstance(hessian, BorderedCholesky):
        penalty += hessian.loadings.T * precisions[size:] @ hessian.loadings
    inverse = hessian.corner.inverse()
    score = marginal.score if marginal else None
    covariance = (
        leave_out(sample, iterate, near, weight, score).scatter + inverse @ penalty @ inverse
    )
    if marginal is None:
        return covariance
    lower = hessian.corner.lower
    other_bread = marginal.covariance @ lower @ lower.T
    return other_bread @ covariance @ other_bread.T


def _lies_within_groups(sample: Sample, random: Random) -> bool:
    if sample.groups is None:
        return False
    codes = random.codes(sample.x)
    group_of_level = np.zeros(random.levels, np.intp)
    group_of_level[codes] = sample.groups
    return bool((group_of_level[codes] == sample.groups).all())
