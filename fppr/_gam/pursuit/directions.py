"""Finds a starting direction for a ridge term, in the residuals. Nothing is random."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._base.blocks import LONG_BLOCK, blocks
from ..._numerics.pieces import piece_moments
from ..data.sample import Sample
from ..terms.space import Space
from ..terms.splines import coarse_basis
from ..tuning import TUNING

# From nearly least squares to nearly the covariances, since collinearity decides which is best.
_REGRESSION_PENALTIES = np.array([[1e-4], [0.01], [1.0]])
_HESSIAN_PENALTIES = np.array([[[0.01]], [[1.0]]])
_SAME = 0.999  # The correlation above which a start has been tried already.
_REPEAT_DISCOUNT = 10  # Such a start wins again only if nothing else shows much.
_CONSTANT = 1e-8  # The variance of a projection along which the columns cancel.
_JITTER = 1e-4  # Keeps a basis solvable where a projection has only a few values.
_SIGNS = np.array([[1.0], [-1.0]])


class Start(NamedTuple):
    direction: Floats
    strength: float  # Of what it explains, in standard deviations above what noise would.


def best_start(
    sample: Sample,
    space: Space,
    score: Floats,
    tried: Sequence[Floats],
    hints: Sequence[Floats] = (),
) -> Start:
    """Return the candidate or hint along which a smooth curve explains most of the score."""
    x = sample.x if space.columns.size == len(sample.x) else sample.x[space.columns]
    weights = sample.robust_shares
    score = _centred(sample, score)

    # With several classes, the candidates come from the contrast that has most left to explain.
    leading = np.linalg.eigh(score / sample.weights @ score.T)[1][:, -1] @ score
    leading /= np.abs(leading).sum() or 1.0
    candidates = np.vstack([_candidates(x, space, leading), *hints])
    gains = _gains(x, candidates, weights, score)

    correlations = candidates @ space.covariance @ np.reshape(tried, (-1, len(x))).T
    is_repeat = (np.abs(correlations) > _SAME).any(axis=1)
    gains[is_repeat] /= _REPEAT_DISCOUNT
    best = np.argmax(gains >= (1 - 1e-9) * gains.max())  # Rounding breaks no ties.

    variances = (score**2 / sample.observed.copies).sum(axis=1) + 1e-150
    df = coarse_basis().size
    excess = gains[best] - df * variances.sum()
    return Start(candidates[best], excess / math.sqrt(2 * df) / math.hypot(*variances))


def strongest_columns(sample: Sample, space: Space, score: Floats) -> Positions:
    """Order the columns by how much of the score a smooth curve of each explains."""
    axes = space.normalised(np.eye(space.columns.size))
    gains = _gains(sample.x[space.columns], axes, sample.robust_shares, _centred(sample, score))
    return space.columns[np.argsort(-gains, kind="stable")]


def _centred(sample: Sample, score: Floats) -> Floats:
    downweighted = score * sample.downweights
    return downweighted - downweighted.sum(axis=1, keepdims=True) * sample.robust_shares


def _candidates(x: Floats, space: Space, residual: Floats) -> Floats:
    """List the axes, and the directions in which the weighted residual slopes or curves most."""
    hessian = np.zeros(space.covariance.shape)
    for rows in blocks(residual.size, LONG_BLOCK):
        hessian += (x[:, rows] * residual[rows]) @ x[:, rows].T
    directions = np.concatenate(
        [
            np.eye(len(x)),
            _ridge_regressions(space, x @ residual),
            *_principal_hessian_directions(space, hessian),
            _sums_and_differences(hessian),
        ]
    )
    variances = space.variances(directions)
    varies = variances > _CONSTANT * (directions**2).sum(axis=1)
    return directions[varies] / np.sqrt(variances[varies, None])


def _ridge_regressions(space: Space, covariances: Floats) -> Floats:
    rotated = covariances @ space.eigenvectors
    return rotated / (space.eigenvalues + _REGRESSION_PENALTIES) @ space.eigenvectors.T


def _principal_hessian_directions(space: Space, hessian: Floats) -> Floats:
    """For each penalty, return those of the least and of the greatest curvature."""
    whitening = space.eigenvectors / np.sqrt(space.eigenvalues + _HESSIAN_PENALTIES)
    principal = np.linalg.eigh(whitening.mT @ hessian @ whitening)[1]
    return (whitening @ principal[:, :, [0, -1]]).mT


def _sums_and_differences(hessian: Floats) -> Floats:
    """Combine the pairs of axes that interact most."""
    axes = np.eye(len(hessian))
    first, second = _pairs(len(hessian))
    strongest = np.argsort(-np.abs(hessian[first, second]), kind="stable")[: TUNING.starting_pairs]
    combined = axes[first[strongest], None] + _SIGNS * axes[second[strongest], None]
    return combined.reshape(-1, len(axes))


@lru_cache(1)
def _pairs(p: int) -> tuple[Positions, Positions]:
    return np.triu_indices(p, 1)


def _gains(x: Floats, candidates: Floats, weights: Floats, score: Floats) -> Floats:
    """Regress the score on a coarse basis, centred, along each candidate."""
    basis = coarse_basis()
    both = np.vstack([weights, score])
    by_block = [
        piece_moments(basis.knots, candidates @ x[:, rows], both[:, rows])
        for rows in blocks(weights.size, LONG_BLOCK)
    ]
    moments = sum(by_block[1:], by_block[0])
    sums = basis.sums(moments)
    means = sums[:, 0]
    overlaps = sums[:, 1:].swapaxes(1, 2)
    grams = basis.products(moments[:, 0]) - means[:, :, None] * means[:, None, :]
    grams += _JITTER * np.eye(basis.size)
    return (overlaps * np.linalg.solve(grams, overlaps)).sum(axis=(1, 2))
