"""One step on all the parameters at once, and then on their precisions and the scale."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._numerics.pieces import piece_moments
from .basis import SIZE, slope_products, standard_basis
from .cholesky import Cholesky
from .sample import Sample
from .terms import LONG_BLOCK, Jacobian, Terms, blocks

_STIFFNESS = 1e4  # Of the constraint on a direction's length, against the data's own curvature.
LEAST_PRECISION = 1e-6
MOST_PRECISION = 1e9
_LEAST_SCALE = 1e-12


class State(NamedTuple):
    terms: Terms
    precisions: Terms  # lambda
    scale: float  # phi
    eta: Floats
    damping: float = 0.01  # mu


class Quadratic(NamedTuple):
    """The objective near a state."""

    gradient: Floats  # Of the log likelihood.
    information: Floats  # J'WJ
    penalty: Floats  # diag(lambda), and the charges Q.
    hessian: Floats  # H: those two, and the constraints.
    stiffness: Floats  # kappa, for each term.


def sum_over_rows(sample: Sample, state: State) -> tuple[Floats, Floats]:
    """Return J'score and J'WJ, from a block of rows at a time."""
    terms, size = state.terms, state.terms.theta.size
    gradient, upper = np.zeros(size), np.zeros((size, size))
    for rows in blocks(sample.weights.size):
        x = sample.x[:, rows]
        jacobian = Jacobian.at(standard_basis(), terms, x, terms.directions @ x)
        jacobian.add_products(*sample.derivatives(state.eta, state.scale, rows), gradient, upper)
    return gradient, np.where(np.tri(size, dtype=bool), upper.T, upper)


def expand(sample: Sample, state: State) -> Quadratic:
    gradient, information = sum_over_rows(sample, state)
    penalty, positions = np.diag(state.precisions.theta), state.terms.positions()
    hessian = information + penalty

    # A stiff spring along Sigma a keeps each projection's variance at 1.
    own = positions.directions[:, :, None], positions.directions[:, None, :]
    a, normals = state.terms.directions, state.terms.directions @ sample.covariance
    stiffness = _STIFFNESS * np.einsum("ji,jil,jl->j", a, hessian[own], a)
    hessian[own] += stiffness[:, None, None] * normals[:, :, None] * normals[:, None, :]

    # Where a projection is uncertain, a steep curve adds to the error. Q charges for that.
    charges = _charges(sample, state, [Cholesky(block).inverse() for block in hessian[own]])
    curves = positions.curves.swapaxes(0, 1).reshape(charges.shape[:2])
    for matrix in (penalty, hessian):
        matrix[curves[:, :, None], curves[:, None, :]] += charges
    return Quadratic(gradient, information, penalty, hessian, stiffness)


def _charges(sample: Sample, state: State, covariances: list[Floats]) -> Floats:
    """Return each term's Q: the sum over the rows of W, the variance of u, and B'(u) B'(u)'."""
    m, k, products = len(covariances), len(state.eta), slope_products()
    moments = np.zeros((m, k * k, *products.shape[:2]))
    for rows in blocks(sample.weights.size, LONG_BLOCK):
        x, weight = sample.x[:, rows], sample.derivatives(state.eta, state.scale, rows)[1]
        for j, u in enumerate(state.terms.directions @ x):
            weights = weight.reshape(k * k, -1) * np.einsum("pi,pi->i", covariances[j] @ x, x)
            moments[j] += piece_moments(standard_basis().knots, u[None], weights)[0]
    charges = np.tensordot(moments, products).reshape(m, k, k, SIZE, SIZE)
    return charges.swapaxes(2, 3).reshape(m, k * SIZE, k * SIZE)


def descend(sample: Sample, state: State, near: Quadratic) -> tuple[State, float]:
    """Take a Levenberg-Marquardt step, and return what the objective gained."""
    terms, damping, theta = state.terms, state.damping, state.terms.theta
    before = objective(sample, state, near.penalty)
    groups = _groups(terms)
    brake = (near.information + np.diag(state.precisions.theta)) * (groups[:, None] == groups)
    downhill = near.gradient - near.penalty @ theta
    for _ in range(10):
        moved = terms.like(theta + Cholesky(near.hessian + damping * brake).solve(downhill))
        moved = moved._replace(directions=sample.normalised(moved.directions))
        trial = state._replace(
            terms=moved, eta=sample.predictor(moved), damping=max(damping / 5, 1e-8)
        )
        gain = before - objective(sample, trial, near.penalty)
        if gain > -1e-9 * (1 + before):  # So that rounding does not decide at the optimum.
            return trial, gain
        damping *= 8
    return state, 0.0


def objective(sample: Sample, state: State, penalty: Floats) -> float:
    theta = state.terms.theta
    return sample.loss(state.eta, state.scale) + float(theta @ penalty @ theta) / 2


def _groups(terms: Terms) -> Floats:
    """Give one number to the parameters of each direction, and one to those of each curve."""
    groups, numbers = terms.like(np.zeros(terms.theta.size)), np.arange(len(terms.directions))
    groups.directions[:], groups.curves[:] = -1 - numbers[:, None], 1 + numbers[:, None]
    return groups.theta


def freedoms(state: State, variances: Floats) -> Terms:
    """Return gamma: for each parameter, the share of it that the data decide, not its prior."""
    return state.terms.like(np.clip(1 - state.precisions.theta * variances, 1e-10, 1))


def residual_degrees(sample: Sample, gamma: Terms) -> float:
    n = float(sample.weights.sum())
    return max(n - total_freedom(gamma), 0.1 * n)


def total_freedom(gamma: Terms) -> float:
    return float(gamma.theta.sum()) - len(gamma.directions)  # A direction's length is fixed.


def retune(sample: Sample, state: State, gamma: Terms, sharpen: bool) -> State:
    """Move the precisions and the scale towards the greatest evidence, as Fellner and Schall do."""
    terms, old = state.terms, state.precisions.theta
    wanted = terms.like(old.copy())
    for part in (slice(1), slice(1, None)):  # A curve's line, and its bends.
        freedom, size = (t[:, :, part].sum(axis=(0, 2)) for t in (gamma.curves, terms.curves**2))
        wanted.curves[:, :, part] = (freedom / np.maximum(size, 1e-100))[:, None]

    # Each entry of a direction has its own precision, but is drawn towards their common one.
    squares = terms.directions**2
    usual = squares.sum(axis=1, keepdims=True) / gamma.directions.sum(axis=1, keepdims=True)
    if sharpen:  # Where most entries are near 0, the common variance falls towards theirs.
        usual = np.clip(1 / state.precisions.directions.mean(axis=1)[:, None], usual / 10, usual)
    wanted.directions[:] = (gamma.directions + 1) / (squares + usual)
    theta = np.clip(np.clip(wanted.theta, old / 5, old * 5), LEAST_PRECISION, MOST_PRECISION)

    scale = state.scale
    if sample.family.has_scale:
        scale = sample.family.dispersion(sample.y, state.eta, sample.weights, scale)
        scale = max(scale * sample.weights.sum() / residual_degrees(sample, gamma), _LEAST_SCALE)
    return state._replace(precisions=terms.like(theta), scale=scale)


def evidence_cost(sample: Sample, state: State, near: Quadratic) -> float:
    """Return minus the log of the marginal likelihood, by Laplace's approximation."""
    theta, precisions = state.terms.theta, state.precisions.theta
    cost = sample.loss(state.eta, state.scale) + sample.weights.sum() / 2 * math.log(state.scale)
    cost += (precisions @ theta**2 - np.log(precisions).sum()) / 2
    cost += Cholesky(near.hessian).log_determinant() / 2

    # The prior on a direction is conditioned on its length.
    normals = state.terms.directions @ sample.covariance
    spreads = (normals**2 / state.precisions.directions).sum(axis=1)
    return float(cost - (np.log1p(near.stiffness * spreads) + 1 / spreads).sum() / 2)
