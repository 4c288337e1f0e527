"""Moves a ridge's knots to where its rows now lie, and checks whether a basis is large enough."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.result import FitResult, Model
from ..terms.index import Index
from ..terms.ridge import Ridge
from ..terms.smooth import SmoothTerm
from ..terms.spline_term import SplineTerm
from ..terms.term import Term
from ..tuning import TUNING

# For each piece of a curve, in the test of its residuals. The narrower bins are for a smooth of
# time, whose seasons the wider ones can average away.
_BINS = (3, 13)
_CLEAR = 5  # Standard deviations of that test,
_LIKELY = 2  # and those that suffice if the curve also fills its basis.


def with_new_knots(sample: Sample, model: Model, doubled: Collection[int] = ()) -> Model:
    """Keep the fit as it is. The ridges whose places are in `doubled` get twice the pieces."""
    intercept = model.predictor.terms[0]
    constant = intercept.beta
    changed: dict[int, Term] = {}
    for place, ridge in model.predictor.of_kind(Ridge).items():
        k = 2 * ridge.k - 1 if place in doubled else ridge.k
        changed[place], shift = ridge.with_new_knots(sample.x, k)
        constant = constant + shift
    changed[0] = intercept.with_beta(constant)
    return model._replace(predictor=model.predictor.with_terms(changed))


def with_more_knots(sample: Sample, model: Model, places: Collection[int]) -> Model:
    """Double the pieces of some smooths, which start again from 0, and of some indices."""
    smooths = model.predictor.of_kind(SmoothTerm).items()
    finer = {j: term.with_knots(sample, 2 * term.k - 1) for j, term in smooths if j in places}
    model = model._replace(predictor=model.predictor.with_terms(finer))
    model = with_new_knots(sample, model, places)
    curves = model.predictor.of_kind(SplineTerm)
    # A curve that was smoothed flat would stay so, since REML has an optimum there too.
    loose = {place: curves[place].loosened(TUNING.smoothing_of_new_knots) for place in places}
    return model._replace(predictor=model.predictor.with_terms(loose))


def with_knots_in_tails(sample: Sample, fit: FitResult) -> Model | None:
    """Give more knots to the bent smooths of skewed columns, if there are any.

    The test of the residuals would miss a poor fit there, since few rows show it.
    """
    spans = fit.predictor.spans
    places = growable(sample, fit)
    finer = {
        place: smooth.with_even_knots_too(sample).loosened(TUNING.smoothing_of_new_knots)
        for place, smooth in fit.predictor.of_kind(SmoothTerm).items()
        if place in places
        and smooth.has_wide_piece
        and smooth.coefficient_edf(fit.edf[spans[place]]) > TUNING.bent_edf * smooth.nlp
    }
    return fit.model._replace(predictor=fit.predictor.with_terms(finer)) if finer else None


def named_curves(fit: FitResult) -> dict[int, SmoothTerm | Index]:
    return {**fit.predictor.of_kind(SmoothTerm), **fit.predictor.of_kind(Index)}


def growable(sample: Sample, fit: FitResult) -> list[int]:
    """List the named curves whose k was not given, and can still be doubled."""
    return [
        place
        for place, curve in named_curves(fit).items()
        if curve.may_grow and curve.k < _most_knots(sample, curve)
    ]


def _most_knots(sample: Sample, curve: SmoothTerm | Index) -> float:
    by_rows = sample.observed.nobs / (2 * TUNING.rows_per_knot)
    if isinstance(curve, Index):
        return min(by_rows, TUNING.max_ridge_knots)
    return min(by_rows, TUNING.max_smooth_knots, curve.values_for_knots.size)


class _BasisCheck(NamedTuple):
    """What a curve's edf and its residuals say of its basis."""

    place: int
    is_full: bool  # Whether it uses nearly all that its knots allow, and its rows allow more.
    excess: float  # The chi-square of its residuals in narrow bins, less that of chance.
    sd: float  # Of that, by chance.
    is_testable: bool  # If not, the bins would take the noise that a group shares for a pattern.


def needing_knots(sample: Sample, fit: FitResult, places: Iterable[int], by_edf: bool) -> list[int]:
    """Return the places of the pursuit's curves for which more knots are worth trying."""
    return [
        check.place
        for check in _checks(sample, fit, places)
        if (by_edf and check.is_full) or (check.is_testable and check.excess > _CLEAR * check.sd)
    ]


def too_smooth(sample: Sample, fit: FitResult, places: Iterable[int]) -> list[int]:
    """Return those that miss a pattern which matters. With many rows, any curve fills its basis."""
    return [
        check.place
        for check in _checks(sample, fit, places)
        if (check.is_full or check.is_testable)
        and check.excess > (_LIKELY if check.is_full else _CLEAR) * check.sd
        and check.excess > TUNING.missed_variance * _chi_square(sample, fit, check.place)
    ]


def _checks(sample: Sample, fit: FitResult, places: Iterable[int]) -> Iterator[_BasisCheck]:
    if not places or fit.family.is_exact(fit.fitted(sample)):
        return
    score, weight = fit.derivatives(sample)
    squares = score**2 / sample.observed.copies
    curves = fit.predictor.of_kind(SplineTerm)
    spans = fit.predictor.spans
    for place in places:
        curve = curves[place]
        knots = curve.basis.knots
        edf = curve.coefficient_edf(fit.edf[spans[place]])
        u = curve.within_range(curve.project(sample.x))
        distinct = np.unique(u).size
        is_full = edf > TUNING.full_basis * curve.coefficients.size and distinct > knots.size
        is_smooth = isinstance(curve, SmoothTerm)
        tests = []
        for count in _BINS if is_smooth else _BINS[:1]:
            positions = np.interp(u, knots, count * np.arange(knots.size))
            statistic, bins = _binned_chi_square(positions, score, squares, weight)
            df = max(bins - edf, 1)
            tests.append((statistic - df, math.sqrt(2 * df)))
        excess, sd = max(tests, key=lambda test: test[0] / test[1])
        varies_within_groups = is_smooth and distinct > 2 * sample.n_units  # As time does.
        is_testable = sample.groups is None or varies_within_groups
        yield _BasisCheck(place, is_full, excess, sd, is_testable)


def _binned_chi_square(
    positions: Floats, score: Floats, squares: Floats, weight: Floats
) -> tuple[float, int]:
    """Return the chi-square of the residuals' sums in bins, and the number of bins."""
    bins = positions.round().astype(np.intp)
    statistic = 0.0
    count = 0
    for a, of_class in enumerate(score):
        variances = np.maximum(np.bincount(bins, weight[a, a]), np.bincount(bins, squares[a]))
        is_used = variances > 0
        statistic += (np.bincount(bins, of_class)[is_used] ** 2 / variances[is_used]).sum()
        count += int(is_used.sum())
    return statistic, count


def _chi_square(sample: Sample, fit: FitResult, place: int) -> float:
    """Return that of a curve itself, about its mean."""
    values = fit.terms[place].values(sample.x)
    values = values - values @ sample.robust_shares[:, None]
    return float(np.einsum("an,aan,an->", values, fit.derivatives(sample)[1], values))
