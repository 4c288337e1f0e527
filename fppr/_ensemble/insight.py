"""What an ensemble's members say about the variables and the directions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats, Positions
from .._inputs.training_data import Training, near_one
from .._numerics.sum_of_ridges import RidgeSum
from .blend import Model

_MOST_ROWS = 1000  # Of each fold.
_MOST_DIRECTIONS = 3


def permutation_importance(
    data: Training,
    models: Sequence[Model],
    held_out: Sequence[Positions],
    rng: np.random.Generator,
) -> Floats:
    """Return, (models, variables), how much shuffling a variable adds to the held-out error.

    The unit is the variance of y. All the columns of a variable are shuffled together.
    """
    mean = data.mean_response()
    weights = near_one(data.weights)
    ww = near_one(data.ww)
    size = np.abs(data.y - mean).max() or 1.0  # Keeps the squares finite.

    def error(predicted: Floats, rows: Positions | slice) -> float:
        squares = (ww[:, None] * ((data.y[:, rows] - predicted) / size) ** 2).sum(axis=0)
        return float(np.average(squares, weights=weights[rows]))

    groups = data.predictors.groups
    rises = np.empty((len(models), len(groups)))
    for model, candidates, rise in zip(models, held_out, rises, strict=True):
        rows = rng.permutation(candidates)[:_MOST_ROWS]
        x = data.x[rows]
        plain = model
        if isinstance(model, RidgeSum) and model.scaling:  # Once will do for all the shuffles.
            x = model.scaling.apply(x)
            plain = model._replace(scaling=None)
        baseline = error(plain.predict(x), rows)
        for k, (_, columns) in enumerate(groups):
            original = x[:, columns]
            x[:, columns] = rng.permutation(original)
            rise[k] = error(plain.predict(x), rows) - baseline
            x[:, columns] = original
    return rises / (error(mean, slice(None)) or 1.0)


class MemberTerms(NamedTuple):
    """Those of one member."""

    directions: Floats  # (terms, p)
    sizes: Floats


class Directions(NamedTuple):
    """The leading directions, for standardised predictors, and how well members agree on them."""

    means: Floats  # (k, p), each of length 1.
    spreads: Floats  # (k, p): standard deviations across members.
    cosines: Floats  # (k, members): between each member's direction and the mean.


def match_directions(members: Sequence[MemberTerms]) -> Directions:
    """Pair up the members' terms, whatever their signs and order, and average the leading ones."""
    most = max(1, *(member.sizes.size for member in members))
    everyone = np.zeros((len(members), most, members[0].directions.shape[1]))
    sizes = np.zeros((len(members), most))
    for number, member in enumerate(members):
        everyone[number, : member.sizes.size] = member.directions
        sizes[number, : member.sizes.size] = member.sizes
    everyone /= np.maximum(np.linalg.norm(everyone, axis=2, keepdims=True), 1e-300)
    count = max(1, min(_MOST_DIRECTIONS, np.count_nonzero(sizes, axis=1).min()))
    leading = [own[np.argsort(-size)[:count]] for own, size in zip(everyone, sizes, strict=True)]

    # Start from the member whose leading directions the others share most.
    means = max(leading, key=lambda reference: (_matched(reference, everyone) * reference).sum())
    for _ in range(2):
        means = _matched(means, everyone).mean(axis=0)
        means /= np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-300)
    means *= np.sign(means[np.arange(count), np.abs(means).argmax(axis=1)])[:, None]
    matched = _matched(means, everyone)
    return Directions(means, matched.std(axis=0, ddof=1), (matched * means).sum(axis=2).T)


def _matched(reference: Floats, everyone: Floats) -> Floats:
    """Return each member's directions in the order and with the signs nearest to `reference`."""
    from scipy.optimize import linear_sum_assignment

    matched = []
    for directions in everyone:
        cosines = reference @ directions.T
        rows, columns = linear_sum_assignment(np.abs(cosines), maximize=True)
        matched.append(np.copysign(1.0, cosines[rows, columns])[:, None] * directions[columns])
    return np.array(matched)
