"""Writes the list that R's ``ppr`` returns."""

from __future__ import annotations

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._base.files import replacing
from ..._formula.model_matrix import Design
from ..._inputs.model_data import ModelData
from ..._inputs.training_data import Training
from ..._numerics.fit_options import Options
from ...smart import SmartFit
from . import spelling
from .call import call_in_r
from .terms import formula_components, variables_in_r

_HEADING = '# A projection pursuit regression, written by fppr. In R: fit <- source("FILE")$value'


def write_fit(
    path: str | os.PathLike[str], data: ModelData, options: Options, solution: SmartFit
) -> None:
    if solution.model.scaling:
        raise ValueError(
            "R's ppr has no standardize=True, and so cannot predict what this model does. Use "
            "scale() in a formula, or standardise the columns yourself."
        )
    components = {"call": f"quote({call_in_r(data, options)})"}
    components |= _model(data, options, solution)
    if data.rows:
        components |= _rows(data.training, solution.fitted)
    statements = []
    classes = ["ppr"]
    if data.call and isinstance(data.predictors, Design):
        statements.append(variables_in_r(data.call.formula, data.predictors))
        components |= formula_components(data.call.formula, data.predictors)
        classes.insert(0, "ppr.form")
    listed = f"list(\n{spelling.arguments(components)}\n)"
    fit = f"structure({listed}, class = {spelling.strings(classes)})"
    # With base R alone in view, the user's own functions cannot change what this means.
    lines = [_HEADING, "local({", *statements, fit, "}, new.env(parent = baseenv()))", ""]
    source = "\n".join(lines)
    spelling.check_nesting(source)
    with replacing(path) as file:
        file.write(source.encode("ascii"))


def _model(data: ModelData, options: Options, solution: SmartFit) -> dict[str, str]:
    model = solution.model
    m, p = model.directions.shape
    q = model.yb.size
    xnames = data.predictors.names
    ynames = data.responses.names
    terms = [f"term {number + 1}" for number in range(m)]
    sizes = [m, p, q, model.knots.shape[1], solution.grown]
    blocks = (model.directions, model.loadings, model.values, model.knots)
    return {
        "mu": str(m),
        "ml": str(solution.gofn.size),
        "p": f"{p}L",
        "q": f"{q}L",
        "gof": spelling.number(solution.gof),
        "gofn": spelling.numbers(solution.gofn),
        "df": spelling.number(options.df),
        "edf": spelling.numbers(solution.edf),
        "xnames": spelling.strings(xnames),
        "ynames": "NULL" if data.call and q == 1 else spelling.strings(ynames),
        "alpha": _dropped(model.directions.T, xnames, terms),
        "beta": _dropped(model.ys * model.loadings.T, ynames, terms),
        "yb": spelling.numbers(model.yb),
        "ys": spelling.number(model.ys),
        "smod": spelling.numbers(np.hstack([sizes, model.yb, model.ys, *map(np.ravel, blocks)])),
    }


def _dropped(values: Floats, rows: Sequence[object], columns: Sequence[object]) -> str:
    """As in R, a matrix of one row or one column is a vector."""
    if len(rows) == 1:
        return spelling.named(values, columns)
    return (
        spelling.named(values, rows)
        if len(columns) == 1
        else spelling.matrix(values, rows, columns)
    )


def _rows(data: Training, fitted: Floats) -> dict[str, str]:
    shown = None if data.labels is None else _row_names(data.labels)
    names = shown if shown is None or data.kept is None else shown[data.kept]
    components = {
        name: spelling.named(values, names)
        if len(values) == 1
        else spelling.matrix(values.T, names, data.responses.names)
        for name, values in (("fitted.values", fitted), ("residuals", data.y - fitted))
    }
    if shown is not None and data.kept is not None:
        places = f"as.integer({spelling.numbers(np.flatnonzero(~data.kept) + 1)})"
        excluded = spelling.strings(shown[~data.kept])
        components["na.action"] = f'structure({places}, names = {excluded}, class = "exclude")'
    return components


def _row_names(labels: pd.Index) -> pd.Index:
    """R numbers rows from 1."""
    return labels + 1 if labels.dtype.kind in "iu" else labels
