"""Registers with the schema the parts that models share."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from .._base.limits import check_memory
from .._formula.functions import DOCUMENTED, NAMED_TERMS, unknown_functions
from .._formula.model_matrix import Design, Variable
from .._formula.named_terms import TermSpec
from .._formula.syntax import parse
from .._formula.values import KnownLevels
from .._inputs.class_labels import Classes
from .._inputs.formula_arguments import FormulaCall
from .._inputs.model_data import ModelData, Rows
from .._inputs.options import read_options
from .._inputs.training_data import Columns, LeftOut, Responses, RowsInR
from .._numerics.fit_options import Options
from .._numerics.r_build import RBuild
from .._numerics.standardising import Scaling
from .._numerics.sum_of_ridges import RidgeSum
from .._storage.checks import require_doubles, require_finite, require_that
from .._storage.records import register
from ..smart import SmartFit
from .scores import Scores

_OF_R = {"r_version": "r.version", "r_platform": "r.platform"}


def _check_ridge_sum(model: RidgeSum) -> None:
    m, p = model.directions.shape
    _, k = model.knots.shape
    (q,) = model.yb.shape
    require_that(min(m, p, k, q) > 0, "a model is empty")
    require_finite(model, directions=(m, p), loadings=(m, q), knots=(m, k), values=(m, k), yb=(q,))
    if model.scaling:
        require_finite(model.scaling, centre=(p,))
        require_finite(model.scaling, least=math.ulp(0), scale=(p,))
    is_sorted = (model.knots[:, 1:] >= model.knots[:, :-1]).all()
    require_that(is_sorted and 0 <= model.ys < math.inf, "a ridge function is invalid")


def _check_solution(solution: SmartFit) -> None:
    m, q = solution.model.loadings.shape
    require_finite(solution, fitted=(q, solution.fitted.shape[-1]))
    require_doubles(solution, gofn=(max(m, solution.gofn.size),), edf=(solution.edf.size,))
    require_that(0 <= solution.grown <= m <= solution.edf.size, "its numbers of terms disagree")


def _check_classes(classes: Classes) -> None:
    k = len(classes.labels)
    require_finite(classes, least=0, loss=(k, k))
    require_that(classes.loss.any() and not classes.loss.diagonal().any(), "its loss is invalid")
    require_that(k > 1 and classes.labels.is_unique, "its classes are invalid")


def _check_variable(variable: Variable) -> None:
    _without_code(variable)
    if variable.contrasts is not None:
        require_finite(variable, contrasts=(len(variable.levels or ()), len(variable.suffixes)))


def _check_design(design: Design) -> None:
    numbers = {v for term in design.terms for v, _ in term}
    require_that(numbers == set(range(len(design.variables))), "its terms are invalid")
    require_that(all(map(_is_sound, design.states.values())), "its formula's constants are invalid")
    declared = {term for spec in design.named_terms for term in spec.terms}
    require_that(declared <= set(range(len(design.terms))), "its named terms are invalid")
    sizes = [len(variable.levels or variable.suffixes) for variable in design.variables]
    width = sum(math.prod(sizes[v] for v, _ in term) for term in design.terms)
    check_memory(100 * width, f"naming {width:,} columns")


def _is_sound(learnt: object, key: str = "") -> bool:
    if isinstance(learnt, dict):
        return all(_is_sound(value, name) for name, value in learnt.items())
    if isinstance(learnt, list):
        return all(_is_sound(value, key) for value in learnt)
    is_missing = learnt != learnt
    divides_by_zero = key in ("scale", "norm2", "unit") and learnt == 0
    return not (is_missing or divides_by_zero)


def _check_options(options: Options) -> None:
    require_that(read_options({}, options) == options, "its options are invalid")


def _check_data(data: ModelData) -> None:
    p = len(data.predictors.names)
    q = len(data.responses.names)
    require_doubles(data, ww=(q,))
    rows = data.rows
    if rows is None:
        return
    n = data.nobs
    require_finite(rows, x=(n if data.keeps_rows else 0, p), y=(q, n))
    if data.keeps_rows:
        require_finite(rows, least=0, weights=(n,))
        require_finite(data, least=0, ww=(q,))
    else:  # A model from R has no predictors, and NaN for weights.
        require_doubles(rows, weights=(n,))
    if rows.in_r:
        require_finite(rows.in_r, residuals=(q, n), projections=(len(rows.in_r.projections), n))
    kept = np.ones(n, bool) if rows.kept is None else rows.kept
    is_mask = kept.dtype == bool and kept.ndim == 1
    require_that(is_mask and kept.sum() == n, "its rows differ")
    require_that(rows.labels is None or len(rows.labels) == kept.size, "its rows differ")


def _storable_data(data: ModelData) -> ModelData:
    if data.call and isinstance(data.predictors, Design):
        return data._replace(call=_storable_call(data.call, data.predictors))
    return data


def _storable_call(call: FormulaCall, design: Design) -> FormulaCall:
    """Leave out the data frames, and put matrices for formulaic's contrast objects."""
    contrasts = dict(call.contrasts or {})
    for name, contrast in list(contrasts.items()):
        if coding := getattr(contrast, "get_coding_matrix", None):
            (variable,) = (
                v for v in design.variables if v.expression.strip("`") == name.strip("`")
            )
            contrasts[name] = pd.DataFrame(coding(variable.levels))
    outside = {name: v for name, v in call.outside.items() if not isinstance(v, pd.DataFrame)}
    return call._replace(data=None, fitted=None, contrasts=contrasts or None, outside=outside)


def _without_code(record: Variable | FormulaCall) -> Variable | FormulaCall:
    if isinstance(record, Variable):
        own = unknown_functions(parse(record.evaluated or record.expression))
    else:
        named = NAMED_TERMS if record.has_named_terms else ()
        own = [name for name in unknown_functions(parse(record.formula)) if name not in named]
        own += [name for name, value in record.outside.items() if callable(value)]
    if own:
        raise ValueError(
            f"a saved formula cannot use the function {own[0]}, since a file never holds code. "
            f"Make its result a column of the data, or use only {', '.join(DOCUMENTED)}."
        )
    return record


def _with_r(kind: Callable[..., object], **fields: object) -> object:
    """Join two stored fields into the one that a live record has."""
    r = RBuild.read(fields.pop("r.version"), fields.pop("r.platform"))
    return kind(r=r, **fields)


def register_parts() -> None:
    register("data", ModelData, check=_check_data, for_file=_storable_data)
    register("rows", Rows)
    register("options", Options, check=_check_options)
    register("solution", SmartFit, check=_check_solution)
    register("ridge-sum", RidgeSum, check=_check_ridge_sum)
    register("scaling", Scaling)
    register("columns", Columns)
    register("responses", Responses)
    register(
        "design",
        Design,
        renamed={"parts": "named_terms", **_OF_R},
        make=partial(_with_r, Design),
        check=_check_design,
    )
    register("variable", Variable, check=_check_variable, for_file=_without_code)
    register("declared-part", TermSpec)
    register(
        "formula-call",
        FormulaCall,
        renamed={"has_parts": "has_named_terms", **_OF_R},
        make=partial(_with_r, FormulaCall),
        check=_without_code,
        for_file=_without_code,
    )
    register("known-levels", KnownLevels)
    register("rows-in-r", RowsInR)
    register("left-out", LeftOut)
    register("scores", Scores)
    register("classes", Classes, check=_check_classes)
