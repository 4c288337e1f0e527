"""The parts of a step that Python calls. Between them it asks the family for its deviance."""

from __future__ import annotations

from ...._base.arrays import Floats
from ...._jit.modes import kernel
from ...._jit.shortcuts import reference
from .cholesky import factorise, inverse_diagonal, solve
from .cross_products import cross_products
from .ridge_penalties import add_ridge_penalties, normalise_directions
from .rows import linear_predictor
from .vectors import add_multiple, set_product
from .workspace import HessianFactor, Quadratic, Workspace

_MIN_EDF = 1e-10


@kernel
def approximate(whole: Workspace, beta: Floats, score: Floats, weight: Floats) -> float:
    """Fill in the quadratic approximation at beta. Return what `add_ridge_penalties` does."""
    work = reference(whole)
    cross_products(work, beta, score, weight, work.splines.ridges)
    return add_ridge_penalties(work, beta, weight)


@kernel
def add_up(whole: Workspace, beta: Floats, score: Floats, weight: Floats, ridges: int) -> None:
    """Fill in the `cross_products` alone."""
    cross_products(reference(whole), beta, score, weight, ridges)


@kernel
def effective_df(
    quadratic: Quadratic, smoothing: Floats, factor: HessianFactor, edf: Floats
) -> None:
    """Factorise H, and fill in the share of each parameter that the data decide, not its prior."""
    factorise(reference(quadratic), smoothing, 0.0, reference(factor))
    inverse_diagonal(reference(factor), edf)
    for i in range(edf.size):
        edf[i] = max(1 - smoothing[i] * edf[i], _MIN_EDF)


@kernel
def newton_step(
    quadratic: Quadratic,
    smoothing: Floats,
    factor: HessianFactor,
    beta: Floats,
    damping: float,
    trial: Floats,
) -> float:
    """Fill in the minimum of the damped quadratic, and return the penalty at beta.

    Without damping, `effective_df` must just have factorised H.
    """
    if damping:
        factorise(reference(quadratic), smoothing, damping, reference(factor))
    penalty = _penalty(smoothing, quadratic.extra_penalty, beta, trial)
    for i in range(beta.size):
        trial[i] = quadratic.gradient[i] - trial[i]
    solve(reference(factor), trial)
    for i in range(beta.size):
        trial[i] += beta[i]
    return penalty


@kernel
def evaluate(whole: Workspace, beta: Floats, eta: Floats) -> float:
    """Normalise the directions in beta, fill in its linear predictor, and return its penalty."""
    work = reference(whole)
    normalise_directions(work, beta)
    linear_predictor(work, beta, eta)
    gradient = work.scratch.penalty_gradient
    return _penalty(work.penalty.smoothing, work.quadratic.extra_penalty, beta, gradient)


@kernel
def _penalty(smoothing: Floats, extra_penalty: Floats, beta: Floats, gradient: Floats) -> float:
    """Return the penalty at beta, and fill in its gradient."""
    set_product(gradient, smoothing, beta, beta.size)
    for r in range(len(extra_penalty)):
        if extra_penalty[r, r]:
            add_multiple(gradient, beta[r], extra_penalty[r], len(extra_penalty))
    penalty = 0.0
    for i in range(beta.size):
        penalty += beta[i] * gradient[i] / 2
    return penalty
