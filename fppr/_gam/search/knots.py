"""Moves a ridge's knots to where its rows now lie, and tells when a curve needs more."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..parts.ridge import RidgePart
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.settle import Outcome
from ..stored.summands import Ridge, Smooth

MOST_KNOTS = 57  # Of one of the pursuit's terms.
_NEARLY_ALL = 0.85  # Of the degrees of freedom that a curve's basis has.
_MATTERS = 0.002  # The variance of a shape that is missed, over the curve's.
_BINS = 3  # For each piece of a curve, in the test of its residuals.


def with_new_knots(sample: Sample, iterate: Iterate, doubled: Collection[int] = ()) -> Iterate:
    """Keep the fit as it is. The ridges whose places are in `doubled` get twice the pieces."""
    intercept, *parts = iterate.parts
    constant = intercept.summand.theta
    for place, part in enumerate(parts, 1):
        if isinstance(part, RidgePart):
            knots = 2 * part.knots - 1 if place in doubled else part.knots
            parts[place - 1], shift = part.with_new_knots(sample.x, knots)
            constant = constant + shift
    return Iterate.of(sample, [intercept.moved(constant), *parts], iterate.family, iterate.damping)


class _Check(NamedTuple):
    """What a curve's edf and its residuals say of its basis."""

    place: int
    is_full: bool  # Whether it uses nearly all that its knots allow, and its rows allow more.
    excess: float  # The chi-square of its residuals in narrow bins, less that of chance.
    error: float  # The standard deviation of that, by chance.
    signal: float  # The chi-square of the curve itself.


def pressing(sample: Sample, outcome: Outcome, by_edf: bool = True) -> list[int]:
    """Return the places of the curves for which more knots are worth trying."""
    can_be_tested = sample.groups is None  # Else the test would take a group's noise for a shape.
    return [
        check.place
        for check in _checks(sample, outcome)
        if (by_edf and check.is_full) or (can_be_tested and check.excess > 5 * check.error)
    ]


def too_smooth(sample: Sample, outcome: Outcome) -> list[int]:
    """Return those that miss a shape which matters. With many rows, any curve fills its basis."""
    return [
        check.place
        for check in _checks(sample, outcome)
        if (check.is_full or sample.groups is None)
        and check.excess > max((2 if check.is_full else 5) * check.error, _MATTERS * check.signal)
    ]


def _checks(sample: Sample, outcome: Outcome) -> Iterator[_Check]:
    iterate = outcome.iterate
    if iterate.family.is_exact(iterate.fitted(sample, outcome.gamma)):
        return
    score, weight = iterate.family.derivatives(sample.observed, iterate.eta)
    for place, (part, gamma) in enumerate(iterate.shares(outcome.gamma)):
        curve = part.summand
        if not isinstance(curve, (Ridge, Smooth)):
            continue
        edf = part.edf(gamma)
        u = curve.project(sample.x)
        u = curve.wrapped(u) if isinstance(curve, Smooth) else u
        is_full = edf > _NEARLY_ALL * curve.coefficients.size
        is_full = is_full and np.unique(u).size > curve.basis.knots.size
        statistic, count = _binned_chi_square(sample, u, curve.basis.knots, score, weight)
        degrees = max(count - edf, 1)
        values = curve.values(sample.x)
        values = values - values @ sample.tempered_shares[:, None]
        signal = float(np.einsum("an,aan,an->", values, weight, values))
        yield _Check(place, is_full, statistic - degrees, math.sqrt(2 * degrees), signal)


def _binned_chi_square(
    sample: Sample, u: Floats, knots: Floats, score: Floats, weight: Floats
) -> tuple[float, int]:
    """Also return the number of bins that it adds up."""
    bins = np.interp(u, knots, _BINS * np.arange(knots.size)).round().astype(np.intp)
    statistic = 0.0
    count = 0
    for a, own in enumerate(score):
        seen = np.bincount(bins, own**2 / sample.observed.copies)
        variances = np.maximum(np.bincount(bins, weight[a, a]), seen)
        is_used = variances > 0
        statistic += (np.bincount(bins, own)[is_used] ** 2 / variances[is_used]).sum()
        count += int(is_used.sum())
    return statistic, count
