"""Models each column of linear() on the confounders too, after Robinson (1988).

A curve that is too weak to be found in y can still drive a treatment, and then biases its
coefficient. So whatever y's own terms would miss of the treatment's curve joins the model as a
column without a penalty.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats
from ..._base.blocks import LONG_BLOCK, blocks
from ..data.sample import Sample
from ..families.measurements import Gaussian
from ..fit.hessian import Cholesky
from ..fit.irls import step_with_smoothing_held
from ..fit.result import MIN_DAMPING, FitResult, Model
from ..fit.setup import Request, Setup
from ..fit.solver import Solver
from ..terms.intercept import Intercept
from ..terms.linear import PlainSlopes
from ..terms.predictor import LinearPredictor
from ..terms.random import RandomIntercept
from ..terms.ridge import Ridge
from ..terms.smooth import SmoothTerm
from ..terms.space import Space
from ..terms.spline_term import SplineTerm
from ..terms.term import Term
from ..terms.treatment_curves import TreatmentCurves
from ..tuning import TUNING

_NEARLY_FREE = 0.01  # A smoothing parameter that only keeps like curves' slopes finite.


def with_treatment_curves(
    sample: Sample, setup: Setup, fit: FitResult, search: Callable[[Sample, Setup], FitResult]
) -> FitResult:
    """`search` finds a model, as it found y's."""
    columns = setup.linear_columns
    if not columns.estimable.size or not (of_treatments := _treatment_setup(sample, setup)):
        return fit
    treatments = np.linalg.solve(columns.orthonormalising, sample.x[columns.estimable])
    found = {}
    for column, treatment in zip(columns.estimable, treatments, strict=True):
        rows = _with_response(sample, treatment, fit)
        if curve := _missed_curve(rows, search(rows, of_treatments), sample, fit):
            found[column] = curve
    if not found:
        return fit
    zeros = np.zeros((fit.predictor.nlp, len(found)))
    term = TreatmentCurves(zeros, np.array(list(found)), list(found.values()))
    return _refitted(sample, fit, term.with_smoothing(_NEARLY_FREE))


def _treatment_setup(sample: Sample, setup: Setup) -> Setup | None:
    """Take y's smooths, and a pursuit of its indices' columns and plain terms.

    A smooth whose k is given stays the model that was asked for, as in mgcv.
    """
    smooths = [term for term in setup.linear_terms if isinstance(term, SmoothTerm)]
    terms: list[Term] = [term.for_one_response() for term in smooths if term.may_grow]
    searched = [column for index in setup.indices for column in index.columns]
    if setup.request.nterms != 0:
        searched += list(setup.space.columns)
    if searched:
        terms.append(PlainSlopes.at_zero(searched, 1).with_smoothing(_NEARLY_FREE))
    if not terms:
        return None
    return setup._replace(
        family=Gaussian(),
        request=Request(None, TUNING.treatment_terms, min_strength=TUNING.treatment_start),
        linear_terms=terms,
        indices=[],
        ridge=Ridge.blank(Space.of(sample, searched), TUNING.ridge_knots, 1),
    )


def _with_response(sample: Sample, treatment: Floats, fit: FitResult) -> Sample:
    """Rows that were treated together count for less, or their clusters would be fitted exactly."""
    randoms = fit.predictor.of_kind(RandomIntercept).values()
    clusterings = [random.codes(sample.x) for random in randoms]
    clusterings += [] if sample.groups is None else [sample.groups]
    observed = replace(sample.observed, y=treatment[None]).as_clustered(clusterings)
    return sample._replace(observed=observed, offset=np.zeros(sample.size), groups=None)


def _missed_curve(
    rows: Sample, of_treatment: FitResult, sample: Sample, fit: FitResult
) -> LinearPredictor | None:
    """Return what y's terms would leave of a treatment's curves, if that is enough to bias it."""
    curves = list(of_treatment.predictor.of_kind(SplineTerm).values())
    if not curves:
        return None
    values = LinearPredictor(curves).eta(sample.x)[0]
    terms = [term.scaled(-1) for term in _smoothed(values, sample, fit)] + curves
    missed = LinearPredictor(terms).for_prediction(sample, sample)
    values = missed.eta(sample.x)[0]
    mean = values @ sample.shares
    variance = (values - mean) ** 2 @ sample.shares
    share = variance / of_treatment.family.scale
    if share < max(TUNING.missed_share, TUNING.missed_chi_square / rows.observed.nobs):
        return None
    intercept, *others = missed.terms
    centred = [intercept.with_beta(intercept.beta - mean), *others]
    return LinearPredictor([term.scaled(variance**-0.5) for term in centred])


def _smoothed(values: Floats, sample: Sample, fit: FitResult) -> Sequence[Term]:
    """Fit y's curves and plain slopes to other values, with the same directions and penalties."""
    terms = [term for term in fit.terms if isinstance(term, (Intercept, PlainSlopes, SplineTerm))]
    sizes = [term.coefficients.shape[1] for term in terms]
    weight = np.einsum("aan->n", fit.derivatives(sample)[1]) / fit.predictor.nlp
    penalties = [term.smoothing[-size:] for term, size in zip(terms, sizes, strict=True)]
    hessian = np.diag(np.concatenate(penalties))
    gradient = np.zeros(len(hessian))
    for rows in blocks(sample.size, LONG_BLOCK):
        design = np.vstack([term.design(sample.x[:, rows]) for term in terms])
        hessian += design * weight[rows] @ design.T
        gradient += design @ (weight[rows] * values[rows])
    solved = np.split(Cholesky.of(hessian).solve(gradient), np.cumsum(sizes)[:-1])
    return [replace(term, coefficients=own[None]) for term, own in zip(terms, solved, strict=True)]


def _refitted(sample: Sample, fit: FitResult, term: Term) -> FitResult:
    """Hold the smoothing parameters, since the new columns complete the curves as they now are."""
    solver = Solver(sample, Model.of([*fit.terms, term], fit.family, MIN_DAMPING))
    solver.step_with_directions_held()
    solver.approximate()
    gain = step_with_smoothing_held(solver, TUNING.chosen_terms.tolerance)
    solver.family = solver.family.reestimated(solver.fitted(solver.edf()))
    solver.approximate()
    return solver.result(gain)
