"""Refits of the model with less of a penalty, which show what shrinking may hide.

A penalty takes a weak effect to 0, and its variance with it; so does a constraint that binds. A
weak index may point the wrong way, which hides a column's effect too.
"""

from __future__ import annotations

from ..data.sample import Sample
from ..fit.irls import penalised_irls, step_with_smoothing_held
from ..fit.marginal import integrate, integrated_sd
from ..fit.result import MIN_DAMPING, FitResult, Model
from ..fit.setup import Setup
from ..fit.solver import Solver, quadratic_at
from ..records import Posterior
from ..terms.index import Index
from ..terms.linear import PlainSlopes
from ..tuning import TUNING
from .posterior import finished, posterior_of

_NEARLY_FREE = 1e-5  # A smoothing parameter that still shares an effect among collinear columns.
_SLOPE_SMOOTHING = 1.0  # One for slopes that ridge terms, or too few rows, may leave undecided.
_TOLERANCE = 0.1  # A step that gains less log likelihood is the last.


def unshrunk(sample: Sample, fit: FitResult, setup: Setup, robust: bool) -> Posterior | None:
    """Give a free slope to each column whose effect may have been shrunk away."""
    columns = _doubtful_columns(sample, fit, setup)
    if not columns:
        return None
    is_linear = len(fit.terms) == 1 and sample.observed.nobs > 2 * len(columns)
    slopes = PlainSlopes.at_zero(columns, fit.predictor.nlp)
    slopes = slopes.with_smoothing(_NEARLY_FREE if is_linear else _SLOPE_SMOOTHING)
    model = Model.of([*fit.terms, slopes], fit.family, MIN_DAMPING)
    if is_linear:  # Then it has a scale of its own.
        refit = penalised_irls(sample, model, TUNING.unpenalised)
    else:
        solver = Solver(sample, model)
        solver.approximate()
        refit = solver.result(step_with_smoothing_held(solver, _TOLERANCE))
    refit = integrate(sample, refit, integrated_sd(fit.model))
    return posterior_of(sample, finished(sample, refit), setup, robust)


def _doubtful_columns(sample: Sample, fit: FitResult, setup: Setup) -> list[int]:
    """List those of a pursuit without free slopes, and of an index that is nearly flat."""
    columns = [] if setup.has_named_terms else setup.space.columns.tolist()
    indices = fit.predictor.of_kind(Index)
    if not indices:
        return columns
    information = quadratic_at(sample, fit.model).information
    for place, index in indices.items():
        curve = index.coefficients.ravel()
        span = fit.predictor.coefficient_span(place)
        if curve @ information[span, span] @ curve < TUNING.clear_chi_square:
            columns += index.columns.tolist()
    return columns
