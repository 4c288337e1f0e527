"""Fits halves of the rows from nothing, search included, to see how far a fit can move."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..._base.threads import one_blas_thread
from ..._results.parallel import run_fits
from ..data.sample import Sample
from ..families import Family
from ..fit.compiled.cholesky import Overflow
from ..fit.marginal import integrate, integrated_sd
from ..fit.result import FitResult, Model
from ..fit.setup import Setup
from ..fit.solver import Solver
from ..pursuit.plain_slopes import with_slopes_in_curves
from ..pursuit.search import find_model
from ..records import HalfSample, HalfSamples
from ..terms.linear import Slopes
from ..terms.penalty import UNPENALISED
from ..terms.predictor import LinearPredictor
from ..terms.random import RandomIntercept
from ..terms.treatment_curves import TreatmentCurves
from ..tuning import TUNING

_MAX_COPIES = 10**9  # What numpy can split exactly.


class FullFit(NamedTuple):
    """What every half is told of the full fit, which stands in where a half's rows say nothing."""

    sample: Sample
    setup: Setup
    model: Model


def fit_half_samples(
    full: FullFit, count: int, seed: int, n_jobs: int | None, progress: bool | None
) -> HalfSamples:
    jobs = [(full, seed, number) for number in range(count)]
    fits = list(run_fits(_fit_half, jobs, n_jobs, progress))
    splits = (fits[first : first + 2] for first in range(0, count, 2))
    results = [half for split in splits for half in split if half and all(split)]
    if 2 * len(results) < count:
        raise ValueError(
            "most halves of the rows could not be fitted, so the data are too sparse to show how "
            "far the search can move. Pass resamples=0 for the quick fit."
        )
    halves, errors, totals = zip(*results, strict=True)
    share = float(sum(errors) / sum(totals) if sum(totals) else np.nan)
    return HalfSamples(list(halves), share if full.setup.family.has_classes else 1 - share)


def _fit_half(full: FullFit, seed: int, number: int) -> tuple[HalfSample, float, float] | None:
    """Fit one half of the rows.

    Each split serves two halves in turn. Also return the error on the other, and its divisor.
    """
    sample, setup, model = full
    shares = _split(sample, np.random.default_rng([seed, number // 2]))
    shares = 1 - shares if number % 2 else shares
    half = sample.subsample(shares, setup.family)
    with one_blas_thread():
        try:
            fit = integrate(half, find_model(half, setup).result, integrated_sd(model))
        except Overflow:
            return None
        fit = with_slopes_in_curves(fit, setup.space)
        predictor = fit.predictor.for_prediction(half, sample)
        predictor = _with_full_fits_slopes(predictor, half, fit, full)
        error, total = _held_out_error(sample, predictor, 1 - shares, setup.family)
        return _matched(predictor, half, full), error, total


def _split(sample: Sample, rng: np.random.Generator) -> Floats:
    """Return the share of each row that falls in one half. Equal rows may be separated."""
    if sample.groups is not None:
        distinct, group_of_row = np.unique(sample.groups, return_inverse=True)
        return (rng.permutation(distinct.size) % 2)[group_of_row].astype(np.float64)
    order = sample.by_response()
    copies = sample.observed.copies[order].astype(np.int64)
    if copies.sum() < _MAX_COPIES:
        drawn = rng.multivariate_hypergeometric(copies, copies.sum() // 2)
    else:
        drawn = rng.binomial(copies, 0.5)
    shares = np.empty(sample.size)
    shares[order] = drawn / copies
    return shares


def _with_full_fits_slopes(
    predictor: LinearPredictor, half: Sample, fit: FitResult, full: FullFit
) -> LinearPredictor:
    """Move a half to the full fit, along the free slopes that its rows do not decide.

    A half may lack a level, or have only one class in it. Its slope is then 0 or infinite, which
    says nothing of the search.
    """
    places = [0, *predictor.of_kind(Slopes)]
    if len(places) == 1:
        return predictor
    sample = full.sample
    family = full.model.family
    slopes = LinearPredictor([predictor.terms[place] for place in places])
    eta = full.model.predictor.eta(sample.x)
    weight = family.derivatives(sample.observed, eta + sample.offset)[1]
    weighted_gap = np.einsum("abn,bn->an", weight, eta - predictor.eta(sample.x))
    of_full = Solver(sample, Model(slopes, family)).cross_products(weighted_gap, weight)
    of_half = Solver(half, Model(slopes, family)).cross_products(*fit.derivatives(half))

    in_full = of_full.information
    in_half = fit.family.scale / family.scale * of_half.information
    jitter = np.diag(1e-9 * in_full.diagonal() + UNPENALISED)
    shares, axes = scipy.linalg.eigh(in_half + jitter, in_full + jitter)
    undecided = axes[:, shares < TUNING.min_half_information]
    moved = slopes.by_term(slopes.beta + undecided @ (undecided.T @ of_full.gradient))
    pairs = zip(places, moved, strict=True)
    return predictor.with_terms({place: term.with_beta(beta) for place, (term, beta) in pairs})


def _held_out_error(
    sample: Sample, predictor: LinearPredictor, shares: Floats, family: Family
) -> tuple[float, float]:
    y = sample.observed.y
    weights = sample.weights * shares
    mean = family.link.mean(predictor.eta(sample.x) + sample.offset)
    if family.has_classes:
        log_losses = -(y * np.log(np.maximum(mean, 1e-300))).sum(axis=0)
        return float(weights @ log_losses), float(weights.sum())
    centred = y[0] - np.average(y[0], weights=sample.weights)
    return float(weights @ (y - mean)[0] ** 2), float(weights @ centred**2)


def _matched(predictor: LinearPredictor, half: Sample, full: FullFit) -> HalfSample:
    """Match each ridge term of the full fit with the half's most correlated one."""
    whole = full.model.predictor
    matches = np.full(len(whole.terms), -1)
    matches[_named_places(whole)] = _named_places(predictor)
    correlations = (matches >= 0).astype(np.float64)
    for place, ridge in whole.ridges.items():
        for match, other in predictor.ridges.items():
            if other.name != ridge.name:
                continue
            correlation = ridge.direction @ ridge.space.covariance @ other.direction
            if ridge.name or abs(correlation) > abs(correlations[place]):
                matches[place] = match
                correlations[place] = correlation

    # A half says nothing of a level that it lacks, and so does not differ from the full fit there.
    filled = {}
    for place, random in whole.of_kind(RandomIntercept).items():
        is_seen = np.bincount(random.codes(half.x), minlength=random.levels) > 0
        match = int(matches[place])
        in_half = predictor.terms[match]
        filled[match] = in_half.with_beta(
            np.where(is_seen, in_half.coefficients, random.coefficients)
        )
    return HalfSample(full.setup.reported(predictor.with_terms(filled)), matches, correlations)


def _named_places(predictor: LinearPredictor) -> list[int]:
    """List the terms that every fit of a formula has."""
    searched = {*predictor.pursuit, *predictor.of_kind(TreatmentCurves)}
    return [place for place in range(len(predictor.terms)) if place not in searched]
