"""Registers with the file format the parts that models share."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .._formula.design import Design, Variable
from .._formula.expressions import DOCUMENTED, undocumented_functions
from .._formula.syntax import parse
from .._inputs.classes import Classes
from .._inputs.formula_call import FormulaCall
from .._inputs.options import read_options
from .._inputs.training import Columns, Responses, Training
from .._numerics.options import Options
from .._numerics.ridge_sum import RidgeSum
from .._numerics.scaling import Scaling
from .._storage.checks import require_doubles, require_that
from .._storage.records import register
from ..smart import Solution


def _check_ridge_sum(model: RidgeSum) -> None:
    (m, p), (_, k), (q,) = model.directions.shape, model.knots.shape, model.yb.shape
    require_that(min(m, p, k, q) > 0, "a model is empty")
    require_doubles(model, directions=(m, p), loadings=(m, q), knots=(m, k), values=(m, k), yb=(q,))
    if model.scaling:
        require_doubles(model.scaling, centre=(p,), scale=(p,))
    parts = model.directions, model.loadings, model.knots, model.values, model.yb, model.ys
    finite = all(np.isfinite(part).all() for part in parts)
    require_that(finite and (np.diff(model.knots) >= 0).all(), "a ridge function is invalid")


def _check_options(options: Options) -> None:
    require_that(read_options({}, options) == options, "its options are invalid")


def _check_training(data: Training) -> None:
    n, p, q = data.y.shape[1], len(data.predictors.names), len(data.responses.names)
    rows = n if len(data.x) else 0  # A model from R has no predictors.
    require_doubles(data, x=(rows, p), y=(q, n), weights=(n,), ww=(q,))


def _storable_training(data: Training) -> Training:
    if data.call and isinstance(data.predictors, Design):
        return data._replace(call=_storable_call(data.call, data.predictors))
    return data


def _storable_call(call: FormulaCall, design: Design) -> FormulaCall:
    """Leave out the data frame, and put matrices for formulaic's contrast objects."""
    contrasts = dict(call.contrasts or {})
    for name, contrast in list(contrasts.items()):
        if hasattr(contrast, "get_coding_matrix"):
            (variable,) = (
                v for v in design.variables if v.expression.strip("`") == name.strip("`")
            )
            contrasts[name] = pd.DataFrame(contrast.get_coding_matrix(variable.levels))
    return call._replace(data=None, contrasts=contrasts or None)


def _without_code(record: Variable | FormulaCall) -> Variable | FormulaCall:
    text = record.expression if isinstance(record, Variable) else record.formula
    own = undocumented_functions(parse(text))
    own += [name for name, value in getattr(record, "outside", {}).items() if callable(value)]
    if own:
        raise ValueError(
            f"a saved formula cannot use the function {own[0]}, since a file never holds code. "
            f"Make its result a column of the data, or use only {', '.join(DOCUMENTED)}."
        )
    return record


def register_parts() -> None:
    register("training", Training, check=_check_training, prepare=_storable_training)
    register("options", Options, check=_check_options)
    register("solution", Solution)
    register("ridge-sum", RidgeSum, check=_check_ridge_sum)
    register("scaling", Scaling)
    register("columns", Columns)
    register("responses", Responses)
    register("design", Design)
    register("variable", Variable, check=_without_code, prepare=_without_code)
    register("formula-call", FormulaCall, check=_without_code, prepare=_without_code)
    register("classes", Classes)
