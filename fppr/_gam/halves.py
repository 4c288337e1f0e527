"""Fits halves of the rows from nothing, search included, to see how far a fit can move."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from .._base.arrays import Floats
from .._base.threads import one_blas_thread
from .._results.parallel import run_fits
from .blueprint import Blueprint
from .cholesky import Overflow
from .families import Family
from .parts.part import FLAT
from .posterior import bare
from .sample import Sample
from .search.growth import find_model
from .search.plain_lines import with_lines_in_curves
from .solver.iterate import Iterate
from .solver.marginal import integrate
from .solver.quadratic import sum_over_rows
from .stored.predictor import Predictor
from .stored.records import Half, Resampling
from .stored.summands import Random, Slopes

_LEAST_SHARE = 0.02  # Of the full fit's information about a slope. A half usually has 0.5.
_MOST_TICKETS = 10**9  # What numpy can deal exactly.


class Whole(NamedTuple):
    """What every half is told of the full fit, which stands in where a half's rows say nothing."""

    sample: Sample
    blueprint: Blueprint
    iterate: Iterate


def resample(
    whole: Whole, count: int, seed: int, n_jobs: int | None, progress: bool | None
) -> Resampling:
    jobs = [(whole, seed, number) for number in range(count)]
    results = [result for result in run_fits(_fit_half, jobs, n_jobs, progress) if result]
    if 2 * len(results) < count:
        raise ValueError(
            "most halves of the rows could not be fitted, so the data are too sparse to show how "
            "far the search can move. Pass resamples=0 for the quick fit."
        )
    halves, errors, totals = zip(*results, strict=True)
    share = sum(errors) / sum(totals) if sum(totals) else np.nan
    return Resampling(
        list(halves), float(share if whole.blueprint.family.has_classes else 1 - share)
    )


def _fit_half(whole: Whole, seed: int, number: int) -> tuple[Half, float, float] | None:
    """Each deal serves two halves in turn. Also return the error on the other, and its divisor."""
    sample, blueprint, full = whole
    shares = _dealt(sample, np.random.default_rng([seed, number // 2]))
    shares = 1 - shares if number % 2 else shares
    own = sample.subsample(shares, blueprint.family)
    absorbed = full.predictor.absorbed
    with one_blas_thread():
        try:
            outcome = find_model(own, blueprint).outcome
            outcome = integrate(own, outcome, absorbed.deviation if absorbed else None)
        except Overflow:
            return None
        outcome = with_lines_in_curves(own, outcome, blueprint.space)
        predictor = _with_full_fits_slopes(bare(outcome, own, sample), own, outcome.iterate, whole)
        error, total = _held_out_error(sample, predictor, 1 - shares, blueprint.family)
        return _paired(predictor, own, whole), error, total


def _with_full_fits_slopes(
    predictor: Predictor, own: Sample, half: Iterate, whole: Whole
) -> Predictor:
    """Move a half to the full fit, along the free slopes that its rows do not decide.

    A half may lack a level, or have only one class in it. Its slope is then 0 or infinite, which
    says nothing of the search.
    """
    places = [0, *predictor.of_kind(Slopes)]
    if len(places) == 1:
        return predictor
    lines = Predictor([predictor.summands[place] for place in places])
    in_half, in_full = (
        sum_over_rows(rows, lines, *fit.family.derivatives(rows.observed, fit.eta))[1]
        for rows, fit in ((own, half), (whole.sample, whole.iterate))
    )
    scale = half.family.scale / whole.iterate.family.scale
    ridge = 1e-9 * np.diag(in_full.diagonal()) + FLAT * np.eye(lines.dense_size)
    shares, axes = scipy.linalg.eigh(scale * in_half + ridge, in_full + ridge)
    undecided = axes[:, shares < _LEAST_SHARE]
    if not undecided.size:
        return predictor

    sample = whole.sample
    gap = whole.iterate.eta - predictor.eta(sample.x) - sample.offset
    weight = whole.iterate.family.derivatives(sample.observed, whole.iterate.eta)[1]
    pull = sum_over_rows(sample, lines, np.einsum("abn,bn->an", weight, gap), weight)[0]
    theta = lines.theta + undecided @ (undecided.T @ pull)
    summands = list(predictor.summands)
    for place, span in zip(places, lines.spans, strict=True):
        summands[place] = summands[place].with_theta(theta[span])
    return Predictor(summands)


def _dealt(sample: Sample, rng: np.random.Generator) -> Floats:
    """Return the share of each row that falls in one half. Equal rows may be parted."""
    if sample.groups is not None:
        distinct, group_of_row = np.unique(sample.groups, return_inverse=True)
        return (rng.permutation(distinct.size) % 2)[group_of_row].astype(np.float64)
    order = sample.by_response()
    tickets = sample.observed.copies[order].astype(np.int64)
    if tickets.sum() < _MOST_TICKETS:
        drawn = rng.multivariate_hypergeometric(tickets, tickets.sum() // 2)
    else:
        drawn = rng.binomial(tickets, 0.5)
    shares = np.empty(sample.size)
    shares[order] = drawn / tickets
    return shares


def _held_out_error(
    sample: Sample, predictor: Predictor, shares: Floats, family: Family
) -> tuple[float, float]:
    y = sample.observed.y
    weights = sample.weights * shares
    mean = family.link.mean(predictor.eta(sample.x) + sample.offset)
    if family.has_classes:
        losses = -(y * np.log(np.maximum(mean, 1e-300))).sum(axis=0)
        return float(weights @ losses), float(weights.sum())
    centred = y[0] - np.average(y[0], weights=sample.weights)
    return float(weights @ (y - mean)[0] ** 2), float(weights @ centred**2)


def _paired(predictor: Predictor, own: Sample, whole: Whole) -> Half:
    """Pair each term of the full fit with the half's most correlated one."""
    full = whole.iterate.predictor
    matches = np.full(len(full.summands), -1)
    named = [j for j in range(len(predictor.summands)) if j not in predictor.terms]
    matches[[j for j in range(matches.size) if j not in full.terms]] = named
    correlations = (matches >= 0).astype(np.float64)

    spaces = {plan.name: plan.space for plan in whole.blueprint.indices}
    for place, ridge in full.ridges.items():
        space = whole.blueprint.space if ridge.name is None else spaces[ridge.name]
        for match, other in predictor.ridges.items():
            if other.name != ridge.name:
                continue
            correlation = ridge.direction @ space.covariance @ other.direction
            if ridge.name or abs(correlation) > abs(correlations[place]):
                matches[place] = match
                correlations[place] = correlation

    # A half says nothing of a level that it lacks, and so does not differ from the full fit there.
    summands = list(predictor.summands)
    for place, random in full.of_kind(Random).items():
        is_seen = np.bincount(random.codes(own.x), minlength=random.levels) > 0
        in_half = summands[matches[place]]
        filled = np.where(is_seen, in_half.coefficients, random.coefficients)
        summands[matches[place]] = in_half.with_theta(filled)
    return Half(whole.blueprint.reported(Predictor(summands)), matches, correlations)
