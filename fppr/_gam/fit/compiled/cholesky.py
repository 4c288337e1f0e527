"""Factorises the Hessian, whose rows differ in scale by many orders, and solves with it.

Absorbed levels do not touch one another. Given the dense parameters they are independent, with
means that fall by ``loadings @ beta``, so they are eliminated and never make a dense matrix.
"""

from __future__ import annotations

import numpy as np

from ...._base.arrays import Floats
from ...._jit.modes import kernel
from .matrices import invert_triangle, multiply, solve_by_cholesky, try_cholesky
from .vectors import add_multiple, dot
from .workspace import HessianFactor, Quadratic

_JITTERS = (0.0, 1e-12, 1e-9, 1e-6, 1e-3)  # Rounding can hide a small eigenvalue.


class Overflow(ValueError):
    """A matrix that should be positive definite is not, even with room for rounding."""


@kernel
def decompose(matrix: Floats, diagonal: Floats, size: int, upper: Floats) -> None:
    """Find R, where R'R has the matrix's upper triangle.

    `diagonal` is as it was before anything was subtracted.
    """
    for jitter in _JITTERS:
        for r in range(size):
            for c in range(size):
                upper[r, c] = matrix[r, c] if c >= r else 0.0
            upper[r, r] += jitter * diagonal[r]
        if try_cholesky(upper, size):
            trace = 0.0
            for r in range(size):
                trace += upper[r, r]
            if trace < np.inf:
                return
    raise Overflow("the fit overflows: rescale y, the weights or the offset")


@kernel
def factorise(
    quadratic: Quadratic, smoothing: Floats, damping: float, factor: HessianFactor
) -> None:
    """Take the Cholesky factor of the damped Hessian.

    Damping raises the penalty, and each block of parameters' own information, by that share.
    """
    levels, dense = quadratic.cross.shape
    hessian = factor.square
    for r in range(dense):
        row = hessian[r, r:]  # LAPACK reads only the upper triangle.
        information = quadratic.information[r, r:]
        extra_penalty = quadratic.extra_penalty[r, r:]
        constraint = quadratic.constraint[r, r:]
        for c in range(row.size):
            row[c] = information[c] + extra_penalty[c] + constraint[c]
        for c in range(quadratic.block_ends[r] - r):
            row[c] += damping * information[c]
        row[0] += (1 + damping) * smoothing[r]
        factor.diagonal[r] = row[0]
    if levels:
        _eliminate_levels(quadratic, smoothing, damping, factor)
    decompose(hessian, factor.diagonal, dense, factor.upper)


@kernel
def _eliminate_levels(
    quadratic: Quadratic, smoothing: Floats, damping: float, factor: HessianFactor
) -> None:
    """Turn the dense block of H into its Schur complement."""
    levels, dense = quadratic.cross.shape
    for level in range(levels):
        diagonal = (1 + damping) * (quadratic.level_information[level] + smoothing[dense + level])
        factor.level_diagonal[level] = diagonal
        for c in range(dense):
            factor.loadings[level, c] = quadratic.cross[level, c] / diagonal
    multiply(quadratic.cross[:, 0:].T, factor.loadings[:, 0:], factor.upper[:, 0:])
    for r in range(dense):
        add_multiple(factor.square[r, r:], -1.0, factor.upper[r, r:], dense - r)


@kernel
def solve(factor: HessianFactor, vector: Floats) -> None:
    """Multiply a vector, in place, by the inverse of H."""
    levels, dense = factor.loadings.shape
    loadings = factor.loadings
    for level in range(levels):
        for c in range(dense):
            vector[c] -= vector[dense + level] * loadings[level, c]
    solve_by_cholesky(factor.upper, vector)
    for level in range(levels):
        of_level = vector[dense + level] / factor.level_diagonal[level]
        for c in range(dense):
            of_level -= loadings[level, c] * vector[c]
        vector[dense + level] = of_level


@kernel
def inverse_diagonal(factor: HessianFactor, out: Floats) -> None:
    levels, dense = factor.loadings.shape
    root = factor.square
    upper = factor.upper
    for r in range(dense):
        for c in range(dense):
            root[r, c] = upper[r, c]
    invert_triangle(root, dense)
    for r in range(dense):
        out[r] = dot(root[r, r:], root[r, r:], dense - r)
    if levels:
        multiply(factor.loadings[:, 0:], root[:, 0:], factor.whitened[:, 0:])
        for level in range(levels):
            inherited = dot(factor.whitened[level], factor.whitened[level], dense)
            out[dense + level] = 1 / factor.level_diagonal[level] + inherited
