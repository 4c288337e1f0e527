"""How a fit would move without each of its rows, or groups, by one Newton step."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._base.blocks import SHORT_BLOCK, blocks
from ..data.sample import Sample
from ..terms.predictor import LinearPredictor
from .compiled.workspace import Quadratic
from .hessian import Cholesky
from .result import FitResult
from .solver import Solver, quadratic_at

_MAX_DENSE_LEVELS = 50
_SLACK = 1e-8  # Keeps the step finite where one row alone decides a parameter.


class LeaveOneOut(NamedTuple):
    eta: Floats  # Of each row, from the fit without it or its group.
    jackknife: Floats  # The sum of the outer products of the parameters' moves.


def leave_one_out(sample: Sample, result: FitResult, score: Floats, weight: Floats) -> LeaveOneOut:
    """Refit without each row or group, by one Newton step.

    The result's Hessian must be that of this W.
    """
    predictor = result.predictor
    hessian = result.hessian
    root = hessian.inverse_root()
    copies = sample.observed.copies if sample.groups is None else np.ones(sample.size)

    eta = result.eta.copy()
    jackknife = np.zeros(root.shape)
    whole = cache(partial(quadratic_at, sample, result.model, weight))  # Seldom needed.
    for rows in _batches(sample):
        if _has_many_levels(predictor, sample.x, rows):
            for of_group in rows:
                solver = Solver(sample.at(of_group), result.model)
                of_unit = solver.cross_products(score[:, of_group], weight[..., of_group])
                move = _move_without(of_unit, whole(), predictor.smoothing)
                eta[:, of_group] -= _change_of_eta(predictor, sample.x[:, of_group], move)
                whitened = hessian.upper @ move[: len(root)]
                jackknife += np.outer(whitened, whitened)
            continue
        jacobian = _whitened(predictor, sample.x, rows, hessian, root)
        own_score = np.moveaxis(score[:, rows] / copies[rows], 0, -1)
        own_weight = np.moveaxis(weight[:, :, rows] / copies[rows], (0, 1), (2, 3))
        moves = _moves(jacobian, own_score, own_weight)
        eta[:, rows] -= np.einsum("urap,up->aur", jacobian, moves)
        repeated = moves[:, : len(root)] * np.sqrt(copies[rows[:, :1]])
        jackknife += repeated.T @ repeated
    return LeaveOneOut(eta, root.T @ jackknife @ root)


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


def _has_many_levels(predictor: LinearPredictor, x: Floats, rows: Positions) -> bool:
    """Tell whether a unit cuts across so many absorbed levels that they must stay sparse."""
    if predictor.absorbed is None or rows.shape[1] <= _MAX_DENSE_LEVELS:
        return False
    codes = predictor.absorbed.codes(x[:, rows.ravel()]).reshape(rows.shape)
    return bool(_numbered_within(codes).max() >= _MAX_DENSE_LEVELS)


def _move_without(of_group: Quadratic, whole: Quadratic, smoothing: Floats) -> Floats:
    rest = whole._replace(
        information=(1 + _SLACK) * whole.information - of_group.information,
        cross=(1 + _SLACK) * whole.cross - of_group.cross,
        level_information=(1 + _SLACK) * whole.level_information - of_group.level_information,
    )
    return Cholesky.of_hessian(rest, smoothing).solve(of_group.gradient)


def _change_of_eta(predictor: LinearPredictor, x: Floats, move: Floats) -> Floats:
    assert predictor.absorbed
    dense, of_levels = np.split(move, [predictor.dense_size])
    return dense @ predictor.jacobian(x).dense() + of_levels[predictor.absorbed.codes(x)]


def _whitened(
    predictor: LinearPredictor, x: Floats, rows: Positions, hessian: Cholesky, root: Floats
) -> Floats:
    """Return J, (units, rows, nlp, parameters), by parameters whose covariance is the identity."""
    x = x[:, rows.ravel()]
    jacobian = predictor.jacobian(x)
    shape = (*rows.shape, predictor.nlp, -1)
    if not predictor.absorbed:
        return np.ascontiguousarray(jacobian.premultiplied(root).transpose(2, 0, 1)).reshape(shape)

    # Each unit also has a parameter for each absorbed level that it holds.
    codes = predictor.absorbed.codes(x)
    dense = (jacobian.dense().T - hessian.loadings[codes]) @ root.T
    local = _numbered_within(codes.reshape(rows.shape)).ravel()
    indicators = local[:, None] == np.arange(local.max() + 1)
    of_levels = indicators / np.sqrt(hessian.level_diagonal[codes, None])
    return np.hstack([dense, of_levels]).reshape(shape)


def _numbered_within(codes: Positions) -> Positions:
    """Number the distinct values of each row from 0."""
    pairs = codes + (codes.max() + 1) * np.arange(len(codes))[:, None]
    numbers = np.unique(pairs, return_inverse=True)[1].reshape(codes.shape)
    return numbers - numbers.min(axis=1, keepdims=True)


def _moves(jacobian: Floats, score: Floats, weight: Floats) -> Floats:
    """Solve (I - J'WJ) move = J'score for each unit, in whichever space is smaller."""
    units, _, _, parameters = jacobian.shape
    plain = jacobian.reshape(units, -1, parameters)
    turned = plain.swapaxes(1, 2)
    score = score.reshape(units, -1, 1)
    if plain.shape[1] > parameters:
        left = (1 + _SLACK) * np.eye(parameters) - turned @ (weight @ jacobian).reshape(plain.shape)
        return np.asarray(np.linalg.solve(left, turned @ score)[:, :, 0], np.float64)
    if plain.shape[1] == 1:  # The usual case, whose equation is scalar.
        leverages = weight.reshape(units) * np.einsum("urp,urp->u", plain, plain)
        return plain[:, 0] * (score.reshape(units) / (1 + _SLACK - leverages))[:, None]
    hat = (plain @ turned).reshape(*jacobian.shape[:3], -1)
    left = (1 + _SLACK) * np.eye(plain.shape[1]) - (weight @ hat).reshape(units, plain.shape[1], -1)
    return np.einsum("urp,ur->up", plain, np.linalg.solve(left, score)[:, :, 0])
