"""Enters the records in the schema, with the checks that a loaded fit must pass."""

from __future__ import annotations

import math

from ..._storage.checks import require_doubles, require_finite, require_positions, require_that
from ..._storage.records import register
from ..basis import Basis
from ..families import Experience
from .predictor import Predictor
from .records import (
    Aliases,
    GamFit,
    GamOptions,
    Half,
    Posterior,
    Resampling,
    Statistics,
    VarianceComponents,
)
from .summands import Intercept, Linear, PlainLines, Random, Ridge, Smooth
from .trimming import for_pickle


def check_fit(fit: GamFit) -> None:
    n = fit.data.nobs
    p = len(fit.data.predictors.names)
    q = len(fit.data.responses.names)
    k = max(fit.family.link.width(q), 1)  # Proportions are one column, for two classes.
    require_finite(fit, offset=(n if fit.data.rows else 0,), signs=(p,), shapes=(p,))
    _check_posterior(fit.posterior, k, p)
    for freer in filter(None, [fit.unshrunk, fit.undersmoothed]):
        _check_posterior(freer, k, p)
    has_its_classes = not fit.classes or len(fit.classes.labels) == q
    require_that(has_its_classes, "its classes differ")
    if fit.groups is not None:
        require_positions(fit.groups, (n,), n, "groups")
    for half in fit.resampling.halves if fit.resampling else ():
        check_predictor(half.predictor, k, p)
        shape = fit.posterior.edf.shape
        require_finite(half, correlations=shape)
        require_positions(half.matches + 1, shape, len(half.predictor.summands) + 1, "matches")


def _check_with_statistics(fit: GamFit) -> None:
    check_fit(fit)
    p = len(fit.data.predictors.names)
    require_finite(fit.statistics, ranges=(2, p))
    require_doubles(fit.statistics, tests=(len(fit.posterior.predictor.tested), 3))
    require_that(fit.statistics.are_binary.shape == (p,), "its statistics are invalid")


def check_predictor(predictor: Predictor, k: int, p: int) -> None:
    require_that(isinstance(predictor.summands[0], Intercept), "it has no intercept")
    for summand in predictor.summands:
        summand.check(k, p)


def _check_posterior(posterior: Posterior, k: int, p: int) -> None:
    predictor = posterior.predictor
    check_predictor(predictor, k, p)
    size = predictor.dense_size
    require_finite(posterior, covariance=(size, size), edf=(len(predictor.summands),))
    require_finite(posterior.scaling, centre=(p,))
    require_finite(posterior.scaling, least=math.ulp(0), scale=(p,))
    require_that(posterior.scale > 0 and posterior.degrees > 0, "its scale is invalid")
    require_finite(posterior, spread=(p, p))
    if posterior.mixing is not None:
        require_finite(posterior, mixing=(size, size))
    if aliases := posterior.aliases:
        require_positions(aliases.columns, (len(aliases.matrix),), p, "aliases")
        require_finite(aliases, matrix=(aliases.columns.size, p))
    if components := posterior.components:
        parts = len(predictor.of_kind(Random))
        require_finite(components, covariance=(size, size), bounds=(parts, 2))
        require_finite(components, uncertainty=(parts + 1, parts + 1))
    if predictor.absorbed:
        levels = predictor.absorbed.levels
        require_finite(posterior, loadings=(levels, size), level_variances=(levels,))


register("gam-fit", GamFit, check=_check_with_statistics, for_pickle=for_pickle)
register("gam-options", GamOptions)
register("gam-posterior", Posterior)
register("aliases", Aliases)
register("variance-components", VarianceComponents)
register("gam-statistics", Statistics)
register("experience", Experience)
register("resampling", Resampling)
register("half", Half)
register("predictor", Predictor)
register("intercept", Intercept)
register("linear", Linear)
register("plain-lines", PlainLines)
register("smooth", Smooth)
register("ridge", Ridge)
register("random", Random)
register("basis", Basis)
