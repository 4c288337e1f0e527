"""Fits halves of the rows from nothing, search included, to see how far a fit can move."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.threads import one_blas_thread
from ..parallel import run_fits
from .blueprint import Blueprint
from .families import Family
from .posterior import bare, in_units_of_y
from .sample import Sample, Units
from .search.growth import find_model
from .stored.predictor import Predictor
from .stored.records import Half, Resampling
from .stored.summands import Random

_MOST_TICKETS = 10**9  # What numpy can deal exactly.


class Whole(NamedTuple):
    """What every half is told of the full fit. Its predictor only pairs up the results."""

    sample: Sample
    blueprint: Blueprint
    units: Units
    predictor: Predictor


def resample(
    whole: Whole, count: int, seed: int, n_jobs: int | None, progress: bool | None
) -> Resampling:
    jobs = [(whole, seed, number) for number in range(count)]
    halves, errors, totals = zip(*run_fits(_fit_half, jobs, n_jobs, progress), strict=True)
    share = sum(errors) / sum(totals) if sum(totals) else np.nan
    return Resampling(
        list(halves), float(share if whole.blueprint.family.has_classes else 1 - share)
    )


def _fit_half(whole: Whole, seed: int, number: int) -> tuple[Half, float, float]:
    """Each deal serves two halves in turn. Also return the error on the other, and its divisor."""
    sample = whole.sample
    family = whole.blueprint.family
    shares = _dealt(sample, np.random.default_rng([seed, number // 2]))
    shares = 1 - shares if number % 2 else shares
    own = sample.subsample(shares, family)
    with one_blas_thread():
        predictor = bare(find_model(own, whole.blueprint).outcome, own, sample)
        error, total = _held_out_error(sample, predictor, 1 - shares, family)
        return _paired(in_units_of_y(predictor, whole.units), own, whole), error, total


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
    full = whole.predictor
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
    return Half(Predictor(summands), matches, correlations)
