"""The stages of a fit, from checked arguments to the record of its result."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from .._base.text import listing
from .._base.threads import one_blas_thread
from .._base.warnings import collect_warnings, warn
from .._display.progress import progress_bar
from .._inputs.model_data import ModelData
from .._results.parallel import check_jobs
from .blueprint import Blueprint, Wishes, set_up
from .cautions import cautions
from .families import FAMILIES, Family, Observations
from .halves import Whole, resample
from .layout import Layout
from .posterior import in_order, infer
from .reading import Problem
from .rows import training_fit
from .sample import Sample
from .search.growth import Found, find_model
from .search.plain_lines import with_lines_in_curves
from .solver.marginal import integrate
from .statistics import work_out
from .stored.records import PENDING, GamFit, GamOptions
from .unshrunk import undersmoothed, unshrunk
from .weights import differ, is_counted, mean_weight

_USUAL_HALVES = 20
_FEW_SHARES = 30
_REFUSED = (
    "The search found terms, but they predicted held-out rows no better than chance would, so "
    "they were dropped. To see them, set nterms."
)


def fit_gam(
    problem: Problem, options: GamOptions, n_jobs: int | None = None, progress: bool | None = None
) -> GamFit:
    check_jobs(n_jobs)
    weights = problem.data.weights
    most_terms = options.max_terms if options.nterms is None else options.nterms
    with one_blas_thread():
        with collect_warnings() as about_input:
            counted = is_counted(problem, options.counted)
            by_weights = options.robust is None and not counted and differ(weights)
            robust = by_weights or bool(options.robust) or problem.groups is not None
            sample, blueprint = prepare(problem, options, counted, robust)
        with progress_bar(most_terms, "term", progress) as bar:
            found = find_model(sample, blueprint, bar.update)
        outcome = integrate(sample, found.outcome)
        with_free_lines = unshrunk(sample, outcome, blueprint, robust)
        with_free_bends = undersmoothed(sample, outcome, blueprint, robust)
        outcome = with_lines_in_curves(sample, outcome, blueprint.space)
        iterate, gamma = in_order(sample, outcome)
        signs, shapes = Layout.of(problem.data.predictors).constraints
        fit = GamFit(
            data=ModelData.of(problem.data),
            classes=problem.classes,
            options=options,
            offset=problem.offset,
            usual_offset=problem.usual_offset,
            groups=problem.groups,
            counted=counted,
            mean_weight=1.0 if counted else mean_weight(weights),
            is_sandwich=by_weights,
            signs=signs,
            shapes=shapes,
            posterior=infer(sample, iterate, gamma, blueprint, robust),
            unshrunk=with_free_lines,
            undersmoothed=with_free_bends,
            resampling=None,
            statistics=PENDING,
            remarks=_remarks(found, blueprint, problem.data.predictors.names),
            cautions=[],
        )
        outcome = outcome._replace(iterate=iterate, gamma=gamma)
        fit = fit._replace(cautions=about_input + cautions(fit, sample, blueprint, outcome))
    for caution in fit.cautions:
        warn(caution)

    if count := _number_of_halves(options.resamples, bool(iterate.predictor.terms), sample):
        whole = Whole(sample, blueprint, iterate)
        halves = resample(whole, count, options.random_state, n_jobs, progress)
        fit = fit._replace(resampling=halves)
    with one_blas_thread():
        return fit._replace(statistics=work_out(fit, training_fit(fit)))


def _remarks(found: Found, blueprint: Blueprint, names: list[Hashable]) -> list[str]:
    collinear = [names[column] for column in blueprint.space.collinear]
    if not (collinear and found.outcome.iterate.predictor.terms):
        return [_REFUSED] * found.was_refused
    return [
        f"Columns {listing(collinear)} are collinear, so they share their effect.\nOf the entries "
        "that fit alike, those with the least sum of squares are shown."
    ]


def prepare(
    problem: Problem, options: GamOptions, counted: bool, robust: bool
) -> tuple[Sample, Blueprint]:
    data = problem.data
    family = FAMILIES[problem.family]()
    observed = family.observe(data.y, data.weights, counted)
    raw = Sample(data.x.T, observed, problem.offset, np.ones(len(data.x)), problem.groups)
    if counted and not robust:
        raw = _with_single_trials(raw, family)
    if raw.groups is not None and np.unique(raw.groups[raw.weights > 0]).size < 2:
        raise ValueError("groups has one group only, so nothing shows how groups differ. Drop it.")
    wishes = Wishes(options.nterms, options.max_terms)
    return set_up(raw, Layout.of(data.predictors), data.predictors.names, family, wishes)


def _with_single_trials(raw: Sample, family: Family) -> Sample:
    """Part a few proportions into successes and failures. They are too few to halve as rows."""
    observed = raw.observed
    are_shares = family.has_classes and (observed.y % 1).any()
    if not (are_shares and observed.rows < _FEW_SHARES):
        return raw
    counts = np.ravel(observed.y * observed.weights)
    trials = Observations(np.eye(2).repeat(raw.size, axis=1), counts, np.ones(counts.size))
    return raw.at(np.tile(np.arange(raw.size), 2))._replace(observed=trials)


def _number_of_halves(given: int | None, has_terms: bool, sample: Sample) -> int:
    can_be_halved = sample.units >= 4
    if given and not can_be_halved:
        raise ValueError("halves need at least four rows, or four groups. Pass resamples=0.")
    return _USUAL_HALVES * (has_terms and can_be_halved) if given is None else given
