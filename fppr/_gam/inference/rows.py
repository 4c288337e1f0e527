"""The rows that a penalised fit is asked about, with their offsets."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.arguments import is_per_row
from ..._base.arrays import Floats
from ..._base.blocks import LONG_BLOCK, blocks
from ..._base.hints import Data, NewRows
from ..._base.tables import as_vector
from ..._base.text import listing
from ..._base.warnings import warn
from ..._formula.model_matrix import Design, total_offset
from ..._formula.syntax import Node, parse
from ..._inputs.background import Background
from ..._inputs.training_data import check_evaluated
from ..families import Fitted, Observations
from ..records import GamFit, Posterior


class AskedRows(NamedTuple):
    x: Floats  # Standardised, (p, n).
    offset: Floats  # NaN in a row that has a missing value.
    eta: Floats  # With the offset.
    labels: pd.Index | None
    shown: Callable[[Floats], Floats]  # Pads results for the training rows that were excluded.


def rows_without_offset(fit: GamFit, new: NewRows | None) -> AskedRows:
    """Read new rows, or take the training rows if `new` is None."""
    data = fit.data
    table = None if new is None else data.predictors.read(new, unseen_are_missing=True)
    values = data.training.x if table is None else table.values
    x = fit.posterior.standardised(values)
    gaps = np.where(np.isfinite(values).all(axis=1), 0.0, np.nan)
    with np.errstate(all="ignore"):
        eta = fit.posterior.predictor.eta(x) + gaps
    if table is None:
        return AskedRows(x, gaps, eta, data.training.labels, data.training.pad)
    unknown = _not_estimable(fit, x)
    eta = check_evaluated(table, eta) + unknown
    return AskedRows(x, gaps + unknown, eta, table.labels, lambda results: results)


def _not_estimable(fit: GamFit, x: Floats) -> Floats:
    """Return NaN for the rows that need a coefficient which the training rows could not give."""
    if cause := why_not_estimable(fit, x):
        warn(f"some rows get NaN, since {cause}. Leave them out, or fit fewer terms.")
    aliases = fit.posterior.aliases
    return np.where(aliases.are_broken(x).any(axis=0) if aliases else False, np.nan, 0.0)


def why_not_estimable(fit: GamFit, x: Floats) -> str | None:
    aliases = fit.posterior.aliases
    if aliases is None:
        return None
    with np.errstate(all="ignore"):
        needed = aliases.columns[aliases.are_broken(x).any(axis=1)]
    names = listing(fit.data.predictors.names[column] for column in needed)
    return names and (
        f"they need a coefficient for {names}, which is aliased and so cannot be estimated: no "
        "training row was like them, as in an empty cell"
    )


def background_offset(fit: GamFit, background: Background) -> Floats | float | None:
    """Return what stands for an offset that was an array: on the training rows, their own."""
    design = fit.data.predictors
    if not (background.is_training and is_per_row(fit.options.offset)):
        return fit.usual_offset
    offsets = fit.offset[background.rows]
    if isinstance(design, Design) and design.offsets:
        of_formula = total_offset(design.evaluator(background.frame), map(parse, design.offsets))
        return offsets - of_formula
    return offsets


def read_rows(fit: GamFit, new: NewRows | None, offset: Data | float | None) -> AskedRows:
    if new is None and offset is not None:
        raise ValueError("offset= goes with new rows: pass the rows too")
    rows = rows_without_offset(fit, new)
    total = fit.offset if new is None else _new_offset(fit, new, offset, rows.offset.size)
    return rows._replace(offset=rows.offset + total, eta=rows.eta + total)


def training_fit(fit: GamFit) -> Fitted:
    return fitted_rows(fit.posterior, fit.data.training.x, fit.observed, fit.offset)


def fitted_rows(posterior: Posterior, x: Floats, observed: Observations, offset: Floats) -> Fitted:
    with np.errstate(all="ignore"):  # A row of weight 0 may lie anywhere.
        by_block = [
            posterior.predictor.eta(posterior.standardised(x[rows]))
            for rows in blocks(len(x), LONG_BLOCK)
        ]
    return Fitted(observed, np.hstack(by_block) + offset, posterior.residual_df)


def _new_offset(fit: GamFit, new: NewRows, offset: Data | float | None, n: int) -> Floats:
    """Add the formula's offsets to the argument, which stands in for the one of the fit."""
    argument = fit.options.offset
    if offset is None and is_per_row(argument):
        raise ValueError("this model was fitted with an offset: pass offset= for the new rows too")
    total = np.zeros(1) if offset is None else value_per_row(offset, "offset", n, new)
    design = fit.data.predictors
    if isinstance(design, Design):
        nodes = [parse(text) for text in design.offsets]
        if offset is None and argument is not None:
            nodes.append(Node("name", argument))
        if nodes:
            total = total + total_offset(design.evaluator(new), nodes)
    if np.isinf(total).any():
        raise ValueError("the offset of the new rows has an infinite value")
    return total


def value_per_row(values: Data | float, name: str, n: int, new: NewRows | None) -> Floats:
    vector = as_vector([values] if np.ndim(values) == 0 else values, name, rows_of=new)  # type: ignore[arg-type]
    if vector.size not in (1, n):
        raise ValueError(f"{name} has {vector.size} values, but there are {n} rows")
    return vector
