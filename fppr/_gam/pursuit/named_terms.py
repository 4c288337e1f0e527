"""Fits the terms that the formula names, before any search."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..families import Family, Fitted
from ..fit.irls import penalised_irls
from ..fit.result import MIN_DAMPING, FitResult, Model
from ..fit.setup import Setup
from ..fit.solver import Solver
from ..terms.index import Index
from ..terms.intercept import Intercept
from ..terms.linear import PlainSlopes
from ..terms.penalty import UNPENALISED
from ..tuning import TUNING
from .directions import best_start
from .knots import growable, too_smooth, with_knots_in_tails, with_more_knots, with_new_knots

_NEARLY_FREE = 1e-4  # A smoothing parameter that still shares an effect among collinear columns.


def fit_named_terms(sample: Sample, setup: Setup) -> FitResult:
    model = _null_model(sample, setup)
    is_unpenalised = (model.predictor.smoothing == UNPENALISED).all()
    is_glm = is_unpenalised and setup.linear_columns.estimable.size > 0
    fit = penalised_irls(sample, model, TUNING.unpenalised if is_glm else TUNING.named_terms)
    fit = _with_enough_knots(sample, _with_tails_followed(sample, fit))
    for index in setup.indices:
        tries = [_with_index(sample, fit, index, start) for start in _starts(sample, fit, index)]
        best = min(tries, key=lambda tried: round(tried.reml_score, 6))  # Rounding breaks no ties.
        fit = penalised_irls(sample, with_new_knots(sample, best.model), TUNING.best_index_start)
    if setup.indices:
        fit = penalised_irls(sample, with_new_knots(sample, fit.model), TUNING.named_terms)
        fit = _with_enough_knots(sample, fit)
    return fit


def _with_tails_followed(sample: Sample, fit: FitResult) -> FitResult:
    if not (model := with_knots_in_tails(sample, fit)):
        return fit
    finer = penalised_irls(sample, model, TUNING.named_terms)
    return finer if finer.reml_score < fit.reml_score - TUNING.gain_of_tails else fit


def _with_enough_knots(sample: Sample, fit: FitResult) -> FitResult:
    """Double the knots of each curve that misses a pattern, and keep the best fit on the way.

    One doubling may gain nothing, as when a curve has many more cycles than knots.
    """
    best = fit
    while places := too_smooth(sample, fit, growable(sample, fit)):
        fit = penalised_irls(sample, with_more_knots(sample, fit.model, places), TUNING.named_terms)
        best = min(best, fit, key=lambda each: each.reml_score)
    return best


def curve_variance(family: Family) -> float:
    """Return how much a new curve may vary at first: as the noise does, or by 1 on a link."""
    return family.scale if family.is_location_scale else 1.0


def _null_model(sample: Sample, setup: Setup) -> Model:
    """Start with the intercept at the mean, and every other term at 0."""
    family = setup.family
    observed = sample.observed
    if family.is_location_scale:
        level = np.zeros((1, 1))
    else:
        mean = np.average(observed.y, axis=1, weights=sample.weights, keepdims=True)
        level = family.link.eta(mean) - np.average(sample.offset, weights=sample.weights)
    family = family.reestimated(Fitted(observed, level + sample.offset, observed.nobs))
    return Model.of([Intercept(level).with_smoothing(), *setup.linear_terms], family, MIN_DAMPING)


def _starts(sample: Sample, fit: FitResult, index: Index) -> list[Floats]:
    """List the different directions from which an index is tried."""
    space = index.space
    score = fit.derivatives(sample)[0]
    directions = [_regression(sample, fit, index), best_start(sample, space, score, []).direction]
    directions = [direction * space.orientation(direction) for direction in directions]
    if any(index.signs):
        signs = np.array(index.signs, float)
        both_ways = *directions, *np.negative(directions)
        directions = [np.where(signs * a < 0, 0, a) for a in both_ways] + [signs]
    starts: list[Floats] = []
    for direction in directions:
        if space.variances(direction) > 1e-8 * direction @ direction:
            start = space.normalised(direction)
            if all(start @ space.covariance @ other < 0.98 for other in starts):
                starts.append(start)
    return starts


def _regression(sample: Sample, fit: FitResult, index: Index) -> Floats:
    """Return the slopes of an index's columns, allowing for the other terms."""
    smoothing = _NEARLY_FREE if index.has_free_null_space else 1 / curve_variance(fit.family)
    slopes = PlainSlopes.at_zero(index.columns, index.nlp).with_smoothing(smoothing)
    intercept, *others = fit.terms
    downweighted = sample.with_frequencies(sample.observed.frequencies * sample.downweights)
    solver = Solver(downweighted, Model.of([intercept, slopes, *others], fit.family))
    solver.step_with_directions_held()
    return np.linalg.svd(solver.predictor().terms[1].coefficients, full_matrices=False)[2][0]


def _with_index(sample: Sample, fit: FitResult, index: Index, direction: Floats) -> FitResult:
    model = fit.with_term(index.started(sample.x, direction, curve_variance(fit.family)))
    return penalised_irls(sample, model, TUNING.index_start, has_new_terms=True)
