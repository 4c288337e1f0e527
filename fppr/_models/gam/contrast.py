"""The change in the average prediction when some variables are set to other values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..._base.arguments import check_choice
from ..._base.arrays import Floats
from ..._base.hints import NewRows
from ..._inputs.background import Background, read_background
from .quantities import Average, Change
from .reach import warn_if_far
from .rows import read_rows, usual_offset
from .stored.records import GamFit
from .tables import interval_table
from .uncertainty import estimate


def contrast(
    fit: GamFit,
    changes: Mapping[Hashable, Sequence[object]],
    scale: str,
    data: NewRows | None,
    level: float,
) -> pd.DataFrame:
    is_ratio = check_choice(scale, "scale", ("difference", "ratio")) == "ratio"
    _check_pairs(changes)
    background = read_background(fit.data.predictors, fit.data, data)
    before, after = (
        _average(fit, background, {name: list(pair)[side] for name, pair in changes.items()})
        for side in (0, 1)
    )
    warn_if_far(fit, np.hstack([before.x, after.x]))
    predictor = fit.posterior.predictor
    if is_ratio and min(before.value(predictor).min(), after.value(predictor).min()) <= 0:
        raise ValueError("a ratio needs two positive means. Use scale='difference'.")

    table = interval_table(estimate(fit, Change(before, after, is_ratio)), level, is_ratio)
    if not fit.family.takes_numbers:
        return table.set_axis(pd.Index(fit.data.responses.names, name="class"))
    label = ", ".join(f"{name}: {first} to {second}" for name, (first, second) in changes.items())
    return table[-1:].set_axis([label])


def _check_pairs(changes: object) -> None:
    if not (isinstance(changes, Mapping) and changes):
        raise ValueError("a contrast needs a dict of two values for each variable: {'a': (0, 1)}")
    for name, pair in changes.items():
        is_ordered = pd.api.types.is_list_like(pair, allow_sets=False)
        if not (is_ordered and len(pair) == 2):
            raise ValueError(f"a contrast needs two values of {name}, from and to, not {pair!r}")


def _average(fit: GamFit, background: Background, values: Mapping[Hashable, object]) -> Average:
    for name, value in values.items():
        background.check_value(name, value)
    rows = read_rows(fit, background.with_values(values), usual_offset(fit))
    _refuse_gaps(rows.eta, values)
    return Average(rows.x, rows.offset, fit.family.link, background.weights)


def _refuse_gaps(eta: Floats, values: Mapping[Hashable, object]) -> None:
    if np.isnan(eta).any():
        raise ValueError(f"the formula is undefined for some rows at {dict(values)}")
