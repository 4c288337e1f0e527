"""Finds a direction for a new term, in what the model leaves unexplained. Nothing is random."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..._numerics.pieces import piece_moments
from .basis import standard_basis, value_products
from .sample import Sample
from .step import State
from .terms import LONG_BLOCK, blocks

_COLUMNS = 7  # Of B: enough to see a shape, and too few to chase noise.
_PAIRS = 10


def best_direction(sample: Sample, state: State, tried: Floats) -> Floats:
    """Return the candidate along which a smooth curve explains most of the score."""
    weights = sample.weights / sample.weights.sum()
    score = np.hstack(
        [
            sample.derivatives(state.eta, state.scale, rows)[0]
            for rows in blocks(weights.size, LONG_BLOCK)
        ]
    )
    score -= score.sum(axis=1, keepdims=True) * weights
    leading = np.linalg.eigh(score / weights @ score.T)[1][:, -1] @ score
    candidates = _candidates(sample, leading / (np.abs(leading / weights).max() or 1.0))
    gains = _gains(sample, candidates, weights, score)
    is_repeat = (np.abs(candidates @ sample.covariance @ tried.T) > 0.999).any(axis=1)
    gains[is_repeat] /= 10
    return candidates[np.argmax(gains >= (1 - 1e-9) * gains.max())]  # Rounding breaks no ties.


def _candidates(sample: Sample, residual: Floats) -> Floats:
    """List the axes, and the directions in which the weighted residual slopes or bends most."""
    x, axes = sample.x, np.eye(len(sample.x))
    bends = sum(
        (x[:, rows] * residual[rows]) @ x[:, rows].T for rows in blocks(residual.size, LONG_BLOCK)
    )
    variances, rotation = np.linalg.eigh(sample.covariance)
    found = [*axes]
    for ridge in (1e-4, 0.01, 1.0):
        found.append(rotation @ (rotation.T @ (x @ residual) / (variances + ridge)))
    for ridge in (0.01, 1.0):
        whitening = rotation / np.sqrt(variances + ridge)
        found += [*(whitening @ np.linalg.eigh(whitening.T @ bends @ whitening)[1][:, [0, -1]]).T]
    first, second = np.triu_indices(len(axes), 1)
    for pair in np.argsort(-np.abs(np.asarray(bends)[first, second]), kind="stable")[:_PAIRS]:
        found += [axes[first[pair]] + sign * axes[second[pair]] for sign in (1, -1)]
    directions = np.array(found)
    spreads = (directions @ sample.covariance * directions).sum(axis=1)
    return sample.normalised(directions[spreads > 1e-8 * (directions**2).sum(axis=1)])


def _gains(sample: Sample, candidates: Floats, weights: Floats, score: Floats) -> Floats:
    """Regress the score on the first columns of B, centred, along each candidate."""
    basis, both = standard_basis(), np.vstack([weights, score])
    moments = sum(
        piece_moments(basis.knots, candidates @ sample.x[:, rows], both[:, rows])
        for rows in blocks(weights.size, LONG_BLOCK)
    )
    sums = np.tensordot(np.asarray(moments)[..., :4], basis.table[..., :_COLUMNS])
    means, overlaps = sums[:, 0], sums[:, 1:].swapaxes(1, 2)
    grams = np.tensordot(np.asarray(moments)[:, 0], value_products()[..., :_COLUMNS, :_COLUMNS])
    grams += 1e-4 * np.eye(_COLUMNS) - means[:, :, None] * means[:, None, :]
    return (overlaps * np.linalg.solve(grams, overlaps)).sum(axis=(1, 2))
