"""Refits of the model with less of a penalty, which show what shrinking may hide.

A penalty takes a weak effect to 0, and its variance with it; so does a constraint that binds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.irls import step_with_smoothing_held
from ..fit.marginal import integrate, integrated_sd
from ..fit.result import MIN_DAMPING, FitResult, Model
from ..fit.setup import Setup
from ..fit.solver import Solver, quadratic_at
from ..pursuit.plain_slopes import slope_directions
from ..records import Posterior
from ..terms.index import Index
from ..terms.linear import PlainSlopes
from ..terms.penalty import MAX_SMOOTHING
from ..terms.ridge import Ridge
from ..terms.term import Term
from ..tuning import TUNING
from .posterior import finished, posterior_of

_SLOPE_SMOOTHING = 1.0  # It matters only with about as many columns as rows.
_TOLERANCE = 0.1  # A step that gains less log likelihood is the last.


def unshrunk(sample: Sample, fit: FitResult, setup: Setup, robust: bool) -> Posterior | None:
    """Give a free slope to each column whose effect may have been shrunk away."""
    columns = _doubtful_columns(sample, fit, setup)
    if not columns:
        return None
    slopes = PlainSlopes.at_zero(columns, fit.predictor.nlp).with_smoothing(_SLOPE_SMOOTHING)
    return _refitted(sample, fit, [*fit.terms, slopes], setup, robust)


def undersmoothed(sample: Sample, fit: FitResult, setup: Setup, robust: bool) -> Posterior | None:
    """Smooth the ridges less than predicts best.

    What smoothing takes from a confounder's curve goes to a treatment that depends on it.
    """
    predictor = fit.predictor
    if all(isinstance(term, Ridge) for term in predictor.tested.values()):
        return None
    terms = list(predictor.terms)
    if not predictor.pursuit and setup.request.nterms != 0:
        for direction in slope_directions(predictor, setup.space):
            terms.append(setup.ridge.started(sample.x, direction, 1 / MAX_SMOOTHING))
    model = Model.of(terms, fit.family)
    if not model.predictor.ridges:
        return None
    information = quadratic_at(sample, model).information
    spans = model.predictor.spans
    ridges = model.predictor.ridges.items()
    looser = {j: _loosened(ridge, information[spans[j], spans[j]]) for j, ridge in ridges}
    return _refitted(sample, fit, model.predictor.with_terms(looser).terms, setup, robust)


def _doubtful_columns(sample: Sample, fit: FitResult, setup: Setup) -> list[int]:
    """List those of a pursuit without free slopes, and of a constrained index if nearly flat."""
    columns = [] if setup.has_named_terms else setup.space.columns.tolist()
    indices = fit.predictor.of_kind(Index)
    constrained = {place: index for place, index in indices.items() if index.has_inequalities}
    if not constrained:
        return columns
    information = quadratic_at(sample, fit.model).information
    for place, index in constrained.items():
        curve = index.coefficients.ravel()
        own = fit.predictor.coefficient_span(place)
        if curve @ information[own, own] @ curve < TUNING.clear_chi_square:
            columns += index.columns.tolist()
    return columns


def _loosened(ridge: Ridge, information: Floats) -> Ridge:
    penalised = ridge.penalised_space
    eigenvalues = np.linalg.eigvalsh(information[np.ix_(penalised, penalised)])
    largest = eigenvalues[-TUNING.undersmoothed_dimensions * ridge.nlp :]
    smoothing = ridge.smoothing.copy()
    smoothing[penalised] = np.minimum(smoothing[penalised], max(largest[0], 1e-6 * largest[-1]))
    return replace(ridge, smoothing=smoothing, has_extra_penalty=False)


def _refitted(
    sample: Sample, fit: FitResult, terms: Sequence[Term], setup: Setup, robust: bool
) -> Posterior:
    """Take a few steps, with the smoothing parameters as they are."""
    solver = Solver(sample, Model.of(terms, fit.family, MIN_DAMPING))
    solver.approximate()
    gain = step_with_smoothing_held(solver, _TOLERANCE)
    refit = integrate(sample, solver.result(gain), integrated_sd(fit.model))
    return posterior_of(sample, finished(sample, refit), setup, robust)
