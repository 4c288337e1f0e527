"""Exact rescaling, for data whose squares would overflow or underflow."""

from __future__ import annotations

import math

import numpy as np

from ._kernels.jit import Floats

_ORDINARY_EXPONENTS = range(-20, 21)


def binary_exponent(values: Floats) -> int:
    """Return the power of two that brings the largest value near 1, or 0 if it is ordinary."""
    exponent = math.frexp(np.abs(values).max())[1]
    return 0 if exponent in _ORDINARY_EXPONENTS else exponent
