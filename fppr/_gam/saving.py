"""What a file or a pickle holds of a fit, and the checks that a loaded one must pass."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base.arguments import is_per_row
from .._base.arrays import Floats
from .._base.lazy import Lazy
from .._inputs.fitted_only import fitted_only
from .._numerics.blurring import rounded_outwards
from .._storage.checks import require_doubles, require_finite, require_positions, require_that
from .._storage.records import register
from .families import ResidualSummary
from .fit.linear_columns import Aliases
from .inference.anova import wald_tests
from .records import (
    FitStatistics,
    GamFit,
    GamOptions,
    HalfSample,
    HalfSamples,
    Posterior,
    VarianceComponents,
)
from .terms.random import RandomIntercept


def without_rows(fit: GamFit) -> GamFit:
    if fit.data.rows is None:
        return fit
    emptied = _emptied(fit)
    return fit._replace(
        data=fit.data.without_rows(emptied),
        options=fit.options._replace(**emptied),  # type: ignore[arg-type]
        offset=np.empty(0),
        groups=None,
        statistics=fit.statistics._replace(ranges=rounded_outwards(fit.statistics.ranges)),
    )


def _for_file(fit: GamFit) -> GamFit:
    return fit._replace(statistics=fit.statistics._replace(tests=wald_tests(fit)))


def _for_pickle(fit: GamFit) -> GamFit:
    fit = _for_file(fit)
    arguments = fit.options.offset, fit.options.groups
    named = [argument for argument in arguments if isinstance(argument, str)]
    data = fitted_only(fit.data, named)
    if data.call is None or data.call.data is not None:  # Then every row was fitted.
        return fit._replace(data=data)
    emptied = _emptied(fit)
    options = fit.options._replace(**emptied)  # type: ignore[arg-type]
    return fit._replace(data=data.without_frame(emptied), options=options)


def _emptied(fit: GamFit) -> dict[str, Floats]:
    """Return, without their values, the arguments that were given row by row."""
    arguments = {"offset": fit.options.offset, "groups": fit.options.groups}
    return {name: np.empty(0) for name, argument in arguments.items() if is_per_row(argument)}


def _loaded(half_samples: HalfSamples | None, **fields: Any) -> GamFit:
    return GamFit(lazy_half_samples=Lazy.known(half_samples) if half_samples else None, **fields)


def check_fit(fit: GamFit) -> None:
    n = fit.data.nobs
    p = len(fit.data.predictors.names)
    q = len(fit.data.responses.names)
    nlp = max(fit.family.link.nlp(q), 1)  # Proportions are one column, for two classes.
    require_finite(fit, offset=(n if fit.data.rows else 0,), signs=(p,), shapes=(p,))
    for posterior in filter(None, [fit.unshrunk, fit.undersmoothed]):
        _check_posterior(posterior, nlp, p)
    _check_posterior(fit.posterior, nlp, p)
    has_its_classes = not fit.classes or len(fit.classes.labels) == q
    require_that(has_its_classes, "its classes differ")
    if fit.groups is not None:
        require_positions(fit.groups, (n,), n, "groups")
    for half in fit.half_samples.halves if fit.half_samples else ():
        half.predictor.check(nlp, p)
        shape = fit.posterior.edf.shape
        require_finite(half, correlations=shape)
        require_positions(half.matches + 1, shape, len(half.predictor.terms) + 1, "matches")


def _check_with_statistics(fit: GamFit) -> None:
    check_fit(fit)
    p = len(fit.data.predictors.names)
    require_finite(fit.statistics, ranges=(2, p))
    if fit.statistics.tests is not None:  # Version 1 stored none.
        require_doubles(fit.statistics, tests=(len(fit.posterior.predictor.tested), 3))
    require_that(fit.statistics.are_binary.shape == (p,), "its statistics are invalid")


def _check_posterior(posterior: Posterior, nlp: int, p: int) -> None:
    predictor = posterior.predictor
    predictor.check(nlp, p)
    size = predictor.dense_size
    require_finite(posterior, covariance=(size, size), edf=(len(predictor.terms),))
    require_finite(posterior.scaling, centre=(p,))
    require_finite(posterior.scaling, least=math.ulp(0), scale=(p,))
    require_that(posterior.scale > 0 and posterior.residual_df > 0, "its scale is invalid")
    require_finite(posterior, x_covariance=(p, p))
    if posterior.reparameterisation is not None:
        require_finite(posterior, reparameterisation=(size, size))
    if aliases := posterior.aliases:
        require_positions(aliases.columns, (len(aliases.matrix),), p, "aliases")
        require_finite(aliases, matrix=(aliases.columns.size, p))
    if components := posterior.components:
        randoms = len(predictor.of_kind(RandomIntercept))
        require_finite(components, covariance=(size, size), bounds=(randoms, 2))
        require_finite(components, uncertainty=(randoms + 1, randoms + 1))
    if predictor.absorbed:
        levels = predictor.absorbed.levels
        require_finite(posterior, loadings=(levels, size), level_variances=(levels,))


register(
    "gam-fit",
    GamFit,
    renamed={
        "resampling": "half_samples",
        "cautions": "diagnostics",
        "is_sandwich": "has_survey_weights",
    },
    make=_loaded,
    check=_check_with_statistics,
    for_file=_for_file,
    for_pickle=_for_pickle,
)
register(
    "gam-posterior",
    Posterior,
    renamed={
        "degrees": "residual_df",
        "shape": "theta",
        "spread": "x_covariance",
        "mixing": "reparameterisation",
    },
)
register("gam-options", GamOptions)
register("aliases", Aliases)
register("variance-components", VarianceComponents)
register("gam-statistics", FitStatistics, renamed={"experience": "residual_summary"})
register("experience", ResidualSummary, renamed={"rows": "nobs", "degrees": "residual_df"})
register("resampling", HalfSamples)
register("half", HalfSample)
