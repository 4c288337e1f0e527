"""The unpenalised slopes of the pursuit's columns, beside its ridge terms."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats, Mask
from ..fit.result import FitResult
from ..terms.linear import PlainSlopes
from ..terms.predictor import LinearPredictor
from ..terms.ridge import Ridge
from ..terms.space import Space
from ..terms.term import Term

_DISTINCT = 0.025  # The least variance of a combination of projections that are told apart.


def slope_directions(predictor: LinearPredictor, space: Space) -> list[Floats]:
    """Return where the slopes rise. The residuals no longer show it, but a curve may bend there."""
    directions = []
    for slopes in predictor.of_kind(PlainSlopes).values():
        is_own = np.isin(space.columns, slopes.columns)
        if is_own.any():
            direction = np.zeros(space.columns.size)
            direction[is_own] = np.linalg.svd(slopes.coefficients, full_matrices=False)[2][0]
            directions.append(space.normalised(direction))
    return directions


def with_slopes_in_curves(fit: FitResult, space: Space) -> FitResult:
    """Give each ridge term the slope that lies along it, so that its curve is the whole effect.

    The fit stays the same function of the training rows. Its Hessian is that of the terms before.
    """
    predictor = fit.predictor
    if not (plain_slopes := predictor.of_kind(PlainSlopes)):
        return fit
    ((place, plain),) = plain_slopes.items()
    is_own = np.isin(space.columns, plain.columns)
    covariance = space.covariance[np.ix_(is_own, is_own)]
    directions = _directions_that_take_a_slope(predictor, space, is_own, covariance)
    if not directions:
        return fit
    along = np.array(list(directions.values()))
    normals = along @ covariance
    slopes = np.linalg.solve(normals @ along.T, normals @ plain.coefficients.T)

    rest = plain.coefficients - slopes.T @ along
    changed: dict[int, Term] = {place: replace(plain, coefficients=rest, held=normals)}
    edf = fit.edf.copy()
    spans = predictor.spans
    for taker, slope in zip(directions, slopes, strict=True):
        ridge = predictor.pursuit[taker]
        changed[taker] = _with_slope(ridge, slope)
        null_space = spans[taker].start + ridge.null_space
        edf[spans[place]] -= (1 - edf[null_space]).sum() / plain.size
        edf[null_space] = 1
    return fit._replace(predictor=predictor.with_terms(changed), edf=edf)


def _directions_that_take_a_slope(
    predictor: LinearPredictor, space: Space, is_own: Mask, covariance: Floats
) -> dict[int, Floats]:
    """Return them over the columns that have a slope, by their terms' places."""
    directions: dict[int, Floats] = {}
    for place, ridge in predictor.pursuit.items():
        direction = np.linalg.lstsq(covariance, space.covariance[is_own] @ ridge.direction)[0]
        along = np.array([*directions.values(), direction])
        overlaps = along @ covariance @ along.T
        is_within = abs(overlaps[-1, -1] - space.variances(ridge.direction)) < 1e-10
        is_straight = not ridge.has_ramps  # Or else its null space levels off.
        if is_within and is_straight and np.linalg.eigvalsh(overlaps)[0] > _DISTINCT:
            directions[place] = np.asarray(direction, np.float64)
    return directions


def _with_slope(ridge: Ridge, slope: Floats) -> Ridge:
    beta = ridge.beta
    beta[ridge.null_space] += slope
    return ridge.with_beta(beta).with_free_null_space()
