"""What a fitted direction adds to the Hessian: its constraint, and an extra penalty on its curve.

If the projection u is uncertain by a variance v, then f(u) is uncertain by about v f'(u)**2, which
adds to the expected deviance. That keeps a steep curve from resting on a poorly known direction.
"""

from __future__ import annotations

import numpy as np

from ...._base.arrays import Floats
from ...._jit.modes import kernel
from ...terms.penalty import STIFFNESS, UNPENALISED
from .cholesky import decompose
from .matrices import clear, invert_triangle, multiply
from .rows import block_size, load_block, table_of
from .spline_products import spline_by_itself
from .vectors import add_multiple, copy, dot, fill, set_product
from .workspace import Splines, Workspace


@kernel
def add_ridge_penalties(work: Workspace, beta: Floats, weight: Floats) -> float:
    """Return the log of the factor by which the constraints raise the directions' priors."""
    ridges = work.splines.ridges
    if ridges == 0:
        return 0.0
    log_normaliser = 0.0
    for j in range(ridges):
        log_normaliser += _constrain(work, beta, j)
        _set_direction_root(work, j)

    dense = len(work.quadratic.extra_penalty)
    clear(work.quadratic.extra_penalty, dense, dense)
    n = weight.shape[2]
    for first in range(0, n, block_size(work)):
        is_loaded = n <= block_size(work)  # By `cross_products`.
        count = n if is_loaded else load_block(work, beta, first)
        for j in range(ridges):
            if work.splines.has_extra_penalty[j]:
                _add_extra_penalty(work, j, weight, first, count)
    return log_normaliser


@kernel
def _constrain(work: Workspace, beta: Floats, j: int) -> float:
    """Keep the projection's variance at 1, by a stiff quadratic along that variance's gradient."""
    start, p, in_beta = _direction_of(work.splines, j)
    direction = beta[in_beta:]
    smoothing = work.penalty.smoothing[in_beta:]
    normal = work.factor.diagonal
    curvature = 0.0
    prior_variance = 0.0  # Of the direction's length.
    for r in range(p):
        normal[r] = dot(work.splines.covariances[start + r], direction, p)
        of_data = dot(work.quadratic.information[in_beta + r, in_beta:], direction, p)
        curvature += direction[r] * (of_data + smoothing[r] * direction[r])
        prior_variance += normal[r] * normal[r] / smoothing[r]

    stiffness = STIFFNESS * curvature
    for r in range(p):
        constraint = work.quadratic.constraint[in_beta + r, in_beta:]
        for c in range(p):
            constraint[c] = stiffness * normal[r] * normal[c]
    return (np.log1p(stiffness * prior_variance) + 1 / prior_variance) / 2


@kernel
def _set_direction_root(work: Workspace, j: int) -> None:
    """Find the root of a direction's covariance, given all the other parameters."""
    start, p, in_beta = _direction_of(work.splines, j)
    hessian = work.factor.square
    for r in range(p):
        copy(hessian[r], work.quadratic.information[in_beta + r, in_beta:], p)
        add_multiple(hessian[r], 1.0, work.quadratic.constraint[in_beta + r, in_beta:], p)
        hessian[r, r] += work.penalty.smoothing[in_beta + r]
        work.factor.diagonal[r] = hessian[r, r]
    root = work.scratch.roots[start:]
    decompose(hessian, work.factor.diagonal, p, root)
    invert_triangle(root, p)


@kernel
def _set_projection_variances(work: Workspace, j: int, count: int, out: Floats) -> None:
    start, p, _ = _direction_of(work.splines, j)
    root = work.scratch.roots[start : start + p, :p]
    multiply(root.T, work.block.inputs[start : start + p, :count], work.scratch.weighted[:, 0:])
    fill(out, 0.0, count)
    for c in range(p):
        errors = work.scratch.weighted[c]
        for i in range(count):
            out[i] += errors[i] * errors[i]


@kernel
def _add_extra_penalty(work: Workspace, j: int, weight: Floats, first: int, count: int) -> None:
    """Add up W, times the variance of u, times B'(u) B'(u)'."""
    scratch = work.scratch
    variances = scratch.per_row[0]
    weights = scratch.per_row[1]
    _set_projection_variances(work, j, count, variances)
    powers = work.block.powers[j]
    slope_powers = scratch.slope_powers
    for i in range(count):
        slope_powers[i, 0] = 0.0
        slope_powers[i, 1] = 1.0
        slope_powers[i, 2] = 2 * powers[i, 1]
        slope_powers[i, 3] = 3 * powers[i, 2]

    for b in range(len(weight)):
        for a in range(b + 1):
            set_product(weights, variances, weight[a, b, first:], count)
            spline_by_itself(work, j, slope_powers, weights, count, scratch.products[:, 0:])
            _add_where_penalised(work, j, a, b)
            if a != b:
                _add_where_penalised(work, j, b, a)


@kernel
def _add_where_penalised(work: Workspace, j: int, a: int, b: int) -> None:
    """Add `products` between a ridge's coefficients for rows a and b of eta."""
    of_a = int(work.matrix.coefficients[a, work.splines.design_starts[j]])
    of_b = int(work.matrix.coefficients[b, work.splines.design_starts[j]])
    size = table_of(work.splines, j)[2]
    smoothing = work.penalty.smoothing[of_b:]
    for r in range(size):
        if work.penalty.smoothing[of_a + r] > UNPENALISED:
            extra_penalty = work.quadratic.extra_penalty[of_a + r, of_b:]
            products = work.scratch.products[r]
            for c in range(size):
                extra_penalty[c] += products[c] if smoothing[c] > UNPENALISED else 0.0


@kernel
def normalise_directions(work: Workspace, beta: Floats) -> None:
    """Scale each direction so that its projection has a variance of exactly 1."""
    for j in range(work.splines.ridges):
        start, p, in_beta = _direction_of(work.splines, j)
        direction = beta[in_beta:]
        variance = 0.0
        for r in range(p):
            variance += direction[r] * dot(work.splines.covariances[start + r], direction, p)
        for r in range(p):
            direction[r] /= np.sqrt(variance)


@kernel
def _direction_of(splines: Splines, j: int) -> tuple[int, int, int]:
    """Return where a ridge's inputs start, how many they are, and where it starts in beta."""
    start = splines.input_starts[j]
    return start, splines.input_starts[j + 1] - start, int(splines.directions[start])
