"""Standardised predictors, and exact rescaling of data whose squares would overflow."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats

_ORDINARY_EXPONENTS = range(-20, 21)


def binary_exponent(values: Floats) -> int:
    """Return the power of two that brings the largest value near 1, or 0 if it is ordinary."""
    exponent = math.frexp(np.abs(values).max())[1]
    return 0 if exponent in _ORDINARY_EXPONENTS else exponent


class Scaling(NamedTuple):
    """The centring and scaling of predictors that ``standardize=True`` applies."""

    centre: Floats
    scale: Floats

    @classmethod
    def learn(cls, x: Floats, weights: Floats) -> Scaling:
        """Take weighted means and standard deviations. A constant column becomes zero."""
        weighty = weights > 0
        x = np.ascontiguousarray(x[weighty])
        weights = weights[weighty] / weights.max()
        size = np.ldexp(0.5, np.frexp(np.abs(x).max(axis=0))[1])  # So that squares are finite.
        centre = np.average(x / size, axis=0, weights=weights)
        scale = np.sqrt(np.average((x / size - centre) ** 2, axis=0, weights=weights)) * size
        varies = (x != x[0]).any(axis=0) & (scale > 0)
        return cls(np.where(varies, centre * size, x[0]), np.where(varies, scale, 1.0))

    def apply(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):  # Callers refuse what is not finite.
            return (x - self.centre) / self.scale


def original_axes(given: Floats, scaling: Scaling | None) -> tuple[Floats, Floats, Floats]:
    """Return unit directions for unscaled predictors, with two columns of constants.

    A projection on such a direction is ``(knot + shift) * stretch``.
    """
    m = len(given)
    if scaling is None:
        return given, np.zeros((m, 1)), np.ones((m, 1))
    centre, scale = scaling
    used = given != 0
    least = np.where(used, scale, scale.max()).min(axis=1, keepdims=True)  # Against overflow.
    directions = given * (least / np.where(used, scale, math.inf))
    lengths = np.hypot.reduce(np.abs(directions), axis=1, keepdims=True)
    lengths[lengths == 0] = 1.0
    shift = (given * (centre / scale)).sum(axis=1, keepdims=True)
    return directions / lengths, shift, least / lengths
