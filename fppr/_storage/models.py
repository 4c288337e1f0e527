"""Saves and loads fitted models. doc/file-format.md describes the file."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pandas as pd

from .._classes import Classes
from .._classify import PPRClassification
from .._conformal import Calibration
from .._cv import PPRCrossValidation
from .._data import Columns, Responses, Training
from .._ensemble_model import Findings, PPREnsemble
from .._formula.call import FormulaCall
from .._formula.design import Design, Variable
from .._formula.expressions import DOCUMENTED, undocumented_functions
from .._formula.syntax import parse
from .._insight import Directions
from .._model import PPRModel
from .._options import Options
from .._result import Result
from .._ridge_sum import RidgeSum, Scaling
from ..smart import Solution
from . import archive, values

# Format version 1: each kind of record, with its fields in the order of its class's constructor.
# Files depend on these names. To change one, raise the version and migrate the old files.
_RECORDS: dict[str, tuple[type, str]] = {
    "regression": (PPRModel, "data options solution"),
    "classification": (PPRClassification, "regression classes"),
    "cross-validation": (
        PPRCrossValidation,
        "model candidates errors standard_errors folds choose",
    ),
    "ensemble": (PPREnsemble, "call predictors responses classes models calibration findings"),
    "training": (Training, "x y weights ww predictors responses labels kept ww_rule call"),
    "options": (
        Options,
        "nterms max_terms optlevel sm_method bass span df gcvpen degree standardize r_version",
    ),
    "solution": (Solution, "model grown fitted gof gofn edf"),
    "ridge-sum": (RidgeSum, "directions loadings knots values yb ys scaling"),
    "scaling": (Scaling, "centre scale"),
    "columns": (Columns, "names named"),
    "responses": (Responses, "names named is_vector"),
    "design": (Design, "variables terms states outside r_version"),
    "variable": (Variable, "expression suffixes levels contrasts unused"),
    "formula-call": (
        FormulaCall,
        "formula data weights subset na_action contrasts r_version outside",
    ),
    "classes": (Classes, "labels loss weighting"),
    "calibration": (Calibration, "held_out_by residuals"),
    "findings": (Findings, "configurations shares r_squared variables importance directions"),
    "directions": (Directions, "means spreads cosines"),
}
_TAGS = {kind: tag for tag, (kind, _) in _RECORDS.items()}


def save(model: Result, path: str | os.PathLike[str]) -> None:
    arrays: archive.Arrays = {}
    document = _encode(model, arrays)
    try:
        _decode(document, arrays)
    except Exception as error:  # Better no file than one that will not open.
        raise ValueError(
            f"the model cannot be saved, because of one of its labels: {error}"
        ) from error
    archive.write(path, document, arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that its `save` method wrote. No code from the file is ever run.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    PPRModel, PPRClassification, PPRCrossValidation or PPREnsemble
        Whichever was saved. It predicts the same bits.

    Raises
    ------
    ValueError
        If the file is truncated, damaged, of another kind, or from a newer fppr.

    Examples
    --------
    >>> import fppr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rock.fppr")
    ...     fppr.ppr("log(perm) ~ area + peri", data=fppr.load_rock(), nterms=1).save(path)
    ...     fppr.load(path).xnames
    ['area', 'peri']
    """
    document, arrays = archive.read(path)
    try:
        model = _decode(document, arrays)
        _require(isinstance(model, Result), "it holds no model")
    except Exception as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    return model


def _encode(value: Any, arrays: archive.Arrays) -> Any:
    tag = _TAGS.get(type(value))
    if tag is None:
        return values.encode(value, arrays, lambda part: _encode(part, arrays))
    _check_functions(value)
    if isinstance(value, Training) and value.call and isinstance(value.predictors, Design):
        value = value._replace(call=_storable(value.call, value.predictors))
    prefix = "_" if isinstance(value, Result) else ""
    fields = _RECORDS[tag][1].split()
    return {"type": tag} | {name: _encode(getattr(value, prefix + name), arrays) for name in fields}


def _decode(item: Any, arrays: archive.Arrays) -> Any:
    if not (isinstance(item, dict) and item["type"] in _RECORDS):
        return values.decode(item, arrays, lambda part: _decode(part, arrays))
    kind, fields = _RECORDS[item["type"]]
    record = kind(*(_decode(item[name], arrays) for name in fields.split()))
    _check_functions(record)
    _check_shapes(record)
    return record.checked() if isinstance(record, Options) else record


def _storable(call: FormulaCall, design: Design) -> FormulaCall:
    """Leave out the data frame, and put matrices for formulaic's contrast objects."""
    contrasts = dict(call.contrasts or {})
    for name, contrast in list(contrasts.items()):
        if hasattr(contrast, "get_coding_matrix"):
            (variable,) = (
                v for v in design.variables if v.expression.strip("`") == name.strip("`")
            )
            contrasts[name] = pd.DataFrame(contrast.get_coding_matrix(variable.levels))
    return call._replace(data=None, contrasts=contrasts or None)


def _check_functions(record: Any) -> None:
    if isinstance(record, (Variable, FormulaCall)):
        text = record.expression if isinstance(record, Variable) else record.formula
        own = undocumented_functions(parse(text))
        own += [name for name, value in getattr(record, "outside", {}).items() if callable(value)]
        if own:
            raise ValueError(
                f"a saved formula cannot use the function {own[0]}, since a file never holds code. "
                f"Make its result a column of the data, or use only {', '.join(DOCUMENTED)}."
            )


def _check_shapes(record: Any) -> None:
    """Check what kernels rely on, since they do not check their bounds."""
    if isinstance(record, RidgeSum):
        (m, p), (_, k), (q,) = record.directions.shape, record.knots.shape, record.yb.shape
        _require(min(m, p, k, q) > 0, "a model is empty")
        _require_doubles(record[:5], [(m, p), (m, q), (m, k), (m, k), (q,)])
        if record.scaling:
            _require_doubles(record.scaling, [(p,), (p,)])
        finite = all(np.isfinite(part).all() for part in record[:6])
        _require(finite and bool((np.diff(record.knots) >= 0).all()), "a ridge function is invalid")
    elif isinstance(record, Training):
        (q, n), p = record.y.shape, len(record.predictors.names)
        rows = n if len(record.x) else 0  # A model from R has no predictors.
        _require_doubles(record[:4], [(rows, p), (len(record.responses.names), n), (n,), (q,)])
    elif isinstance(record, PPRModel):
        solution = record._solution
        _require_doubles(solution.model[:2], [(record.mu, record.p), (record.mu, record.q)])
        _require_doubles([solution.fitted], [record._data.y.shape])


def _require_doubles(arrays: Any, shapes: list[tuple[int, ...]]) -> None:
    for array, shape in zip(arrays, shapes, strict=True):
        _require(
            array.dtype == np.float64 and array.shape == shape, "its arrays do not fit together"
        )


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
