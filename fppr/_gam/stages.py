"""The stages of a fit, from checked arguments to the record of its result."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from .._base.arrays import Floats, Positions
from .._base.lazy import Lazy
from .._base.text import listing
from .._base.threads import one_blas_thread
from .._base.warnings import collect_warnings, warn
from .._display.progress import progress_bar
from .._inputs.model_data import ModelData
from .._results.parallel import check_jobs
from .arguments import GamData
from .data.formula_terms import FormulaTerms
from .data.sample import Sample
from .data.weights import differ, is_counted, mean_weight
from .families import FAMILIES, Family, Observations
from .fit.marginal import integrate
from .fit.result import FitResult, Model
from .fit.setup import Request, Setup, set_up
from .inference.half_samples import FullFit, fit_half_samples
from .inference.posterior import finished, posterior_of
from .inference.rows import fitted_rows
from .inference.shrinkage import unshrunk
from .pursuit.plain_slopes import with_slopes_in_curves
from .pursuit.search import Choice, find_model
from .records import GamFit, GamOptions, HalfSamples
from .report.diagnostics import diagnose
from .report.statistics import fit_statistics
from .terms.linear import PlainSlopes
from .terms.treatment_curves import TreatmentCurves
from .tuning import TUNING

_FEW_PROPORTIONS = 30
_REFUSED = (
    "The search found terms, but they predicted held-out rows no better than chance would, so "
    "they were dropped. To see them, set nterms."
)
_ADJUSTED = (
    "The other columns predict {} along curves that the terms above lack, so the model also "
    "adjusts for those curves. Predictions, effects and contrasts include them."
)


def fit_gam(
    gam_data: GamData, options: GamOptions, n_jobs: int | None = None, progress: bool | None = None
) -> GamFit:
    check_jobs(n_jobs)
    with one_blas_thread():
        fit = _fit(gam_data, options, n_jobs, progress)
    for message in fit.diagnostics:
        warn(message)
    return fit


def _fit(
    gam_data: GamData, options: GamOptions, n_jobs: int | None, progress: bool | None
) -> GamFit:
    data = gam_data.data
    # What the weights mean, and the terms at 0 on standardised rows.
    with collect_warnings() as about_input:
        counted = is_counted(data, FAMILIES[gam_data.family], options.counted)
        by_weights = options.robust is None and not counted and differ(data.weights)
        robust = by_weights or bool(options.robust) or gam_data.groups is not None
        prepared = partial(_prepare, gam_data, options, counted, robust)
        sample, setup = prepared()

    # The search, and the fit of what it found.
    max_terms = options.max_terms if options.nterms is None else options.nterms
    with progress_bar(max_terms, "term", progress) as bar:
        choice = find_model(sample, setup, bar.update)
    result = integrate(sample, choice.result)

    # What standard errors need besides.
    with_free_slopes = unshrunk(sample, result, setup, robust)
    result = finished(sample, with_slopes_in_curves(result, setup.space))
    half_samples = None
    if count := _number_of_halves(options.resamples, _has_searched(result), sample):
        running = count, options.random_state, n_jobs, progress
        half_samples = Lazy(partial(_resampled, prepared, result.model, *running))

    # What the training rows show of it.
    posterior = posterior_of(sample, result, setup, robust)
    family = FAMILIES[gam_data.family](posterior.scale, posterior.theta)
    observed = family.observe(data.y, data.weights, counted)
    fitted = fitted_rows(posterior, data.x, observed, gam_data.offset)
    signs, shapes = FormulaTerms.of(data.predictors).constraints
    fit = GamFit(
        data=ModelData.of(data),
        classes=gam_data.classes,
        options=options,
        offset=gam_data.offset,
        usual_offset=gam_data.usual_offset,
        groups=gam_data.groups,
        counted=counted,
        mean_weight=1.0 if counted else mean_weight(data.weights),
        has_survey_weights=by_weights,
        signs=signs,
        shapes=shapes,
        posterior=posterior,
        unshrunk=with_free_slopes,
        lazy_half_samples=half_samples,
        statistics=fit_statistics(data, gam_data.classes, family, posterior, fitted),
        remarks=_remarks(choice, setup, data.predictors.names),
        diagnostics=[],
    )
    return fit._replace(diagnostics=about_input + diagnose(fit, fitted, sample, setup, result))


def _prepare(
    gam_data: GamData, options: GamOptions, counted: bool, robust: bool
) -> tuple[Sample, Setup]:
    family = FAMILIES[gam_data.family]()
    raw = Sample.as_given(gam_data.data, family, counted, gam_data.offset, gam_data.groups)
    if counted and not robust:
        raw = _with_single_trials(raw, family)
    if raw.groups is not None and np.unique(raw.groups[raw.weights > 0]).size < 2:
        raise ValueError("groups has one group only, so nothing shows how groups differ. Drop it.")
    formula_terms = FormulaTerms.of(gam_data.data.predictors)
    if robust and not counted and formula_terms.has_curves(options.nterms):
        raw = raw._replace(observed=raw.observed.at_effective_size())
    if raw.groups is not None and _is_of_groups(raw.x[formula_terms.columns("index")], raw.groups):
        share = raw.observed.as_clustered([raw.groups]).nobs / raw.observed.nobs
        raw = raw.with_frequencies(share * raw.observed.frequencies)
    return set_up(raw, formula_terms, family, Request(options.nterms, options.max_terms))


def _is_of_groups(index: Floats, groups: Positions) -> bool:
    """Tell whether an index's columns are constant within each group.

    An index whose columns are the same throughout each group would bend to the groups' noise.
    """
    _, first_rows, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return index.size > 0 and np.array_equal(index, index[:, first_rows[numbers]])


def _with_single_trials(raw: Sample, family: Family) -> Sample:
    """Split a few proportions into successes and failures. They are too few to halve as rows."""
    observed = raw.observed
    are_proportions = family.has_classes and (observed.y % 1).any()
    if not (are_proportions and observed.nobs < _FEW_PROPORTIONS):
        return raw
    counts = np.ravel(observed.y * observed.weights)
    trials = Observations(np.eye(2).repeat(raw.size, axis=1), counts, np.ones(counts.size))
    return raw.at(np.tile(np.arange(raw.size), 2))._replace(observed=trials)


def _has_searched(result: FitResult) -> bool:
    """Tell whether a search of the plain terms found a curve, for y or for a treatment."""
    predictor = result.predictor
    is_adjusted = {PlainSlopes, TreatmentCurves} <= set(map(type, predictor.terms))
    return bool(predictor.pursuit) or is_adjusted


def _number_of_halves(resamples: int | None, has_searched: bool, sample: Sample) -> int:
    can_be_halved = sample.n_units >= 4
    if resamples and not can_be_halved:
        raise ValueError("halves need at least four rows, or four groups. Pass resamples=0.")
    if resamples is not None:
        return resamples
    return TUNING.half_samples if has_searched and can_be_halved else 0


def _resampled(
    prepared: Callable[[], tuple[Sample, Setup]],
    model: Model,
    count: int,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> HalfSamples:
    """Prepare the rows again, so that a fit that only predicts need not keep a second copy."""
    with one_blas_thread(), collect_warnings():  # They have been given once.
        sample, setup = prepared()
    return fit_half_samples(FullFit(sample, setup, model), count, seed, n_jobs, progress)


def _remarks(choice: Choice, setup: Setup, names: list[Hashable]) -> list[str]:
    predictor = choice.result.predictor
    remarks = [_REFUSED] * choice.was_refused
    for curves in predictor.of_kind(TreatmentCurves).values():
        remarks.append(_ADJUSTED.format(listing(names[column] for column in curves.columns)))
    collinear = [names[column] for column in setup.space.collinear]
    if not (collinear and predictor.pursuit):
        return remarks
    return [
        *remarks,
        f"Columns {listing(collinear)} are collinear, so they share their effect.\nOf the index "
        "coefficients that fit alike, those with the least sum of squares are shown.",
    ]
