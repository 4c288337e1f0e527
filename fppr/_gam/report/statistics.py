"""Works out, once, what a fit's tables and summary need of its training rows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import scipy

from ..._results.scores import score
from ..families import Fitted
from ..records import FitStatistics, GamFit


def fit_statistics(fit: GamFit, fitted: Fitted) -> FitStatistics:
    data = fit.data.training
    family = fit.family
    means = family.link.mean(fitted.eta)[-len(data.y) :]
    with_weight = fitted.with_weight()
    used = data.x if with_weight is fitted else data.x[data.weights > 0]
    size = data.weights.max() / fitted.observed.weights.max()  # As they were given, as R does.
    one_weight_each = data._replace(ww=np.ones(len(means)))
    return FitStatistics(
        deviance=float(2 * family.scale * family.half_deviance(fitted.observed, fitted.eta) * size),
        aic=_least_aic(fit, with_weight),
        scores=score(one_weight_each, means, fit.classes, fit.posterior.total_edf),
        ranges=np.array([used.min(axis=0), used.max(axis=0)]),
        are_binary=((data.x == 0) | (data.x == 1)).all(axis=0),
        residual_summary=family.residual_summary(with_weight).on_a_grid(),
    )


def aic_at(fit: GamFit, fitted: Fitted, factor: float) -> float:
    """Return the AIC with any estimated scale multiplied by a factor."""
    family = fit.family
    parameters = fit.posterior.total_edf + (family.theta is not None) + family.has_scale
    if family.has_scale:
        family = replace(family, scale=family.scale * factor)
    nll = family.half_deviance(fitted.observed, fitted.eta) + family.saturated_nll(fitted.observed)
    return 2 * (nll + parameters)


def _least_aic(fit: GamFit, fitted: Fitted) -> float:
    family = fit.family
    if fit.posterior.is_saturated and family.has_scale:
        return math.nan
    nobs = fitted.residual_df + fit.posterior.total_edf  # With survey weights, the effective one.
    factor = fitted.residual_df / nobs  # Where y has units, this is the best.
    usual = aic_at(fit, fitted, factor)
    if family.is_location_scale or not family.has_scale or math.isnan(usual):
        return usual
    found = scipy.optimize.minimize_scalar(
        lambda log: aic_at(fit, fitted, factor * math.exp(log)),
        bounds=(-8, 4),
        options={"xatol": 1e-4},
    )
    return min(usual, float(found.fun))
