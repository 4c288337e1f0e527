"""The tables of a penalised fit: directions, coefficients, tests and random effects."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats
from .._results.with_terms import term_names
from .._storage.pickles import Reduced, reduced
from .._storage.records import register
from .families.links import Identity
from .layout import Layout
from .quantities import Combinations, Entries, LevelEffects, LinearCoefficients
from .stored.records import GamFit
from .stored.summands import Linear, PlainLines, Random, Ridge
from .uncertainty import Estimate, estimate, estimate_adjusted, own_covariance


class RandomEffect(NamedTuple):
    """One factor of `PPRGam.random_effects`, on the link's scale.

    Attributes
    ----------
    sd : float
        The standard deviation of the levels' intercepts.
    levels : DataFrame
        The `estimate` and `se` of each level's intercept; with several classes, of each class's.
    lower, upper : float
        A 95% interval for `sd`.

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
    lower: float = math.nan
    upper: float = math.nan

    def __reduce__(self) -> Reduced:
        return reduced(self)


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
    values[2:] = within_sign(values[2:], fit.signs)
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


def within_sign(bounds: Floats, signs: Floats | int) -> Floats:
    """End intervals at 0, where a constraint allows nothing beyond it."""
    return np.where(bounds * signs < 0, 0.0, bounds)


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
    found = estimate_adjusted(fit, LinearCoefficients(fit.posterior.scaling, shown_rows(fit)))
    fitted, declared = _coefficient_names(fit)
    table = interval_table(found, found.bounds(level), exponentiate).set_axis(fitted)
    return table if len(declared) == len(fitted) else table.reindex(declared)


def coefficient_covariance(fit: GamFit) -> pd.DataFrame:
    """Halves change the errors, and leave the correlations as the fit has them."""
    posterior = fit.posterior
    quantity = LinearCoefficients(posterior.scaling, shown_rows(fit))
    slopes = next(quantity.gradients(posterior.predictor)).dense
    own = own_covariance(posterior, np.hstack(list(slopes)))
    errors = estimate_adjusted(fit, quantity).se.ravel()
    factors = errors / np.sqrt(np.maximum(own.diagonal(), 1e-300))
    fitted, declared = _coefficient_names(fit)
    table = pd.DataFrame((own + own.T) / 2 * np.outer(factors, factors), fitted, fitted)
    return table if len(declared) == len(fitted) else table.reindex(declared, columns=declared)


def _coefficient_names(fit: GamFit) -> tuple[pd.Index, pd.Index]:
    """Return those that were fitted, and those with the aliased ones among them."""
    names = fit.data.predictors.names
    fitted = [c for own in fit.posterior.predictor.of_kind(Linear).values() for c in own.columns]
    declared = Layout.of(fit.data.predictors).columns("linear")
    one, other = (["(Intercept)", *(names[c] for c in columns)] for columns in (fitted, declared))
    return _by_class(fit, one), _by_class(fit, other)


def plain_slopes(fit: GamFit, place: int, lines: PlainLines) -> pd.DataFrame:
    """Return the free slopes of the plain terms, in the columns' own units."""
    design = np.diag(1 / fit.posterior.scaling.scale[lines.columns])
    found = estimate(fit, Combinations(place, design, shown_rows(fit)))
    names = _by_class(fit, [fit.data.predictors.names[column] for column in lines.columns])
    return interval_table(found, found.bounds(0.95), False).set_axis(names)


def interval_table(found: Estimate, bounds: Floats, exponentiate: bool) -> pd.DataFrame:
    """Return a row for each number. The error of an exponential is by the delta method."""
    value = found.value
    se = found.se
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
    components = fit.posterior.components
    for number, (place, random) in enumerate(fit.posterior.predictor.of_kind(Random).items()):
        found = estimate(fit, LevelEffects(place, shown_rows(fit)))
        levels = _by_class(fit, layout.part(random.name).variables[0].levels or [])
        table = pd.DataFrame({"estimate": found.value.ravel(), "se": found.se.ravel()}, levels)
        bounds = components.bounds[number].tolist() if components else []
        effects[random.name] = RandomEffect(random.deviation, table, *bounds)
    return effects


def _by_class(fit: GamFit, names: Sequence[Hashable]) -> pd.Index:
    """Label the rows of a table; with several classes, those of one class after another."""
    if fit.family.takes_numbers:
        return pd.Index(list(names))
    return pd.MultiIndex.from_product([fit.data.responses.names, names], names=["class", None])


register("random-effect", RandomEffect)
