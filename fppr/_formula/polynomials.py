"""R's orthogonal polynomials, by Householder reflections summed as the reference BLAS sums."""

from __future__ import annotations

import math

import numpy as np

from .._base.arrays import Floats
from .._numerics.extended import long_sum
from .arithmetic import powers, two_pass_mean


def _dot(left: Floats, right: Floats) -> float:
    return float(np.cumsum(left * right)[-1])


def triangulate(columns: Floats) -> list[Floats]:
    """Reflect the rows of `columns` in place into a triangle, and return each step's mirror."""
    mirrors = []
    for k in range(min(len(columns), columns.shape[1] - 1)):
        length = math.copysign(math.sqrt(_dot(columns[k, k:], columns[k, k:])), columns[k, k])
        if not 0 < abs(length) < math.inf:
            raise ValueError("its basis overflows or underflows; rescale the variable")
        mirror = columns[k, k:] * (1.0 / length)
        mirror[0] += 1.0
        for later in columns[k + 1 :]:
            _reflect(later[k:], mirror)
        columns[k, k] = -length
        mirrors.append(mirror)
    return mirrors


def orthogonal_polynomials(
    x: Floats, degree: int, r_version: str
) -> tuple[Floats, list[float], list[float]]:
    """Return orthonormal polynomials of degree 1 and up at x, and their recurrence's constants."""
    centre = two_pass_mean(x)
    x = x - centre
    columns = powers(x, range(degree + 1), r_version)
    reflections = triangulate(columns)
    polynomials = np.where(np.eye(len(columns), x.size) == 1, columns, 0.0)
    for k, mirror in reversed(list(enumerate(reflections))):
        for polynomial in polynomials:
            _reflect(polynomial[k:], mirror)
    norms = [float(long_sum(z * z)) for z in polynomials]
    shifts = [
        float(long_sum(x * (z * z))) / norm + centre
        for z, norm in zip(polynomials, norms, strict=True)
    ]
    return (polynomials.T / np.sqrt(norms))[:, 1:], shifts[:degree], [1.0, *norms]


def _reflect(vector: Floats, mirror: Floats) -> None:
    vector += -_dot(mirror, vector) / mirror[0] * mirror


def polynomials_by_recurrence(x: Floats, shifts: list[float], norms: list[float]) -> Floats:
    """Evaluate at new points the polynomials that `orthogonal_polynomials` found."""
    columns = [np.ones_like(x), x - shifts[0]]
    for k in range(1, len(shifts)):
        columns.append((x - shifts[k]) * columns[k] - norms[k + 1] / norms[k] * columns[k - 1])
    return np.column_stack(columns[1:]) / np.sqrt(norms[2:])
