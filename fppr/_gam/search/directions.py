"""Finds a direction for a new term, in what the model leaves unexplained. Nothing is random."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._numerics.pieces import piece_moments
from ..blocks import LONG_BLOCK, blocks
from ..parts.space import Space
from ..sample import Sample
from ..splines import coarse_basis

_PAIRS = 10


class Lead(NamedTuple):
    direction: Floats
    strength: float  # Of what it explains, in standard deviations above what noise would.


def best_lead(
    sample: Sample,
    space: Space,
    score: Floats,
    tried: Sequence[Floats],
    hints: Sequence[Floats] = (),
) -> Lead:
    """Return the candidate or hint along which a smooth curve explains most of the score."""
    x = sample.x if space.columns.size == len(sample.x) else sample.x[space.columns]
    weights = sample.tempered_shares
    score = _centred(sample, score)

    # With several classes, the candidates come from the contrast that has most left to explain.
    leading = np.linalg.eigh(score / sample.weights @ score.T)[1][:, -1] @ score
    leading /= np.abs(leading).sum() or 1.0
    candidates = np.vstack([_candidates(x, space, leading), *hints])
    gains = _gains(x, candidates, weights, score)

    correlations = candidates @ space.covariance @ np.reshape(tried, (-1, len(x))).T
    is_repeat = (np.abs(correlations) > 0.999).any(axis=1)
    gains[is_repeat] /= 10
    best = np.argmax(gains >= (1 - 1e-9) * gains.max())  # Rounding breaks no ties.

    variances = (score**2 / sample.observed.copies).sum(axis=1) + 1e-150
    degrees = coarse_basis().size
    excess = gains[best] - degrees * variances.sum()
    return Lead(candidates[best], excess / math.sqrt(2 * degrees) / math.hypot(*variances))


def strongest_columns(sample: Sample, space: Space, score: Floats) -> Positions:
    """Order the columns by how much of the score a smooth curve of each explains."""
    axes = space.normalised(np.eye(space.columns.size))
    gains = _gains(sample.x[space.columns], axes, sample.tempered_shares, _centred(sample, score))
    return space.columns[np.argsort(-gains, kind="stable")]


def _centred(sample: Sample, score: Floats) -> Floats:
    tempered = score * sample.tempering
    return tempered - tempered.sum(axis=1, keepdims=True) * sample.tempered_shares


def _candidates(x: Floats, space: Space, residual: Floats) -> Floats:
    """List the axes, and the directions in which the weighted residual slopes or bends most."""
    axes = np.eye(len(x))
    variances, rotation = np.linalg.eigh(space.covariance)
    found = [*axes]

    slopes = rotation.T @ (x @ residual)
    for ridge in (1e-4, 0.01, 1.0):
        found.append(rotation @ (slopes / (variances + ridge)))

    bends = np.zeros(axes.shape)
    for rows in blocks(residual.size, LONG_BLOCK):
        bends += (x[:, rows] * residual[rows]) @ x[:, rows].T
    for ridge in (0.01, 1.0):
        whitening = rotation / np.sqrt(variances + ridge)
        principal = np.linalg.eigh(whitening.T @ bends @ whitening)[1]
        found += [whitening @ principal[:, 0], whitening @ principal[:, -1]]

    first, second = np.triu_indices(len(axes), 1)
    for pair in np.argsort(-np.abs(bends[first, second]), kind="stable")[:_PAIRS]:
        found += [axes[first[pair]] + sign * axes[second[pair]] for sign in (1, -1)]

    directions = np.array(found)
    varies = space.variances(directions) > 1e-8 * (directions**2).sum(axis=1)
    return space.normalised(directions[varies])


def _gains(x: Floats, candidates: Floats, weights: Floats, score: Floats) -> Floats:
    """Regress the score on a coarse basis, centred, along each candidate."""
    basis = coarse_basis()
    both = np.vstack([weights, score])
    by_block = [
        piece_moments(basis.knots, candidates @ x[:, rows], both[:, rows])
        for rows in blocks(weights.size, LONG_BLOCK)
    ]
    moments = np.sum(by_block, axis=0)
    sums = basis.sums(moments)
    means = sums[:, 0]
    overlaps = sums[:, 1:].swapaxes(1, 2)
    grams = basis.products(moments[:, 0]) - means[:, :, None] * means[:, None, :]
    grams += 1e-4 * np.eye(basis.size)
    return (overlaps * np.linalg.solve(grams, overlaps)).sum(axis=(1, 2))
