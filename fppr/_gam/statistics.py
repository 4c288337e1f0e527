"""Works out, once, what a fit's tables and summary need of its training rows."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import scipy

from .._results.scores import score
from .anova import wald_tests
from .families import Fitted
from .stored.records import GamFit, Statistics


def work_out(fit: GamFit, fitted: Fitted) -> Statistics:
    data = fit.data.training
    family = fit.family
    means = family.link.mean(fitted.eta)[-len(data.y) :]
    used = data.x[data.weights > 0]
    size = data.weights.max() / fitted.observed.weights.max()  # As they were given, as R does.
    return Statistics(
        deviance=float(2 * family.scale * family.loss(fitted.observed, fitted.eta) * size),
        aic=_least_aic(fit, fitted.with_weight()),
        scores=score(
            data._replace(ww=np.ones(len(means))), means, fit.classes, fit.posterior.total_edf
        ),
        ranges=np.array([used.min(axis=0), used.max(axis=0)]),
        are_binary=((data.x == 0) | (data.x == 1)).all(axis=0),
        experience=family.experience(fitted.with_weight()).on_a_grid(),
        tests=wald_tests(fit),
    )


def aic_at(fit: GamFit, fitted: Fitted, factor: float) -> float:
    """Return the AIC with any estimated scale multiplied by a factor."""
    family = fit.family
    parameters = fit.posterior.total_edf + (family.shape is not None) + family.has_scale
    if family.has_scale:
        family = replace(family, scale=family.scale * factor)
    loss = family.loss(fitted.observed, fitted.eta) + family.perfect_loss(fitted.observed)
    return 2 * (loss + parameters)


def _least_aic(fit: GamFit, fitted: Fitted) -> float:
    family = fit.family
    if fit.posterior.is_saturated and family.has_scale:
        return math.nan
    factor = fitted.degrees / fitted.observed.rows  # Where y has units, this is the best.
    usual = aic_at(fit, fitted, factor)
    if family.has_units or not family.has_scale or math.isnan(usual):
        return usual
    found = scipy.optimize.minimize_scalar(
        lambda log: aic_at(fit, fitted, factor * math.exp(log)),
        bounds=(-8, 4),
        options={"xatol": 1e-4},
    )
    return min(usual, float(found.fun))
