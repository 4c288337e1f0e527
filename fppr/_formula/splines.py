"""The bases of R's ``bs`` and ``ns``, in the order of arithmetic that gives R's bits."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._numerics.r_build import RBuild
from .arithmetic import plus_product, powers
from .polynomials import triangulate


def b_splines(x: Floats, inner: Floats, ends: Floats, degree: int, r: RBuild) -> Floats:
    """Return a row for each B-spline. Beyond the ends, each goes on as its last polynomial."""
    knots = _all_knots(inner, ends, degree)
    basis = _values(knots, np.clip(x, *ends), degree, r)
    neighbours = knots[degree + 1], knots[-degree - 2]
    for end, neighbour, beyond in zip(ends, neighbours, (x < ends[0], x > ends[1]), strict=True):
        if beyond.any():
            pivot = 0.75 * end + 0.25 * neighbour
            basis[:, beyond] = _taylor(knots, degree, pivot, degree, x[beyond], r)
    return basis


def natural_splines(x: Floats, inner: Floats, ends: Floats, intercept: bool, r: RBuild) -> Floats:
    """Return a row for each cubic spline with no curvature at the ends, and straight beyond."""
    knots = _all_knots(inner, ends, 3)
    first = 0 if intercept else 1
    basis = _values(knots, np.clip(x, *ends), 3, r)
    for end, beyond in zip(ends, (x < ends[0], x > ends[1]), strict=True):
        if beyond.any():
            basis[:, beyond] = _taylor(knots, 3, end, 1, x[beyond], r)
    basis = basis[first:]
    curvatures = np.array([_derivatives(knots, 3, end, 2, r)[first:] for end in ends])
    for k, mirror in enumerate(triangulate(curvatures, r)):
        overlap = _weighted_rows(mirror, basis[k:], r)
        basis[k:] = plus_product(basis[k:], -overlap / mirror[0], mirror[:, None], r)
    return basis[2:]


def _all_knots(inner: Floats, ends: Floats, degree: int) -> Floats:
    return np.sort(np.concatenate([np.repeat(ends, degree + 1), inner]))


def _weighted_rows(weights: Floats, rows: Floats, r: RBuild) -> Floats:
    sums = np.array(0.0)
    for weight, row in zip(weights, rows, strict=True):
        sums = plus_product(sums, weight, row, r)
    return sums


def _next_knot(knots: Floats, degree: int, x: Any) -> Any:
    """Return the position of the first knot above x; the right end counts as inside."""
    return np.minimum(np.searchsorted(knots, x, "right"), knots.size - degree - 1)


def _values(knots: Floats, x: Floats, degree: int, r: RBuild) -> Floats:
    """Evaluate by de Boor's recurrence."""
    at = _next_knot(knots, degree, x)
    right = [knots[at + k] - x for k in range(degree)]
    left = [x - knots[at - k - 1] for k in range(degree)]
    local = [np.ones(x.size)]
    for order in range(1, degree + 1):
        carried = np.zeros(x.size)
        for k in range(order):
            width = right[k] + left[order - 1 - k]
            share = np.where(width != 0, local[k] / width, 0.0)
            local[k] = plus_product(carried, right[k], share, r)
            carried = left[order - 1 - k] * share
        local.append(carried)
    basis = np.zeros((knots.size - degree - 1, x.size))
    for k, values in enumerate(local):
        basis[at - degree - 1 + k, np.arange(x.size)] = values
    return basis


def _derivatives(knots: Floats, degree: int, x: float, times: int, r: RBuild) -> Floats:
    """Differentiate each B-spline's coefficients, and evaluate them by de Boor's algorithm."""
    if times == 0:
        return _values(knots, np.array([x]), degree, r)[:, 0]
    at = _next_knot(knots, degree, x)
    local = np.eye(degree + 1)
    for k in range(degree, degree - times, -1):
        local = k * np.diff(local, axis=0) / (knots[at : at + k] - knots[at - k : at])[:, None]
    for k in range(degree - times, 0, -1):
        left = (x - knots[at - k : at])[:, None]
        right = (knots[at : at + k] - x)[:, None]
        local = plus_product(local[:-1] * right, local[1:], left, r) / (right + left)
    row = np.zeros(knots.size - degree - 1)
    row[at - degree - 1 : at] = local[0]
    return row


def _taylor(knots: Floats, degree: int, pivot: float, order: int, x: Floats, r: RBuild) -> Floats:
    terms = [_derivatives(knots, degree, pivot, k, r) / math.factorial(k) for k in range(order + 1)]
    return _weighted_rows(powers(x - pivot, range(order + 1), r), np.array(terms)[:, :, None], r)
