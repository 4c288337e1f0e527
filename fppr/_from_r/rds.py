"""Turns a ppr fit that R saved with ``saveRDS`` into a `PPRModel`."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.extras import require
from .._base.text import listing
from .._formula.contrasts import coding
from .._formula.design import Design, Variable, without_intercept
from .._formula.expressions import DOCUMENTED, State
from .._formula.syntax import Node, parse
from .._formula.values import Matrix
from .._inputs.formula_call import FormulaCall
from .._inputs.options import read_options
from .._inputs.training import Columns, Predictors, Responses, Training
from .._models.regression import PPRModel
from .._numerics.options import Options
from .._numerics.ridge_sum import RidgeSum
from ..smart import Solution
from . import r_objects as r


def read_rds(path: str | os.PathLike[str]) -> PPRModel:
    """Read a fit of R's ``ppr`` that ``saveRDS`` wrote. R is not needed.

    The model predicts what R predicts. R does not keep the training predictors or weights, so
    the model cannot `update`, its plot has no partial residuals, and `rss` is NaN if it had
    weights.

    Parameters
    ----------
    path : str or path-like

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
    parser = require("rdata.parser")
    content = Path(path).expanduser().read_bytes()
    try:
        parsed = parser.parse_data(content, extension=".rds")
    except Exception as error:  # Its decompressors and its parser have many kinds.
        raise ValueError(f"{path} is truncated, or is not a file that saveRDS wrote") from error
    saved, writer = parsed.object, parsed.versions.serialized
    classes = r.texts(r.attributes(saved).get("class"))
    if "ppr" not in classes:
        found = f"an object of class {listing(classes)}" if classes else "something else"
        raise ValueError(f"{path} holds {found}, not a ppr fit written by saveRDS")
    try:
        return _model(r.members(saved), f"{writer >> 16}.{writer >> 8 & 255}")
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise ValueError(
            f"the fit in {path} has a missing or altered component: {error}"
        ) from error
    except ValueError as error:
        raise ValueError(f"the fit in {path} cannot be carried over: {error}") from error


def _model(fit: dict[str, Any], r_version: str) -> PPRModel:
    model, grown = _ridge_sum(r.numbers(fit["smod"]))
    (m, p), (_, n), q = model.directions.shape, model.knots.shape, model.yb.size
    fitted = r.numbers(fit["fitted.values"]).reshape(n, q).T.copy()
    y = fitted + r.numbers(fit["residuals"]).reshape(n, q).T
    xnames, ynames = r.texts(fit["xnames"]), r.texts(fit.get("ynames"))
    given = dict(r.arguments(fit["call"]))

    predictors: Predictors = Columns(list(xnames), xnames != [f"X{k + 1}" for k in range(p)])
    call = None
    if "terms" in fit:
        predictors = _design(fit, xnames, r_version)
        left, right = (r.expression(side) for _, side in r.arguments(fit["terms"]))
        call = FormulaCall(f"{left} ~ {right}", None, None, None, "omit", None, r_version, {})
        ynames = ynames if q > 1 else [str(left)]
    ynames = [name or f"Y{k + 1}" for k, name in enumerate(ynames or [""] * q)]
    rows = r.dimension_names(fit["fitted.values"], 0) or (range(n) if predictors.named else None)
    data = Training(
        np.empty((0, p)),
        y,
        np.full(n, np.nan if "weights" in given else 1.0),
        np.full(q, np.nan if "ww" in given else 1.0),
        predictors,
        Responses(list(ynames), ynames[0] != "Y1", q == 1),
        None if rows is None else pd.Index(rows),
        call=call,
    )
    gofn = r.numbers(fit["gofn"])
    solution = Solution(
        model, grown, fitted, float(r.numbers(fit["gof"])[0]), gofn, r.numbers(fit["edf"])
    )
    return PPRModel(data, _options(given, Options(m, gofn.size, r_version=r_version)), solution)


def _ridge_sum(packed: Any) -> tuple[RidgeSum, int]:
    """Unpack R's ``smod``: five counts, then yb, ys, and four blocks with a row for each term."""
    m, p, q, n, grown = map(int, packed[:5])
    if grown > m:
        raise ValueError("with optlevel = 0 and max.terms > nterms, R does not keep all its terms")
    sizes = [q, 1, m * p, m * q, m * n, m * n]
    if min(m, p, q, n) < 1 or packed.size != 5 + sum(sizes) or not np.isfinite(packed).all():
        raise ValueError("its smod is damaged")
    yb, ys, *blocks = np.split(packed[5:], np.cumsum(sizes)[:-1])
    directions, loadings, values, knots = (block.reshape(m, -1) for block in blocks)
    loadings[grown:] = 0.0
    order = np.argsort(knots, axis=1, kind="stable")
    knots, values = (np.take_along_axis(block, order, axis=1) for block in (knots, values))
    return RidgeSum(directions, loadings, knots, values, yb, float(ys[0])).owned(), grown


def _options(given: dict[str, Any], options: Options) -> Options:
    """Recover, for display, the options that the call gave as plain values."""
    for name in given.keys() & {"optlevel", "sm.method", "bass", "span", "df", "gcvpen"}:
        with contextlib.suppress(ValueError):
            options = read_options(
                {name.replace(".", "_"): r.expression(given[name]).value}, options
            )
    return options


def _design(fit: dict[str, Any], xnames: list[str], r_version: str) -> Design:
    found = r.attributes(fit["terms"])
    table = r.numbers(found["factors"])  # Variables by terms: 1 for contrasts, 2 for every level.
    used = np.flatnonzero(table.any(axis=1))
    written, remembered = (r.arguments(found[name]) for name in ("variables", "predvars"))
    classes, labels = (
        r.texts(found["dataClasses"]),
        r.texts(r.attributes(found["dataClasses"])["names"]),
    )
    levels, contrasts = r.members(fit.get("xlevels")), r.members(fit.get("contrasts"))

    states: dict[str, State] = {}
    variables = []
    for v in used:
        node = r.expression(written[v][1])
        _check_supported(node)
        if node.kind == "call" and node.value in ("poly", "scale"):
            states[str(node)] = _state(node, dict(r.arguments(remembered[v][1])))
        names = ["FALSE", "TRUE"] if classes[v] == "logical" else r.texts(levels.get(labels[v]))
        if names:
            matrix = _coding(contrasts[labels[v]], names, str(node))
            variables.append(Variable(str(node), matrix.names, names, matrix.values))
        else:
            variables.append(Variable(str(node), _suffixes(node, classes[v])))

    terms = [
        [(k, bool(code == 1)) for k, code in enumerate(term) if code] for term in table[used].T
    ]
    design = Design(
        variables,
        without_intercept(terms, [bool(v.levels) for v in variables]),
        states,
        {},
        r_version,
    )
    ours = [str(name).replace(" ", "") for name in design.names]
    if ours != [name.replace(" ", "") for name in xnames]:
        raise ValueError(
            f"its model matrix has the columns {listing(xnames)}, where fppr would make "
            f"{listing(design.names)}"
        )
    return design


def _check_supported(node: Node) -> None:
    for part in node.walk():
        if part.kind == "call" and part.value not in DOCUMENTED:
            raise ValueError(
                f"its formula uses the function {part.value}, which fppr does not have"
            )
        if part is not node and part.kind == "call" and part.value in ("poly", "scale"):
            raise ValueError(f"R does not keep the constants of {part} inside {node}")
    parse(str(node))  # Refuses operators such as $ and [.


def _state(node: Node, given: dict[str, Any]) -> State:
    if node.value == "scale":
        settings = {"center": 0.0, "scale": 1.0}
        for name in settings:
            if r.kind(given.get(name)) == "REAL":
                settings[name] = float(r.numbers(given[name]).item())
            elif name not in given or r.expression(given[name]).value not in ("FALSE", "F"):
                raise ValueError(f"R did not keep the constants of {node}")
        return settings
    constants = r.members(given.get("coefs"))
    if "raw" not in given and constants.keys() != {"alpha", "norm2"}:
        raise ValueError(f"{node} is not a polynomial in one variable")
    return {name: r.numbers(values).tolist() for name, values in constants.items()}


def _suffixes(node: Node, data_class: str) -> list[str]:
    if data_class in ("numeric", "nmatrix.1"):
        return [""]
    if not data_class.startswith("nmatrix.") or node.value not in ("poly", "cbind"):
        raise ValueError(f"its variable {node} is a matrix, a date or another unsupported kind")
    if node.value == "cbind":
        pairs = zip(node.keywords, node.arguments, strict=True)
        return [key or str(argument) for key, argument in pairs]
    return [str(k + 1) for k in range(int(data_class.removeprefix("nmatrix.")))]


def _coding(saved: Any, levels: list[str], name: str) -> Matrix:
    """Read contrasts that R keeps as a function's name or as a matrix."""
    if r.kind(saved) == "STR":
        return coding(r.texts(saved)[0], levels, name)
    matrix = coding(r.numbers(saved), levels, name)
    return matrix._replace(names=r.dimension_names(saved, 1) or matrix.names)
