"""Places knots, and makes cubic bases whose roughness is the sum of their squared coefficients."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..._numerics.blurring import blurred, rounded_outwards
from ..tuning import TUNING
from .basis import Basis
from .spline_tables import integrated, natural_splines

_WIDTH = 1.5  # A ridge's knots have the normal scores _WIDTH * sinh(t), for t evenly spaced.
_MAX_SCORE = 2.4  # An index's knots have evenly spaced normal scores, up to this.
_APART = 0.02  # Each knot moves by this much of its normal score, so that no two coincide.
_MAX_RAMPS = 3  # On each side.


class RidgeBasis(NamedTuple):
    """Its columns are a line, the penalised space, and then ramps that reach any far values."""

    basis: Basis
    ramps: int
    anchors: Floats  # A curve's values at these decide it.


def ridge_basis(u: Floats, k: int, is_even: bool = False) -> RidgeBasis:
    """Put `k` knots at quantiles of the distinct projections, whose sd is about 1."""
    ordered = np.sort(u)
    is_new = np.ones(ordered.size, bool)
    is_new[1:] = ordered[1:] - ordered[:-1] > 1e-9
    distinct = ordered[is_new]
    above = _far_values(distinct)
    below = _far_values(-distinct[::-1])
    bulk = distinct[below.size : distinct.size - above.size]

    scores = (_even_scores if is_even else _normal_scores)(max(bulk.size, 2), k)
    ranks = scipy.special.ndtr(scores) * bulk.size - 0.5
    knots = blurred(np.interp(ranks, np.arange(bulk.size), bulk) + _APART * scores)
    basis = _ridge_spline(knots, scores)
    if above.size + below.size == 0:
        return RidgeBasis(basis, 0, knots)

    above = _some_of(above)
    below = _some_of(below)
    basis = _reaching(_reaching(basis, above).mirrored(), below).mirrored()
    return RidgeBasis(basis, above.size + below.size, np.concatenate([-below, knots, above]))


@cache
def coarse_basis() -> Basis:
    """Return a basis for a normal projection: enough to see a shape, too little to chase noise."""
    scores = _normal_scores(200, 8)
    return _ridge_spline(scores.copy(), scores)


def basis_with_ramps(values: Floats, k: int, is_cyclic: bool) -> tuple[Basis, int]:
    """Return a basis for some distinct values, and how many ramps reach any outliers."""
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
    sd = (high - low) / 1.349
    scores = (values - median) / sd
    above, below = (_outliers(side) for side in (scores, -scores[::-1]))
    bulk = scores[below.size : scores.size - above.size]
    if is_cyclic or bulk.size == scores.size or bulk.size < 4:
        return smooth_basis(values, k, is_cyclic), 0
    above, below = _some_of(above), _some_of(below)
    basis = _reaching(smooth_basis(bulk, k, False), above)
    knots, table = _reaching(basis.mirrored(), below).mirrored()
    powers = sd ** np.arange(4)[:, None]
    return Basis(median + sd * knots, table / powers), above.size + below.size


def _outliers(scores: Floats) -> Floats:
    """Return the scores that are far enough out to get ramps.

    Short of these, a smooth has mgcv's knots, also where its column has a long tail.
    """
    far = _far_values(scores)
    return far if far.size and far[-1] > TUNING.ramp_from else far[:0]


def smooth_basis(values: Floats, k: int, is_cyclic: bool) -> Basis:
    """Return mgcv's "cr" or "cc". The first column of "cr" is the line."""
    k = min(k, values.size)
    quantiles = np.quantile(values, np.linspace(0, 1, k))
    knots = blurred(quantiles)
    if is_cyclic:  # The period stays exact.
        knots[-1] = knots[0] + (quantiles[-1] - quantiles[0])
    widths = np.diff(knots)

    # The second derivative is a broken line. Its square has this integral, by its knots' values.
    around = np.append(widths, 0) + np.append(0, widths)
    roughness = np.diag(around / 3) + np.diag(widths / 6, 1) + np.diag(widths / 6, -1)
    if is_cyclic:
        joined = np.eye(k)[0] - np.eye(k)[-1]
        free = scipy.linalg.null_space([joined, around])  # The ends' two derivatives agree.
    else:
        free = np.eye(k)[:, 1:-1]
    root = np.linalg.cholesky(free.T @ roughness @ free)
    second_derivatives = np.linalg.solve(root, free.T).T
    if not is_cyclic:
        return Basis(knots, natural_splines(knots, second_derivatives, np.ones(k)))
    line, table = np.split(integrated(knots, second_derivatives), [1], axis=2)
    table = table - line * table[-1, 0] / (knots[-1] - knots[0])  # The ends' values agree too.
    return Basis(knots, table / np.sqrt(table[1:, 0].var(axis=0).sum()))


@lru_cache
def _normal_scores(distinct: int, k: int) -> Floats:
    """Reach from the least of so many values to the greatest, most densely in the middle."""
    end = np.arcsinh(scipy.special.ndtri(1 - 0.5 / distinct) / _WIDTH)
    return _WIDTH * np.sinh(end * (np.arange(k) * (2 / (k - 1)) - 1))


def _even_scores(distinct: int, k: int) -> Floats:
    """Stop short of the last few values, so that they do not steer the direction."""
    end = min(_MAX_SCORE, scipy.special.ndtri(1 - 0.5 / distinct))
    return np.linspace(-end, end, k)


def _ridge_spline(knots: Floats, scores: Floats) -> Basis:
    """Penalise curvature as if the knots were evenly spaced, so most where the rows are few."""
    widths = knots[1:] - knots[:-1]
    before = widths[:-1]
    after = widths[1:]
    second_derivatives = np.eye(knots.size, knots.size - 2, -1) / (
        (before + after) * np.sqrt(before * after)
    )

    # The line is the curve's trend among most of the rows, and not among the outlying ones.
    shares = np.exp(-(scores**2) / 2) * np.hypot(_WIDTH, scores) / (9 + knots**2) ** 2
    return Basis(knots, natural_splines(knots, second_derivatives, shares))


def _far_values(distinct: Floats) -> Floats:
    """Return the values above the first gap that dwarfs the way from the median to it."""
    median = (distinct[distinct.size // 2] + distinct[(distinct.size - 1) // 2]) / 2
    upper = distinct[3 * distinct.size // 4 :]
    if upper[-1] - upper[0] <= 2 * (upper[0] - median) + 2:  # There is no room for one.
        return upper[:0]
    is_gap = upper[1:] - upper[:-1] > 2 * (upper[:-1] - median) + 2
    return upper[is_gap.argmax() + 1 :] if is_gap.any() else upper[:0]


def _some_of(far: Floats) -> Floats:
    """Keep the farthest value, and a few that are well short of it and of each other."""
    kept = list(far[-1:])
    for value in far[::-1]:
        if len(kept) < _MAX_RAMPS and abs(value) < abs(kept[-1]) / 2:
            kept.append(value)
    return rounded_outwards(np.array([np.zeros(len(kept)), kept[::-1]]))[1]


def _reaching(basis: Basis, far: Floats) -> Basis:
    """Level the columns off soon after their last knot, and add a ramp up to each far value.

    An outlying row then gets a coefficient of its own, and does not bend the curve of the others.
    """
    if far.size == 0:
        return basis
    knots, table = basis
    margin = min(max(knots[-1] - knots[-2], 0.5), (far[0] - knots[-1]) / 2)
    starts = np.append(knots[-1] + margin, far[:-1])
    longer = np.pad(table, [(0, far.size), (0, 0), (0, far.size)])
    beyond = longer[len(table) :]
    beyond[:, 0, : basis.size] = table[-1, 0] + margin * table[-1, 1]
    beyond[:, 0, basis.size :] = np.tri(far.size, k=-1)
    beyond[:, 1, basis.size :] = np.diag(1 / (far - starts))
    return Basis(np.append(knots, starts), longer)
