"""How a fit would move without each of its rows, or groups, by one Newton step."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..blocks import SHORT_BLOCK, blocks
from ..cholesky import BorderedCholesky, Cholesky
from ..sample import Sample
from ..stored.predictor import Predictor
from .iterate import Iterate
from .quadratic import Levels, Quadratic, sum_over_rows

_MOST_DENSE_LEVELS = 50
_SLACK = 1e-8  # Keeps the step finite where one row alone decides a parameter.


class Influence(NamedTuple):
    eta: Floats  # Of each row, from the fit without it or its group.
    scatter: Floats  # The sum of the outer products of the parameters' moves.


def leave_out(
    sample: Sample, iterate: Iterate, near: Quadratic, weight: Floats, score: Floats | None = None
) -> Influence:
    """`near` was expanded with this W. `score` stands in for the family's."""
    hessian = near.factorised(iterate.precisions)
    root = hessian.corner.inverse_root()
    if score is None:
        score = iterate.family.derivatives(sample.observed, iterate.eta)[0]
    copies = sample.observed.copies if sample.groups is None else np.ones(sample.size)

    eta = iterate.eta.copy()
    scatter = np.zeros(root.shape)
    for rows in _batches(sample):
        if _has_many_levels(iterate.predictor, sample.x, rows):
            for own in rows:
                move = _move_without(sample.at(own), iterate, near, score[:, own], weight[..., own])
                eta[:, own] -= _change_of_eta(iterate.predictor, sample.x[:, own], move)
                whitened = hessian.corner.lower.T @ move[: len(root)]
                scatter += np.outer(whitened, whitened)
            continue
        slopes = _whitened(iterate.predictor, sample.x, rows, hessian, root)
        own_score = np.moveaxis(score[:, rows] / copies[rows], 0, -1)
        own_weight = np.moveaxis(weight[:, :, rows] / copies[rows], (0, 1), (2, 3))
        moves = _moves(slopes, own_score, own_weight)
        eta[:, rows] -= np.einsum("urap,up->aur", slopes, moves)
        repeated = moves[:, : len(root)] * np.sqrt(copies[rows[:, :1]])
        scatter += repeated.T @ repeated
    return Influence(eta, root.T @ scatter @ root)


def _batches(sample: Sample) -> Iterator[Positions]:
    """Yield the rows of several units of one size: (units, rows in each)."""
    if sample.groups is None:
        alone = np.arange(sample.size)[:, None]
        yield from (alone[rows] for rows in blocks(sample.size))
        return
    order = np.argsort(sample.groups, kind="stable")
    _, starts, sizes = np.unique(sample.groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        yield from (members[units] for units in blocks(len(members), math.ceil(SHORT_BLOCK / size)))


def _has_many_levels(predictor: Predictor, x: Floats, rows: Positions) -> bool:
    """Tell whether a unit cuts across so many absorbed levels that they must stay sparse."""
    if predictor.absorbed is None or rows.shape[1] <= _MOST_DENSE_LEVELS:
        return False
    codes = predictor.absorbed.codes(x[:, rows.ravel()]).reshape(rows.shape)
    return bool(_numbered_within(codes).max() >= _MOST_DENSE_LEVELS)


def _move_without(
    unit: Sample, iterate: Iterate, near: Quadratic, score: Floats, weight: Floats
) -> Floats:
    gradient, information, levels = sum_over_rows(unit, iterate.predictor, score, weight)
    assert near.levels and levels
    border, diagonal = near.levels
    rest = near._replace(
        unpenalised=(1 + _SLACK) * near.unpenalised - information,
        levels=Levels(
            (1 + _SLACK) * border - levels.border, (1 + _SLACK) * diagonal - levels.diagonal
        ),
    )
    return rest.factorised(iterate.precisions).solve(gradient)


def _change_of_eta(predictor: Predictor, x: Floats, move: Floats) -> Floats:
    assert predictor.absorbed
    dense, of_levels = np.split(move, [predictor.dense_size])
    slopes = predictor.jacobian(x).times(np.ones((1, 1)))
    return dense @ slopes + of_levels[predictor.absorbed.codes(x)]


def _whitened(
    predictor: Predictor,
    x: Floats,
    rows: Positions,
    hessian: Cholesky | BorderedCholesky,
    root: Floats,
) -> Floats:
    """Return J, (units, rows, k, parameters), by parameters whose covariance is the identity."""
    x = x[:, rows.ravel()]
    jacobian = predictor.jacobian(x)
    slopes = np.stack([jacobian.times(unit[:, None]).T for unit in np.eye(predictor.k)], axis=1)
    shape = (*rows.shape, predictor.k, -1)
    if not (predictor.absorbed and isinstance(hessian, BorderedCholesky)):
        return (slopes.reshape(-1, len(root)) @ root.T).reshape(shape)

    # Each unit also has a parameter for each absorbed level that it holds.
    codes = predictor.absorbed.codes(x)
    dense = (slopes[:, 0] - hessian.loadings[codes]) @ root.T
    local = _numbered_within(codes.reshape(rows.shape)).ravel()
    own = (local[:, None] == np.arange(local.max() + 1)) / np.sqrt(hessian.diagonal[codes, None])
    return np.hstack([dense, own]).reshape(shape)


def _numbered_within(codes: Positions) -> Positions:
    """Number the distinct values of each row from 0."""
    pairs = codes + (codes.max() + 1) * np.arange(len(codes))[:, None]
    numbers = np.unique(pairs, return_inverse=True)[1].reshape(codes.shape)
    return numbers - numbers.min(axis=1, keepdims=True)


def _moves(slopes: Floats, score: Floats, weight: Floats) -> Floats:
    """Solve (I - J'WJ) move = J'score for each unit, in whichever space is smaller."""
    units, _, _, parameters = slopes.shape
    plain = slopes.reshape(units, -1, parameters)
    turned = plain.swapaxes(1, 2)
    score = score.reshape(units, -1, 1)
    if plain.shape[1] > parameters:
        left = (1 + _SLACK) * np.eye(parameters) - turned @ (weight @ slopes).reshape(plain.shape)
        return np.asarray(np.linalg.solve(left, turned @ score)[:, :, 0], np.float64)
    hat = (plain @ turned).reshape(*slopes.shape[:3], -1)
    left = (1 + _SLACK) * np.eye(plain.shape[1]) - (weight @ hat).reshape(units, plain.shape[1], -1)
    return np.einsum("urp,ur->up", plain, np.linalg.solve(left, score)[:, :, 0])
