"""The stages of a fit, from checked arguments to the record of its result."""

from __future__ import annotations

import numpy as np

from ..._base.threads import one_blas_thread
from ..._base.warnings import collect_warnings, warn
from ..._display.progress import progress_bar
from ..parallel import check_jobs
from .blueprint import Blueprint, draw_blueprint
from .cautions import cautions
from .families import FAMILIES, Family, Observations
from .halves import Whole, resample
from .layout import Layout
from .posterior import in_order, infer
from .reading import Problem
from .sample import Sample, Units, standardise
from .search.growth import find_model
from .stored.records import EDITION, GamFit, GamOptions  # Old pickles look for the last two here.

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
    robust = options.robust or problem.groups is not None
    most_terms = options.max_terms if options.nterms is None else options.nterms
    with one_blas_thread():
        with collect_warnings() as about_input:
            counted = _is_counted(problem, options.counted)
            sample, units, blueprint = prepare(problem, options, counted)
        with progress_bar(most_terms, "term", progress) as bar:
            found = find_model(sample, blueprint, bar.update)
        iterate, gamma = in_order(sample, found.outcome)
        outcome = found.outcome._replace(iterate=iterate, gamma=gamma)
        names = problem.data.predictors.names
        fit = GamFit(
            data=problem.data,
            classes=problem.classes,
            options=options,
            offset=problem.offset,
            posterior=infer(sample, iterate, gamma, units, robust),
            cautions=[],
            collinear=[names[column] for column in blueprint.space.collinear],
            counted=counted,
            edition=EDITION,
            groups=problem.groups,
            remarks=[_REFUSED] * found.was_refused,
            usual_offset=problem.usual_offset,
        )
        fit = fit._replace(cautions=about_input + cautions(fit, sample, blueprint, outcome))
    for caution in fit.cautions:
        warn(caution)

    count = _number_of_halves(options.resamples, bool(iterate.predictor.terms), sample)
    if count == 0:
        return fit
    whole = Whole(sample, blueprint, units, fit.posterior.predictor)
    return fit._replace(resampling=resample(whole, count, options.random_state, n_jobs, progress))


def prepare(
    problem: Problem, options: GamOptions, counted: bool
) -> tuple[Sample, Units, Blueprint]:
    data = problem.data
    family = FAMILIES[problem.family]()
    observed = family.observe(data.y, data.weights, counted)
    raw = Sample(data.x.T, observed, problem.offset, np.ones(len(data.x)), problem.groups)
    if counted and not (options.robust or problem.groups is not None):
        raw = _with_single_trials(raw, family)
    layout = Layout.of(data.predictors)
    sample, units = standardise(raw, layout.roles, family)
    if sample.groups is not None and sample.units < 2:
        raise ValueError("groups has one group only, so nothing shows how groups differ. Drop it.")
    names = data.predictors.names
    return (
        sample,
        units,
        draw_blueprint(sample, layout, names, family, options.nterms, options.max_terms),
    )


def _is_counted(problem: Problem, given: bool | None) -> bool:
    """Tell whether a weight is a number of rows. Normalised weights cannot be meant so."""
    counted = not FAMILIES[problem.family].has_scale if given is None else given
    weights = problem.data.weights
    rows = np.count_nonzero(weights)
    total = np.minimum(weights, rows).sum()  # Keeps the sum finite.
    if not counted or total >= rows / 2:
        return counted
    opening = f"the weights add up to {total:.3g} over {rows} rows"
    if given:
        warn(
            f"{opening}, and as counts they leave the fit almost nothing to learn from. If they "
            "are relative, pass counted=False."
        )
    else:
        warn(f"{opening}, so they are taken as relative, not as counts. Pass counted=False.")
    return bool(given)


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
