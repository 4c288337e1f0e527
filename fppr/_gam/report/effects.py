"""The average prediction with its band, and its curve along a named index."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._base.arguments import check_whole
from ..._base.arrays import Floats
from ..._display.effects import Effect
from ..._inputs.background import Background, thinned
from ..._results.effects import Outcomes
from ..inference import indices
from ..inference.contrast import average_at, over_levels
from ..inference.quantities import Average
from ..inference.standard_errors import estimate
from ..records import GamFit


def with_band(fit: GamFit, average: Average, level: float | None) -> Floats:
    """Return the average, (1, q), with two more rows for its bounds at any `level`."""
    average = over_levels(fit, average)
    if level is None:
        return average.value(fit.posterior.predictor).T
    estimated = estimate(fit, average)
    bounds = average.link.moved(estimated.value, estimated.margins(level))
    return np.vstack([estimated.value[None], bounds])[:, :, 0]


def index_effect(
    fit: GamFit,
    background: Background,
    name: Hashable,
    points: int | None,
    level: float | None,
    outcomes: Outcomes,
) -> Effect:
    place = indices.named_indices(fit)[name]
    ridge = fit.posterior.predictor.ridges[place]
    rows = average_at(fit, thinned(background), {})
    seen = ridge.project(rows.x)
    count = 50 if points is None else check_whole(points, "points", 2)
    grid = np.linspace(seen.min(), seen.max(), count)
    averages = (replace(rows, x=indices.with_projection(fit, ridge, rows.x, u)) for u in grid)
    values = np.array([with_band(fit, average, level) for average in averages])
    values = values[:, :, -len(outcomes.names) :][:, :, outcomes.shown]
    return Effect(
        variables=[name],
        grids=[pd.Index(indices.in_own_units(fit, place, grid))],
        are_factors=[False],
        values=np.moveaxis(values, 0, -1),
        outcomes=outcomes.names[outcomes.shown],
        label=outcomes.axis_label,
        observed=[pd.Series(indices.in_own_units(fit, place, seen))],
    )
