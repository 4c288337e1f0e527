"""Warns when an interval is asked for where the training rows say nothing."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats, Mask
from ..._base.text import listing
from ..._base.warnings import warn
from ..records import GamFit
from ..tuning import TUNING


def are_far(values: Floats, low: Floats, high: Floats) -> Mask:
    margin = TUNING.far_outside * (high - low)
    return (values < low - margin) | (values > high + margin)


def warn_if_far(fit: GamFit, x: Floats) -> None:
    """Warn of standardised rows that are far outside the data, in a column or a projection."""
    posterior = fit.posterior
    names = fit.data.predictors.names
    low, high = posterior.standardised(fit.statistics.ranges).T[:, :, None]
    by_column = are_far(x, low, high)
    for named in fit.formula_terms.named:
        if named.spec.is_cyclic or named.spec.kind == "random":
            by_column[named.columns] = False
    is_far = by_column.any(axis=0)
    with np.errstate(all="ignore"):
        for ridge in posterior.predictor.ridges.values():
            is_far |= are_far(ridge.project(x), *ridge.extent)
    if is_far.any():
        columns = [names[column] for column in np.flatnonzero(by_column.any(axis=1))]
        where = f"in {listing(columns)}" if columns else "in a combination of columns"
        warn_of_distance(f"{is_far.sum()} of {is_far.size} rows are", where)


def warn_of_distance(what: str, where: str) -> None:
    warn(
        f"{what} far outside the training data, {where}, and no interval holds there. "
        "Check the units, or leave those out."
    )
