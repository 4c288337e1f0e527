"""The tables of a penalised fit: directions, coefficients, tests and random effects."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._storage.pickles import Reduced, reduced
from ..._storage.records import register
from ..families.links import Identity
from ..inference.index_strength import direction_estimate
from ..inference.quantities import (
    LinearCoefficients,
    TermCoefficients,
)
from ..inference.standard_errors import (
    estimate,
    interval_table,
    within_sign,
)
from ..inference.variances import own_covariance
from ..records import GamFit
from ..terms.linear import Linear
from ..terms.random import RandomIntercept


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


def ridge_names(fit: GamFit) -> list[str]:
    predictor = fit.posterior.predictor
    return [predictor.labels[place] for place in predictor.ridges]


def index_coefficients(fit: GamFit, number: int, level: float) -> pd.DataFrame:
    """Return the rows of `tidy` for one ridge, counted from 0."""
    posterior = fit.posterior
    place, ridge = list(posterior.predictor.ridges.items())[number]
    estimated = direction_estimate(fit, place)
    values = np.zeros((4, posterior.scaling.scale.size))
    values[:, ridge.columns] = np.vstack([estimated.value, estimated.se, *estimated.bounds(level)])
    columns = ridge.shown_columns(fit.formula_terms)
    values[2:] = within_sign(values[2:], fit.signs)
    names = fit.data.predictors.names
    table = {
        "term": ridge.name or number + 1,
        "variable": [names[column] for column in columns],
        "alpha": posterior.axes[0][number, columns],
        **dict(zip(("estimate", "se", "lower", "upper"), values[:, columns], strict=True)),
    }
    if fit.half_samples:
        table["recurrence"] = fit.half_samples.recurrence[place]
    return pd.DataFrame(table)


def directions(fit: GamFit, level: float) -> pd.DataFrame:
    tables = [index_coefficients(fit, j, level) for j in range(len(fit.posterior.predictor.ridges))]
    if tables:
        return pd.concat(tables, ignore_index=True)
    numbers = ["alpha", "estimate", "se", "lower", "upper"] + ["recurrence"] * bool(
        fit.half_samples
    )
    kinds = {"term": int, "variable": object} | dict.fromkeys(numbers, float)
    return pd.DataFrame(columns=list(kinds)).astype(kinds)


def coefficients(fit: GamFit, level: float, exponentiate: bool) -> pd.DataFrame:
    if exponentiate and isinstance(fit.family.link, Identity):
        raise ValueError(
            f"family={fit.options.family!r} has no log link, so its coefficients are not logs of "
            "ratios. If you logged the response, take np.exp of the estimates and bounds."
        )
    estimated = estimate(fit, LinearCoefficients(fit.posterior.scaling, fit.shown))
    fitted, in_formula = _coefficient_names(fit)
    table = interval_table(estimated, estimated.bounds(level), exponentiate).set_axis(fitted)
    return table if len(in_formula) == len(fitted) else table.reindex(in_formula)


def coefficient_covariance(fit: GamFit) -> pd.DataFrame:
    """Return the covariance of the linear coefficients, as the halves have inflated it."""
    posterior = fit.posterior
    quantity = LinearCoefficients(posterior.scaling, fit.shown)
    slopes = next(quantity.gradients(posterior.predictor)).dense
    covariance = own_covariance(posterior, np.hstack(list(slopes)))
    errors = estimate(fit, quantity).se.ravel()
    factors = errors / np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    fitted, in_formula = _coefficient_names(fit)
    table = pd.DataFrame(
        (covariance + covariance.T) / 2 * np.outer(factors, factors), fitted, fitted
    )
    if len(in_formula) == len(fitted):
        return table
    return table.reindex(in_formula, columns=in_formula)


def _coefficient_names(fit: GamFit) -> tuple[pd.Index, pd.Index]:
    """Return those that were fitted, and those with the aliased ones among them."""
    names = fit.data.predictors.names
    linear_terms = fit.posterior.predictor.of_kind(Linear).values()
    fitted = [column for term in linear_terms for column in term.columns]
    in_formula = fit.formula_terms.columns("linear")

    def labelled(columns: list[int]) -> pd.Index:
        return by_class(fit, ["(Intercept)", *(names[column] for column in columns)])

    return labelled(fitted), labelled(in_formula)


def random_effects(fit: GamFit) -> dict[str, RandomEffect]:
    effects = {}
    for place, random in fit.posterior.predictor.of_kind(RandomIntercept).items():
        estimated = estimate(fit, TermCoefficients(place, fit.shown))
        levels = by_class(fit, fit.formula_terms.called(random.name).levels)
        table = pd.DataFrame(
            {"estimate": estimated.value.ravel(), "se": estimated.se.ravel()}, levels
        )
        effects[random.name] = RandomEffect(random.sd, table, *sd_bounds(fit, place))
    return effects


def sd_bounds(fit: GamFit, place: int) -> list[float]:
    """Return those of a random intercept, if the fit has them."""
    components = fit.posterior.components
    number = list(fit.posterior.predictor.of_kind(RandomIntercept)).index(place)
    return components.bounds[number].tolist() if components else []


def by_class(fit: GamFit, names: Sequence[Hashable]) -> pd.Index:
    """Label the rows of a table; with several classes, those of one class after another."""
    if fit.family.takes_numbers:
        return pd.Index(list(names))
    return pd.MultiIndex.from_product([fit.data.responses.names, names], names=["class", None])


register("random-effect", RandomEffect)
