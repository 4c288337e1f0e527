"""Rounds numbers that a saved model keeps, so that none is a training row's own.

A projection to 16 digits is enough to find its row again, by a search over plausible values.
"""

from __future__ import annotations

import numpy as np

from .._base.arrays import Floats


def rounded_outwards(ends: Floats) -> Floats:
    """Move a least and a greatest value apart, each by up to 1% of their distance: (2, ...)."""
    low, high = ends
    step = _power_of_two(high / 2 - low / 2) / 128
    return np.array([np.floor(low / step), np.ceil(high / step)]) * step


def blurred(knots: Floats) -> Floats:
    """Round sorted values, each by under 2% of the way to the nearest that differs from it."""
    distinct = np.unique(knots)
    if distinct.size < 2:
        return knots
    gaps = np.diff(distinct)
    nearest = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    step = _power_of_two(nearest[distinct.searchsorted(knots)]) / 64
    return np.rint(knots / step) * step


def _power_of_two(sizes: Floats) -> Floats:
    """Return the least that is above each size."""
    return np.ldexp(1.0, np.frexp(sizes)[1])
