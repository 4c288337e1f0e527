"""The tables of a penalised fit: directions, coefficients, tests and random effects."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..._base.arrays import Floats
from ..with_terms import term_names
from .cholesky import Cholesky
from .families.links import Identity
from .layout import Layout
from .quantities import Combinations, CurveValues, Entries, LevelEffects, LinearCoefficients
from .stored.records import GamFit
from .stored.summands import Linear, Random, Ridge, Smooth
from .uncertainty import Estimate, error_degrees, estimate


class RandomEffect(NamedTuple):
    """One factor of `PPRGam.random_effects`, on the link's scale.

    Attributes
    ----------
    sd : float
        The standard deviation of the levels' intercepts.
    levels : DataFrame
        The `estimate` and `se` of each level's intercept; with several classes, of each class's.

    Examples
    --------
    >>> import fppr
    >>> d = {"y": [1, 2, 4, 5, 9, 10], "g": list("aabbcc")}
    >>> fppr.ppr_gam("y ~ (1 | g)", data=d).random_effects["g"].levels.round(1)
       estimate   se
    a      -3.6  2.4
    b      -0.7  2.4
    c       4.3  2.4
    """

    sd: float
    levels: pd.DataFrame


def shown_rows(fit: GamFit) -> Floats:
    return fit.family.link.shown(fit.posterior.predictor.k)


def ridge_names(fit: GamFit) -> list[str]:
    predictor = fit.posterior.predictor
    named = [ridge.name for ridge in predictor.ridges.values() if ridge.name]
    return term_names(len(predictor.terms)) + named


def ridge_columns(fit: GamFit, ridge: Ridge) -> list[int]:
    """Return its columns, with the constant ones that its direction lacks."""
    layout = Layout.of(fit.data.predictors)
    return layout.pursuit if ridge.name is None else layout.part(ridge.name).columns


def entries(fit: GamFit, number: int, level: float) -> pd.DataFrame:
    """Return the rows of `tidy` for one ridge, counted from 0."""
    posterior = fit.posterior
    place, ridge = list(posterior.predictor.ridges.items())[number]
    found = estimate(fit, Entries(place, posterior.spread))
    values = np.zeros((4, posterior.scaling.scale.size))
    values[:, ridge.columns] = np.vstack([found.value, found.se, *found.bounds(level)])
    columns = ridge_columns(fit, ridge)
    names = fit.data.predictors.names
    table = {
        "term": ridge.name or number + 1,
        "variable": [names[column] for column in columns],
        "alpha": posterior.axes[0][number, columns],
        **dict(zip(("estimate", "se", "lower", "upper"), values[:, columns], strict=True)),
    }
    if fit.resampling:
        table["recurrence"] = fit.resampling.recurrence[place]
    return pd.DataFrame(table)


def directions(fit: GamFit, level: float) -> pd.DataFrame:
    tables = [entries(fit, j, level) for j in range(len(fit.posterior.predictor.ridges))]
    if tables:
        return pd.concat(tables, ignore_index=True)
    numbers = ["alpha", "estimate", "se", "lower", "upper"] + ["recurrence"] * bool(fit.resampling)
    kinds = {"term": int, "variable": object} | dict.fromkeys(numbers, float)
    return pd.DataFrame(columns=list(kinds)).astype(kinds)


def coefficients(fit: GamFit, level: float, exponentiate: bool) -> pd.DataFrame:
    if exponentiate and isinstance(fit.family.link, Identity):
        raise ValueError(
            f"family={fit.options.family!r} has no log link, so its coefficients are not logs of "
            "ratios. If you logged the response, take np.exp of the estimates and bounds."
        )
    posterior = fit.posterior
    names = fit.data.predictors.names
    fitted = [c for linear in posterior.predictor.of_kind(Linear).values() for c in linear.columns]
    found = estimate(fit, LinearCoefficients(posterior.scaling, shown_rows(fit)))
    table = interval_table(found, level, exponentiate)
    table.index = _by_class(fit, ["(Intercept)", *(names[column] for column in fitted)])

    declared = Layout.of(fit.data.predictors).columns("linear")
    if len(declared) == len(fitted):
        return table
    return table.reindex(_by_class(fit, ["(Intercept)", *(names[column] for column in declared)]))


def interval_table(found: Estimate, level: float, exponentiate: bool) -> pd.DataFrame:
    """Return a row for each number. The error of an exponential is by the delta method."""
    value = found.value
    se = found.se
    bounds = found.bounds(level)
    if exponentiate:
        with np.errstate(over="ignore"):
            value = np.exp(value)
            bounds = np.exp(bounds)
            se = se * value
    columns = {"estimate": value, "se": se, "lower": bounds[0], "upper": bounds[1]}
    columns["p_value"] = found.p_values
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def random_effects(fit: GamFit) -> dict[str, RandomEffect]:
    layout = Layout.of(fit.data.predictors)
    effects = {}
    for place, random in fit.posterior.predictor.of_kind(Random).items():
        found = estimate(fit, LevelEffects(place, shown_rows(fit)))
        levels = _by_class(fit, layout.part(random.name).variables[0].levels or [])
        table = pd.DataFrame({"estimate": found.value.ravel(), "se": found.se.ravel()}, levels)
        effects[random.name] = RandomEffect(random.deviation, table)
    return effects


def anova(fit: GamFit) -> pd.DataFrame:
    rows = {
        summand.name: _wald_test(fit, place, summand)
        for place, summand in enumerate(fit.posterior.predictor.summands)
        if isinstance(summand, (Linear, Smooth, Ridge)) and summand.name
    }
    columns = ["edf", "statistic", "p_value"]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), dtype=object), columns, float)


def _wald_test(fit: GamFit, place: int, summand: Linear | Smooth | Ridge) -> list[float]:
    """Test that a part's coefficients are all 0. Return its edf, the statistic and the p-value."""
    posterior = fit.posterior
    end = posterior.predictor.spans[place].stop
    own = slice(end - summand.coefficients.size, end)
    theta = summand.coefficients.ravel()
    covariance = posterior.covariance[own, own] + 1e-300 * np.eye(theta.size)
    chi_square = float(theta @ Cholesky(covariance).solve(theta)) / _inflation(fit, place, summand)

    edf = float(posterior.edf[place])
    rank = float(theta.size) if isinstance(summand, Linear) else _reference_rank(summand, edf)
    degrees = error_degrees(fit)
    ratio = chi_square / rank
    if posterior.groups:  # Hotelling's correction, for a covariance that rests on few groups.
        spare = posterior.groups - rank
        if spare < 1:
            return [edf, np.nan, np.nan]
        ratio *= spare / (posterior.groups - 1)
        degrees = min(degrees, spare)
    if np.isinf(degrees):
        return [edf, chi_square, scipy.special.chdtrc(rank, chi_square)]
    statistic = ratio if fit.family.has_scale else chi_square
    return [edf, statistic, scipy.special.fdtrc(rank, degrees, ratio)]


def _reference_rank(curve: Smooth | Ridge, edf: float) -> float:
    """Count the freedoms that a curve had to fit noise with, its direction's among them."""
    k = len(curve.coefficients)
    freedom = max(edf, k)
    if isinstance(curve, Ridge):
        return freedom + curve.direction.size - 1
    return freedom + min(freedom - k, 1)  # Choosing how much to bend is a freedom too.


def _inflation(fit: GamFit, place: int, summand: Linear | Smooth | Ridge) -> float:
    """Return how much the halves add to the variance of a part, on average."""
    if not fit.resampling:
        return 1.0
    if isinstance(summand, Linear):
        identity = np.eye(summand.columns.size)
        found = estimate(fit, Combinations(place, identity, shown_rows(fit)))
    else:
        found = estimate(fit, CurveValues(place, summand.basis.knots, shown_rows(fit)))
    return float(np.mean(((found.se + 1e-150) / (found.own_se + 1e-150)) ** 2))


def _by_class(fit: GamFit, names: Sequence[Hashable]) -> pd.Index:
    """Label the rows of a table; with several classes, those of one class after another."""
    if fit.family.takes_numbers:
        return pd.Index(list(names))
    return pd.MultiIndex.from_product([fit.data.responses.names, names], names=["class", None])
