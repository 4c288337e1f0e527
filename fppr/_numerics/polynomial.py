"""Weighted least-squares polynomials: a ridge function, and the spline's last resort."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._jit.modes import kernel
from .fit_options import Options
from .smoother import Smoothed
from .vectors import add_multiple, fill

# If orthogonalising leaves less than this share of a polynomial's squared norm, what is left
# is rounding error: the points support no higher degree.
_EXHAUSTED = 1e-22


class Polynomial(NamedTuple):
    """The polynomial smoother. Its work space has a row for each power from 0 to the degree."""

    basis: Floats

    @classmethod
    def allocate(cls, n: int, options: Options, unit_weights: bool, repair: bool) -> Polynomial:
        return cls(np.empty((min(cls.vectors(options), n), n)))

    @staticmethod
    def vectors(options: Options) -> int:
        return options.degree + 1


@kernel
def _inner(left: Floats, right: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(left.size):
        total += weights[i] * left[i] * right[i]
    return total


@kernel
def fit_polynomial(
    smoother: Polynomial, x: Floats, y: Floats, weights: Floats, out: Floats
) -> Smoothed:
    """Fit y at sorted x, with as many coefficients as the points support.

    Each basis polynomial is x times the one before, made orthonormal to all earlier ones
    (Arnoldi's process), so no ill-conditioned matrix of powers is ever formed.
    """
    basis = smoother.basis
    half_range = x[-1] / 2 - x[0] / 2
    centre = x[0] + half_range
    fill(out, 0.0)
    fill(basis[0], 1.0)
    for degree in range(len(basis)):
        polynomial = basis[degree]
        if degree > 0:
            for i in range(x.size):
                polynomial[i] = (x[i] - centre) / half_range * basis[degree - 1, i]
        before = _inner(polynomial, polynomial, weights)
        for _ in range(2):  # The second pass removes what rounding left of the first.
            for lower in range(degree):
                add_multiple(polynomial, -_inner(polynomial, basis[lower], weights), basis[lower])
        norm = _inner(polynomial, polynomial, weights)
        if not norm > _EXHAUSTED * before:
            return float(degree), True
        factor = 1.0 / np.sqrt(norm)
        for i in range(x.size):
            polynomial[i] *= factor
        add_multiple(out, _inner(polynomial, y, weights), polynomial)
    return float(len(basis)), True
