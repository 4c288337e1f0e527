"""Enters the records in the file format, with the checks that a loaded fit must pass."""

from __future__ import annotations

import math

from ...._storage.checks import require_finite, require_that
from ...._storage.records import register
from ..basis import Basis
from .earlier import Rectangles, SharedBasisPosterior
from .records import GamFit, GamOptions, Posterior
from .summands import Intercept, Predictor, Ridge


def _check_fit(fit: GamFit) -> None:
    n, p = fit.data.x.shape
    require_finite(fit, offset=(n,))
    _check_posterior(fit.posterior, fit.family.link.width(len(fit.observed.y)), p)
    has_its_classes = not fit.classes or len(fit.classes.labels) == len(fit.data.y)
    require_that(has_its_classes, "its classes differ")


def _check_posterior(posterior: Posterior, k: int, p: int) -> None:
    summands = posterior.predictor.summands
    require_that(isinstance(summands[0], Intercept), "it has no intercept")
    for summand in summands:
        summand.check(k, p)
    size = posterior.predictor.theta.size
    require_finite(posterior, covariance=(size, size), edf=(len(summands),))
    require_finite(posterior.scaling, centre=(p,))
    require_finite(posterior.scaling, least=math.ulp(0), scale=(p,))
    require_that(posterior.scale > 0 and posterior.degrees > 0, "its scale is invalid")


def register_gam_records() -> None:
    register("gam-fit", GamFit, check=_check_fit)
    register("gam-options", GamOptions)
    register("gam-posterior", Posterior)
    register("predictor", Predictor)
    register("intercept", Intercept)
    register("ridge", Ridge)
    register("basis", Basis)
    register("posterior", SharedBasisPosterior)
    register("terms", Rectangles)
