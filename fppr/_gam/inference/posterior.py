"""From the solver's result to the record of a finished fit."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.marginal import marginal_errors
from ..fit.result import FitResult
from ..fit.setup import Setup
from ..fit.solver import quadratic_at
from ..records import Posterior
from ..terms.predictor import LinearPredictor
from ..terms.ridge import Ridge
from ..terms.space import covariance
from .covariance import bayesian, sandwich
from .variance_components import variance_components

_MIN_RESIDUAL_DF = 0.01


def finished(sample: Sample, fit: FitResult) -> FitResult:
    """Finish each term, and order the pursuit's by the falling variance of their curves.

    The result's Hessian is that of the order before.
    """
    pursuit = fit.predictor.pursuit
    variances = {j: _variance(sample, ridge.values(sample.x)) for j, ridge in pursuit.items()}
    places = np.arange(len(fit.terms))
    places[list(pursuit)] = sorted(pursuit, key=lambda j: -variances[j])
    by_term = fit.predictor.by_term(fit.edf)
    terms = [by_term[place][0].finished(sample, sample) for place in places]
    edf = np.concatenate([by_term[place][1] for place in places])
    return fit._replace(predictor=LinearPredictor(terms), edf=edf)


def posterior_of(sample: Sample, fit: FitResult, setup: Setup, robust: bool) -> Posterior:
    """Record a finished fit with its covariance, which is a sandwich if `robust`."""
    family = fit.family
    predictor = fit.predictor
    fitted = fit.fitted(sample)
    if robust:
        weight = family.leave_out_weight(sample.observed, fit.eta)
    else:
        weight = family.covariance_weight(fitted)
    quadratic = quadratic_at(sample, fit.model, weight)
    fit = fit.with_hessian_of(quadratic)
    marginal = marginal_errors(sample, fit)
    if robust:
        of_solver = sandwich(sample, fit, weight, quadratic.extra_penalty, marginal)
    else:
        of_solver = bayesian(fit, marginal)

    scaling, _, y_scale = setup.standardisation
    reporting = _reporting(predictor, y_scale)
    if components := variance_components(fit, fitted.residual_df, marginal):
        reported = reporting @ components.covariance @ reporting.T
        components = components._replace(covariance=reported, bounds=y_scale * components.bounds)
    has_no_spare_row = sample.observed.nobs - fit.unpenalised_edf < _MIN_RESIDUAL_DF
    posterior = Posterior(
        predictor=setup.reported(predictor),
        covariance=reporting @ of_solver @ reporting.T,
        scaling=scaling,
        edf=np.array([term.coefficient_edf(edf) for term, edf in predictor.by_term(fit.edf)]),
        total_edf=fit.total_edf,
        scale=family.scale * y_scale**2,
        residual_df=fitted.residual_df,
        theta=family.theta,
        x_covariance=covariance(sample.x, np.arange(len(sample.x)), sample.shares),
        groups=None if sample.groups is None else int(sample.n_units),
        reparameterisation=setup.linear_columns.reparameterisation(predictor),
        aliases=setup.linear_columns.aliases,
        components=components,
        is_saturated=bool(has_no_spare_row and (family.has_scale or robust)),
    )
    if not predictor.absorbed:
        return posterior
    is_coefficient = predictor.is_coefficient[: predictor.dense_size]
    loadings = fit.hessian.loadings * np.where(is_coefficient, 1.0, y_scale)
    level_variances = y_scale**2 / fit.hessian.level_diagonal
    return posterior._replace(loadings=loadings, level_variances=level_variances)


def _reporting(predictor: LinearPredictor, y_scale: float) -> Floats:
    """Return the matrix that takes coefficients to y's units, and aliases out of directions."""
    matrix = y_scale * np.eye(predictor.dense_size)
    for place, ridge in predictor.of_kind(Ridge).items():
        start = predictor.spans[place].start
        direction = slice(start, start + ridge.direction.size)
        matrix[direction, direction] = ridge.space.identifying
    return matrix


def _variance(sample: Sample, values: Floats) -> float:
    weights = sample.weights
    centred = values - np.average(values, axis=1, weights=weights, keepdims=True)
    return float((centred**2 @ weights).sum())
