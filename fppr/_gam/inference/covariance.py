"""The covariance of the dense parameters: the model's own, or a sandwich."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.leave_one_out import leave_one_out
from ..fit.marginal import MarginalErrors
from ..fit.result import FitResult
from ..terms.random import RandomIntercept


def bayesian(fit: FitResult, marginal: MarginalErrors | None) -> Floats:
    """Return the inverse of the Hessian: mgcv's Vp."""
    return marginal.covariance if marginal else fit.hessian.inverse()


def sandwich(
    sample: Sample,
    fit: FitResult,
    weight: Floats,
    extra_penalty: Floats,
    marginal: MarginalErrors | None,
) -> Floats:
    """Trust neither the family's variance nor the independence of a group's rows.

    It is the one-step jackknife, plus the bias that the penalties may cause. For a linear model
    that is HC3, or with groups CR3. The fit's Hessian and the extra penalty must be
    those of this W.
    """
    hessian = fit.hessian
    smoothing = fit.predictor.smoothing
    for place, random in fit.predictor.of_kind(RandomIntercept).items():
        if _is_nested_in_groups(sample, random):  # Then leaving out a group already shows it.
            smoothing[fit.predictor.spans[place]] = 0
    dense = fit.predictor.dense_size
    penalty = extra_penalty + np.diag(smoothing[:dense])
    penalty += hessian.loadings.T * smoothing[dense:] @ hessian.loadings

    bread = hessian.inverse()
    score = marginal.score if marginal else fit.derivatives(sample)[0]
    covariance = leave_one_out(sample, fit, score, weight).jackknife + bread @ penalty @ bread
    if marginal is None:
        return covariance
    to_marginal_bread = marginal.covariance @ hessian.upper.T @ hessian.upper
    return to_marginal_bread @ covariance @ to_marginal_bread.T


def _is_nested_in_groups(sample: Sample, random: RandomIntercept) -> bool:
    if sample.groups is None:
        return False
    codes = random.codes(sample.x)
    group_of_level = np.zeros(random.levels, np.intp)
    group_of_level[codes] = sample.groups
    return bool((group_of_level[codes] == sample.groups).all())
