"""Works out, once, what a fit's tables and summary need of its training rows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import scipy

from ..._inputs.class_labels import Classes
from ..._inputs.training_data import Training
from ..._results.scores import score
from ..families import Family, Fitted
from ..records import FitStatistics, Posterior


def fit_statistics(
    data: Training, classes: Classes | None, family: Family, posterior: Posterior, fitted: Fitted
) -> FitStatistics:
    means = family.link.mean(fitted.eta)[-len(data.y) :]
    with_weight = fitted.with_weight()
    used = data.x if with_weight is fitted else data.x[data.weights > 0]
    size = data.weights.max() / fitted.observed.weights.max()  # As they were given, as R does.
    one_weight_each = data._replace(ww=np.ones(len(means)))
    return FitStatistics(
        deviance=float(2 * family.scale * family.half_deviance(fitted.observed, fitted.eta) * size),
        aic=_aic(family, posterior, with_weight),
        scores=score(one_weight_each, means, classes, posterior.total_edf),
        ranges=np.array([used.min(axis=0), used.max(axis=0)]),
        are_binary=((data.x == 0) | (data.x == 1)).all(axis=0),
        residual_summary=family.residual_summary(with_weight).on_a_grid(),
    )


def _aic(family: Family, posterior: Posterior, fitted: Fitted) -> float:
    """Use the maximised log-likelihood, and so another scale than the standard errors do."""
    if posterior.is_saturated and family.has_scale:
        return math.nan
    parameters = posterior.total_edf + (family.theta is not None) + family.has_scale
    nobs = fitted.residual_df + posterior.total_edf  # With survey weights, the effective one.
    factor = fitted.residual_df / nobs if family.has_scale else 1  # The best, where y has units.

    def aic_at(log_change: float) -> float:
        rescaled = replace(family, scale=family.scale * factor * math.exp(log_change))
        half_deviance = rescaled.half_deviance(fitted.observed, fitted.eta)
        return 2 * (half_deviance + rescaled.saturated_nll(fitted.observed) + parameters)

    usual = aic_at(0.0)
    if family.is_location_scale or not family.has_scale or math.isnan(usual):
        return usual
    best = scipy.optimize.minimize_scalar(aic_at, bounds=(-8, 4), options={"xatol": 1e-4})
    return min(usual, float(best.fun))
