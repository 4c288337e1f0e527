"""The rows that a penalised fit is asked about, with their offsets."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._base.tables import as_vector
from ..._formula.design import Design, total_offset
from ..._formula.syntax import Node, parse
from ..._inputs.training import check_evaluated
from .fit import GamFit


class Rows(NamedTuple):
    x: Floats  # (n, p)
    eta: Floats
    labels: pd.Index | None
    shown: Callable[[Floats], Floats]  # Pads results for the training rows that were excluded.


def rows_without_offset(fit: GamFit, new: Any) -> Rows:
    """Read new rows, or take the training rows if `new` is None."""
    data = fit.data
    if new is None:
        return Rows(data.x, fit.posterior.predictor(data.x), data.labels, data.pad)
    table = data.predictors.read(new)
    eta = check_evaluated(table, fit.posterior.predictor(table.values))
    return Rows(table.values, eta, table.labels, lambda values: values)


def read_rows(fit: GamFit, new: Any, offset: Any) -> Rows:
    if new is None and offset is not None:
        raise ValueError("offset= goes with new rows: pass the rows too")
    rows = rows_without_offset(fit, new)
    total = fit.offset if new is None else _new_offset(fit, new, offset, rows.x)
    return rows._replace(eta=rows.eta + total)


def _new_offset(fit: GamFit, new: Any, offset: Any, x: Floats) -> Floats:
    """Add the formula's offsets to the argument, which stands in for the one of the fit."""
    given = fit.options.offset
    if offset is None and not (given is None or isinstance(given, str)):
        raise ValueError("this model was fitted with an offset: pass offset= for the new rows too")
    total = np.zeros(1) if offset is None else value_per_row(offset, "offset", x, new)
    if isinstance(design := fit.data.predictors, Design):
        nodes = [parse(text) for text in design.offsets]
        nodes += [Node("name", given)] if offset is None and given is not None else []
        if nodes:
            total = total + total_offset(design.evaluator(new), nodes)
    if np.isinf(total).any():
        raise ValueError("the offset of the new rows has an infinite value")
    return total


def value_per_row(values: Any, name: str, x: Floats, new: Any) -> Floats:
    vector = as_vector([values] if np.ndim(values) == 0 else values, name, rows_of=new)
    if vector.size not in (1, len(x)):
        raise ValueError(f"{name} has {vector.size} values, but there are {len(x)} rows")
    return vector


def usual_offset(fit: GamFit) -> float | None:
    """Return the mean of an offset that was an array, which other rows cannot supply."""
    given = fit.options.offset
    if given is None or isinstance(given, str):
        return None
    return float(np.nanmean(as_vector(given, "offset")))
