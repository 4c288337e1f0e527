"""Numerical functions of formulas, rounded as R rounds them.

numpy's vectorised ``log``, ``exp`` and ``power`` can differ from the C library's in the last
bit, so finite results come from `math`. R sums in extended precision, and its orthogonal
polynomials come from Householder reflections, here summed as the reference BLAS sums.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._numerics.constants import since_4_6
from .._numerics.extended import extended, long_sum


def c_library(exact: Callable[..., float], fast: Any) -> Callable[..., Floats]:
    """Combine a function of `math` with numpy's, which knows about NaN and infinity."""

    def apply(*arguments: Floats) -> Floats:
        result = np.array(fast(*arguments), np.float64)
        usual = np.abs(result) < 1e308
        columns = [np.broadcast_to(array, result.shape)[usual].tolist() for array in arguments]
        result[usual] = list(map(exact, *columns))
        return result

    return apply


_pow = c_library(math.pow, np.power)


def power(base: Floats, exponent: Floats, r_version: str) -> Floats:
    """R squares by multiplying; from 4.6 it also gets cubes and fourth powers so, up to 11."""
    square = base * base
    if np.all(exponent == 2):
        return square
    result = np.where(exponent == 2, square, _pow(base, exponent))
    if since_4_6(r_version):
        small = np.abs(base) <= 11
        result = np.where(small & (exponent == 3), square * base, result)
        result = np.where(small & (exponent == 4), square * base * base, result)
    return result


def powers(x: Floats, degrees: range, r_version: str) -> Floats:
    """Return a row for each degree."""
    return np.array([power(x, np.array(float(degree)), r_version) for degree in degrees])


def _dot(left: Floats, right: Floats) -> float:
    return float(np.cumsum(left * right)[-1])


def column_mean(x: Floats) -> float:
    return float(long_sum(x) / x.size)


def root_mean_square(x: Floats) -> float:
    return math.sqrt(float(long_sum(x * x)) / max(1, x.size - 1))


def _mean(x: Floats) -> float:
    """Return R's ``mean``, which corrects itself with a second pass."""
    rough = long_sum(x) / x.size
    return float(rough + long_sum(extended(x) - rough) / x.size)


def orthogonal_polynomials(
    x: Floats, degree: int, r_version: str
) -> tuple[Floats, list[float], list[float]]:
    """Return orthonormal polynomials of degree 1 and up at x, and their recurrence's constants."""
    centre = _mean(x)
    x = x - centre
    columns = powers(x, range(degree + 1), r_version)
    reflections = []
    for k in range(min(degree + 1, x.size - 1)):
        length = math.copysign(math.sqrt(_dot(columns[k, k:], columns[k, k:])), columns[k, k])
        if not 0 < abs(length) < math.inf:
            raise ValueError("its powers overflow or underflow; rescale the variable")
        mirror = columns[k, k:] * (1.0 / length)
        mirror[0] += 1.0
        for later in columns[k + 1 :]:
            _reflect(later[k:], mirror)
        columns[k, k] = -length
        reflections.append(mirror)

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
