"""Sets a named index to a value, as one sets a column: for its contrast and its effect curve."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from ..._base.arrays import Floats
from ..records import GamFit
from ..terms.ridge import Ridge


def named_indices(fit: GamFit) -> dict[Hashable, int]:
    """Return the place of each among the terms."""
    return {
        ridge.name: place for place, ridge in fit.posterior.predictor.ridges.items() if ridge.name
    }


def with_projection(fit: GamFit, ridge: Ridge, x: Floats, u: float) -> Floats:
    """Move an index's columns, as they usually vary together, until each row projects to u."""
    covariance = fit.posterior.x_covariance
    together = covariance[np.ix_(ridge.columns, ridge.columns)] @ ridge.direction
    moved = x.copy()
    moved[ridge.columns] += np.outer(together / (ridge.direction @ together), u - ridge.project(x))
    return moved


def in_own_units(fit: GamFit, place: int, u: Floats) -> Floats:
    """Return standardised projections as `PPRGam.project` gives them."""
    _, shift, stretch = fit.posterior.axes
    number = list(fit.posterior.predictor.ridges).index(place)
    return (u + shift[number]) * stretch[number]


def standardised(fit: GamFit, place: int, projection: float) -> float:
    origin, unit = in_own_units(fit, place, np.arange(2.0))
    return float((projection - origin) / (unit - origin))


def quartiles(values: Floats, weights: Floats) -> list[float]:
    """Return weighted quartiles, which with equal weights are numpy's and R's usual ones."""
    order = np.argsort(values, kind="stable")
    middles = np.cumsum(weights[order]) - weights[order] / 2
    if middles.size == 1:
        return [float(values[0])] * 2
    shares = (middles - middles[0]) / (middles[-1] - middles[0])
    return np.interp([0.25, 0.75], shares, values[order]).tolist()
