"""Moves a ridge's knots to where its rows now lie, and tells when a curve needs more."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from ...._base.arrays import Floats
from ..parts.ridge import RidgePart
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.settle import Outcome
from ..stored.summands import Ridge, Smooth

MOST_KNOTS = 57  # Of one of the pursuit's terms.
_NEARLY_ALL = 0.85  # Of the degrees of freedom that a curve's basis has.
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


def pressing(sample: Sample, outcome: Outcome, by_edf: bool = True) -> list[int]:
    """Return the places of the curves that have too few knots, by their residuals or their edf."""
    iterate = outcome.iterate
    if iterate.family.is_exact(iterate.fitted(sample, outcome.gamma)):
        return []
    score, weight = iterate.family.derivatives(sample.observed, iterate.eta)
    places = []
    for place, (part, gamma) in enumerate(iterate.shares(outcome.gamma)):
        curve = part.summand
        if not isinstance(curve, (Ridge, Smooth)):
            continue
        edf = part.edf(gamma)
        u = curve.project(sample.x)
        is_full = by_edf and edf > _NEARLY_ALL * curve.coefficients.size
        can_bend_more = is_full and np.unique(u).size > curve.basis.knots.size
        # Rows of a group share their noise, which the test would take for a shape.
        can_be_tested = sample.groups is None
        if can_bend_more or (can_be_tested and _misfits(sample, u, curve, score, weight, edf)):
            places.append(place)
    return places


def _misfits(
    sample: Sample, u: Floats, curve: Ridge | Smooth, score: Floats, weight: Floats, edf: float
) -> bool:
    """Tell whether the residuals in narrow bins along a curve add up to far more than chance."""
    knots = curve.basis.knots
    bins = np.interp(u, knots, _BINS * np.arange(knots.size)).round().astype(np.intp)
    statistic = 0.0
    count = 0
    for a, own in enumerate(score):
        seen = np.bincount(bins, own**2 / sample.observed.copies)
        variances = np.maximum(np.bincount(bins, weight[a, a]), seen)
        is_used = variances > 0
        statistic += (np.bincount(bins, own)[is_used] ** 2 / variances[is_used]).sum()
        count += int(is_used.sum())
    degrees = max(count - edf, 1)
    return statistic > degrees + 5 * math.sqrt(2 * degrees)
