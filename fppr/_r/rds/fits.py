"""Turns a ppr fit that R saved into a `PPRModel`."""

from __future__ import annotations

import contextlib
import os

import numpy as np
import pandas as pd

from ..._base.arrays import Floats, Mask
from ..._inputs.formula_arguments import FormulaCall
from ..._inputs.model_data import ModelData
from ..._inputs.options import read_options
from ..._inputs.training_data import Columns, LeftOut, Predictors, Responses, RowsInR, Training
from ..._numerics.fit_options import Options
from ..._numerics.r_build import DEFAULT_R, RBuild, platform_name
from ..._numerics.sum_of_ridges import RidgeSum
from ..._ppr.model import PPRModel
from ..._storage.records import check_records
from ...smart import SmartFit
from ..row_names import row_labels
from .code import constant_value, expression
from .design import contrast_of, design_of, known_levels
from .files import Wanted, find_object
from .r_objects import RObject

_OPTIONS = ("optlevel", "sm.method", "bass", "span", "df", "gcvpen")
FIT = Wanted(
    "fit", "a ppr fit", lambda found: found.kind == "VEC" and "ppr" in found.classes, lambda _: True
)


def read_rds(
    path: str | os.PathLike[str], name: str | None = None, *, r_platform: str | None = None
) -> PPRModel:
    """Read a fit of R's ``ppr`` that ``saveRDS`` or ``save`` wrote. R is not needed.

    The model predicts what R predicts. R does not keep the training predictors or weights, so
    `update` needs the data, the plot has no partial residuals, and `rss` is NaN if there were
    weights.

    Parameters
    ----------
    path : str or path-like
    name : str, optional
        Which fit, if an .RData file or a list holds several. A list's entry is "fits$wide",
        or "wide" if that is unambiguous; one without a name is numbered from "1".
    r_platform : str, optional
        Where R ran, as for `ppr`. The file does not say, but its fitted values show whether R
        fused multiply-adds, which is what predictions depend on. By default, it is
        "apple-silicon" if so, and "x86-64" if not. Pass it before you `update` a fit from Windows
        or Arm Linux.

    Returns
    -------
    PPRModel

    Raises
    ------
    ValueError
        If the file holds no such fit, or its formula needs something that fppr lacks, which the
        message names.

    Examples
    --------
    >>> import fppr
    >>> fppr.read_rds("tests/reference/fixtures/r-4.6/rock.rds").gofn[1:].round(3)
    array([8.738, 5.29 , 4.746, 4.49 ])
    """
    platform = None if r_platform is None else platform_name(r_platform)
    return fit_from(find_object(path, name, FIT), path, must_predict=True, platform=platform)


def fit_from(
    saved: RObject, path: str | os.PathLike[str], must_predict: bool, platform: str | None = None
) -> PPRModel:
    """Turn R's saved fit into a model.

    Unless it `must_predict`, a fit need not have all its terms, or a formula that fppr knows.
    """
    try:
        saved = saved.from_platform(_platform(saved.members(), platform))
        return _model(saved.members(), saved.origin.r, must_predict)
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(
            f"the fit in {path} has a missing or altered component: {error}"
        ) from error
    except ValueError as error:
        raise ValueError(f"the fit in {path} cannot be carried over: {error}") from error


def fusings(model: RidgeSum, projections: Floats, fitted: Floats) -> list[bool]:
    """Return the values of `is_fused` that a fit allows: those that give its fitted values."""
    on_projections = model._replace(directions=np.eye(len(projections)))
    possible = [
        is_fused
        for is_fused in (False, True)
        if np.array_equal(on_projections._replace(is_fused=is_fused).predict(projections.T), fitted)
    ]
    return possible or [False, True]


def _platform(fit: dict[str, RObject], r_platform: str | None) -> str:
    model, _, projections = _ridge_sum(fit["smod"].numbers())
    fitted = _by_response(fit, "fitted.values", projections.shape[1], model.yb.size)
    possible = fusings(model, projections, fitted)
    likely = DEFAULT_R.platform if False in possible else "apple-silicon"
    if r_platform and RBuild(platform=r_platform).is_fused not in possible:
        raise ValueError(
            f"it was rounded as on {likely}, and not as r_platform={r_platform!r} would"
        )
    return r_platform or likely


def _model(fit: dict[str, RObject], r: RBuild, must_predict: bool) -> PPRModel:
    model, grown, projections = _ridge_sum(fit["smod"].numbers())
    model = model._replace(is_fused=r.is_fused)
    m, p = model.directions.shape
    if grown > m and must_predict:
        raise ValueError("with optlevel = 0 and max.terms > nterms, R does not keep all its terms")
    _, n = model.knots.shape
    q = model.yb.size
    fitted, residuals = (_by_response(fit, name, n, q) for name in ("fitted.values", "residuals"))
    gofn = fit["gofn"].numbers()
    xnames = fit["xnames"].texts()
    ynames = fit["ynames"].texts() if "ynames" in fit else []
    arguments = dict(fit["call"].arguments())
    unknown: list[str] = []
    options = _options(arguments, Options(m, gofn.size).following(r), unknown)
    if "df" in unknown and "df" in fit:  # The only one that R keeps.
        options = read_options({"df": fit["df"].numbers().item(0)}, options)
        unknown.remove("df")

    predictors: Predictors = Columns(list(xnames), xnames != [f"X{k + 1}" for k in range(p)])
    call = None
    if "terms" in fit:
        predictors = design_of(fit, xnames) if must_predict else predictors
        call = _formula_call(fit, arguments, unknown)
        ynames = ynames if q > 1 else [expression(fit["terms"].arguments()[0][1]).text]
    elif "weights" in arguments:
        unknown.append("weights")
    ynames = [name or f"Y{k + 1}" for k, name in enumerate(ynames or [""] * q)]
    labels, kept, left_out = _rows(fit, n)
    data = Training(
        x=np.empty((0, p)),
        y=fitted + residuals,
        weights=np.full(n, np.nan if "weights" in arguments else 1.0),
        ww=_response_weights(arguments, q, unknown),
        predictors=predictors,
        responses=Responses(list(ynames), ynames[0] != "Y1", q == 1),
        labels=pd.RangeIndex(n) if labels is None and predictors.named else labels,
        kept=kept,
        call=call,
        left_out=left_out,
        unknown=unknown,
        in_r=RowsInR(fit["fitted.values"].dimension_names(0), residuals, projections),
    )
    gof = float(fit["gof"].numbers()[0])
    edf = fit["edf"].numbers()
    solution = SmartFit(model, min(grown, m), fitted, gof, gofn, edf)
    result = PPRModel(ModelData.of(data), options, solution)
    check_records(result._data, solution, result)
    return result


def _by_response(fit: dict[str, RObject], name: str, n: int, q: int) -> Floats:
    values = fit[name].numbers()
    if values.size != n * q or not np.isfinite(values).all():
        raise ValueError(f"its {name} are damaged")
    return values.reshape(n, q).T.copy()


def _rows(fit: dict[str, RObject], n: int) -> tuple[pd.Index | None, Mask | None, LeftOut | None]:
    """Return the labels of the rows to show, which of them were fitted, and how many were not."""
    names = fit["fitted.values"].dimension_names(0)
    kept = None
    left_out = None
    if dropped := fit.get("na.action"):
        positions = dropped.numbers().astype(np.intp) - 1
        left_out = LeftOut(0, positions.size, {})
        if "exclude" in dropped.classes:
            kept = ~np.isin(np.arange(n + positions.size), positions)
            padded = np.empty(kept.size, object)
            padded[kept] = names
            padded[positions] = dropped.dimension_names(0)
            names = padded.tolist()
    return row_labels(names) if names else None, kept, left_out


def _ridge_sum(packed: Floats) -> tuple[RidgeSum, int, Floats]:
    """Unpack R's ``smod``: five counts, then yb, ys, and four blocks with a row for each term.

    Also return how many terms grew, and the projections in the rows' order.
    """
    if not (packed.ndim == 1 and packed.size > 5 and np.isfinite(packed).all()):
        raise ValueError("its smod is damaged")
    m, p, q, n, grown = map(int, packed[:5])
    sizes = [q, 1, m * p, m * q, m * n, m * n]
    if min(m, p, q, n, grown + 1) < 1 or packed.size != 5 + sum(sizes):
        raise ValueError("its smod is damaged")
    yb, ys, *blocks = np.split(packed[5:], np.cumsum(sizes)[:-1])
    directions, loadings, values, projections = (block.reshape(m, -1) for block in blocks)
    loadings[grown:] = 0.0
    order = np.argsort(projections, axis=1, kind="stable")
    knots, values = (np.take_along_axis(block, order, axis=1) for block in (projections, values))
    model = RidgeSum(directions, loadings, knots, values, yb, float(ys[0]))
    return model.owned(), grown, projections.copy()


def _options(arguments: dict[str, RObject], options: Options, unknown: list[str]) -> Options:
    """Recover the options that the call gave as plain values, and list the others as unknown."""
    for key, code in arguments.items():
        matches = [name for name in _OPTIONS if name.startswith(key)]
        if len(matches) == 1:
            name = matches[0].replace(".", "_")
            try:
                options = read_options({name: constant_value(expression(code), options.r)}, options)
            except ValueError:
                unknown.append(name)
    return options


def _response_weights(arguments: dict[str, RObject], q: int, unknown: list[str]) -> Floats:
    if "ww" not in arguments:
        return np.ones(q)
    try:
        return np.ones(q) * constant_value(expression(arguments["ww"]), arguments["ww"].origin.r)
    except ValueError:
        unknown.append("ww")
        return np.full(q, np.nan)


def _formula_call(
    fit: dict[str, RObject], arguments: dict[str, RObject], unknown: list[str]
) -> FormulaCall:
    def as_text(name: str) -> str | None:
        if name not in arguments:
            return None
        with contextlib.suppress(ValueError):
            node = expression(arguments[name])
            if "stop" not in node.calls:  # By which to_r marks what it could not write.
                return node.text
        unknown.append(name)
        return None

    left, right = (expression(side) for _, side in fit["terms"].arguments())
    saved = fit["contrasts"].members() if "contrasts" in fit else {}
    classes = fit["terms"].attribute("dataClasses")
    kinds = dict(zip(classes.attribute("names").texts(), classes.texts(), strict=True))
    usual = {
        name: "contr.poly" if kinds.get(name) == "ordered" else "contr.treatment" for name in saved
    }
    chosen = {
        name: contrast_of(value)
        for name, value in saved.items()
        if "contrasts" in arguments or value.texts() != [usual[name]]
    }
    action = (as_text("na.action") or "").strip('"').rpartition(".")[2]
    return FormulaCall(
        formula=f"{left} ~ {right}",
        data=None,
        weights=as_text("weights"),
        subset=as_text("subset"),
        na_action=action if action in ("exclude", "fail") else "omit",
        contrasts=chosen or None,
        r=fit["terms"].origin.r,
        outside={},
        levels=known_levels(fit) or None,
    )
