"""Moves a ridge's knots to where its rows now lie, and checks whether a basis is large enough."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..data.sample import Sample
from ..fit.result import FitResult, Model
from ..terms.ridge import Ridge
from ..terms.spline_term import SplineTerm
from ..terms.term import Term
from ..tuning import TUNING

_BINS = 3  # For each piece of a curve, in the test of its residuals.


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


class _BasisCheck(NamedTuple):
    """What a curve's edf and its residuals say of its basis."""

    place: int
    is_full: bool  # Whether it uses nearly all that its knots allow, and its rows allow more.
    excess: float  # The chi-square of its residuals in narrow bins, less that of chance.
    sd: float  # Of that, by chance.


def needing_knots(sample: Sample, fit: FitResult, places: Iterable[int], by_edf: bool) -> list[int]:
    """Return the places of the curves for which more knots are worth trying."""
    can_be_tested = sample.groups is None  # Else the test would take a group's noise for a pattern.
    return [
        check.place
        for check in _checks(sample, fit, places)
        if (by_edf and check.is_full) or (can_be_tested and check.excess > 5 * check.sd)
    ]


def too_smooth(sample: Sample, fit: FitResult) -> list[int]:
    """Return those that miss a pattern which matters. With many rows, any curve fills its basis."""
    return [
        check.place
        for check in _checks(sample, fit, fit.predictor.of_kind(SplineTerm))
        if (check.is_full or sample.groups is None)
        and check.excess > (2 if check.is_full else 5) * check.sd
        and check.excess > TUNING.missed_variance * _chi_square(sample, fit, check.place)
    ]


def _checks(sample: Sample, fit: FitResult, places: Iterable[int]) -> Iterator[_BasisCheck]:
    if fit.family.is_exact(fit.fitted(sample)):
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
        is_full = edf > TUNING.full_basis * curve.coefficients.size
        is_full = is_full and np.unique(u).size > knots.size
        statistic, bins = _binned_chi_square(u, knots, score, squares, weight)
        df = max(bins - edf, 1)
        yield _BasisCheck(place, is_full, statistic - df, math.sqrt(2 * df))


def _binned_chi_square(
    u: Floats, knots: Floats, score: Floats, squares: Floats, weight: Floats
) -> tuple[float, int]:
    """Also return the number of bins that it adds up."""
    bins = np.interp(u, knots, _BINS * np.arange(knots.size)).round().astype(np.intp)
    statistic = 0.0
    count = 0
    for a, own in enumerate(score):
        variances = np.maximum(np.bincount(bins, weight[a, a]), np.bincount(bins, squares[a]))
        is_used = variances > 0
        statistic += (np.bincount(bins, own)[is_used] ** 2 / variances[is_used]).sum()
        count += int(is_used.sum())
    return statistic, count


def _chi_square(sample: Sample, fit: FitResult, place: int) -> float:
    """Return that of a curve itself, about its mean."""
    values = fit.terms[place].values(sample.x)
    values = values - values @ sample.robust_shares[:, None]
    return float(np.einsum("an,aan,an->", values, fit.derivatives(sample)[1], values))
