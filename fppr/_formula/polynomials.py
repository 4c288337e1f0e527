"""R's orthogonal polynomials, by Householder reflections summed as the reference BLAS sums."""

from __future__ import annotations

import math

import numpy as np

from .._base.arrays import Floats
from .._numerics.r_build import RBuild
from .arithmetic import dot, plus_product, powers, total


def triangulate(columns: Floats, r: RBuild) -> list[Floats]:
    """Reflect the rows of `columns` in place into a triangle, and return each step's mirror."""
    mirrors = []
    for k in range(min(len(columns), columns.shape[1] - 1)):
        length = math.copysign(math.sqrt(dot(columns[k, k:], columns[k, k:], r)), columns[k, k])
        if not 0 < abs(length) < math.inf:
            raise ValueError("its basis overflows or underflows; rescale the variable")
        mirror = columns[k, k:] * (1.0 / length)
        mirror[0] += 1.0
        for later in columns[k + 1 :]:
            _reflect(later[k:], mirror, r)
        columns[k, k] = -length
        mirrors.append(mirror)
    return mirrors


def orthogonal_polynomials(
    x: Floats, centre: float, degree: int, r: RBuild
) -> tuple[Floats, list[float], list[float]]:
    """Return orthonormal polynomials of degree 1 and up at x, and their recurrence's constants.

    `centre` is R's mean of x.
    """
    x = x - centre
    columns = powers(x, range(degree + 1), r)
    reflections = triangulate(columns, r)
    polynomials = np.where(np.eye(len(columns), x.size) == 1, columns, 0.0)
    for k, mirror in reversed(list(enumerate(reflections))):
        for polynomial in polynomials:
            _reflect(polynomial[k:], mirror, r)
    norms = [total(z * z, r) for z in polynomials]
    shifts = [
        total(x * (z * z), r) / norm + centre for z, norm in zip(polynomials, norms, strict=True)
    ]
    return (polynomials.T / np.sqrt(norms))[:, 1:], shifts[:degree], [1.0, *norms]


def _reflect(vector: Floats, mirror: Floats, r: RBuild) -> None:
    vector[:] = plus_product(vector, -dot(mirror, vector, r) / mirror[0], mirror, r)


def polynomials_by_recurrence(x: Floats, shifts: list[float], norms: list[float]) -> Floats:
    """Evaluate at new points the polynomials that `orthogonal_polynomials` found."""
    columns = [np.ones_like(x), x - shifts[0]]
    for k in range(1, len(shifts)):
        columns.append((x - shifts[k]) * columns[k] - norms[k + 1] / norms[k] * columns[k - 1])
    return np.column_stack(columns[1:]) / np.sqrt(norms[2:])
