"""Compares the predictors, the response and the weights, row by row."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._base.text import listing
from ..._inputs.training_data import near_one
from ..._numerics.fit_options import Options
from ..._ppr.fitting import standardizing
from .evidence import NEAR, Finding, RFit, are_near, evaluated
from .rows import PairedRows

_ROWS_SHOWN = 5
_ROUNDED = (
    "That is rounding. write.csv keeps only 15 digits, and pandas reads and computes otherwise "
    "than R: use fppr.read_r_data, fppr.read_csv or fppr.evaluate. If you did, then a function "
    "such as log or poly rounds otherwise on R's machine."
)


def standardizes(rows: PairedRows, theirs: RFit, usual: bool) -> bool:
    """Tell whether R was given x after ``scale``, which its projections show."""
    if not theirs.is_from_r:
        return theirs.options.standardize
    means = theirs.projections.mean(axis=1, keepdims=True)
    if not are_near(theirs.projections - means, theirs.projections).all():
        return False
    x = rows.inputs.x
    if x is None or x.size == 0:
        return usual
    wanted = theirs.projections[:, rows.in_r]
    scaled = standardizing(x, np.ones(len(x)), theirs.options.r).apply(x)
    counts = [are_near(theirs.project(each), wanted).sum() for each in (x, scaled)]
    return usual if counts[0] == counts[1] else bool(counts[1] > counts[0])


def compare_predictors(
    rows: PairedRows, options: Options, theirs: RFit
) -> tuple[Floats | None, list[Finding]]:
    """Report predictors that differ from R's, and return x if it may be R's.

    R keeps only the projections of x, so a change too small to reach those is not seen.
    """
    x = rows.inputs.x
    has_all_rows = rows.in_r.size == theirs.data.nobs
    if x is None or x.size == 0 or (options.standardize and not has_all_rows):
        return None, []
    scaled = standardizing(x, rows.inputs.weights, options.r).apply(x) if options.standardize else x
    findings = _compare_projections(scaled, rows, theirs)
    return x if has_all_rows and not findings else None, findings


def _compare_projections(x: Floats, rows: PairedRows, theirs: RFit) -> list[Finding]:
    wanted = theirs.projections[:, rows.in_r]
    projections = theirs.project(x)
    if (projections == wanted).all():
        return []
    text = f"The predictors' projections {_where(projections, wanted, rows.inputs.labels)} "
    if are_near(projections, wanted).all():
        return [Finding("predictors", text + _ROUNDED, is_rounding=True)]
    culprit = _culprit(x, projections - wanted, theirs)
    advice = f"That fits a change in column {culprit!r}." if culprit else "Check those rows."
    return [Finding("predictors", text + advice)]


def _culprit(x: Floats, changes: Floats, theirs: RFit) -> str | None:
    """Name the one column that explains the changes: by its entries, or else by its values."""
    entries = theirs.directions
    squares = (entries**2).sum(axis=0)
    worst = changes[:, np.abs(changes).max(axis=0).argmax()]
    explained = (worst @ entries) ** 2 / squares / (worst @ worst)
    if len(entries) == 1 and np.count_nonzero(changes) > 2:
        explained = np.array([np.corrcoef(changes[0], column)[0, 1] ** 2 for column in x.T])
    (columns,) = np.nonzero(explained > 1 - NEAR)
    return theirs.xnames[columns[0]] if columns.size == 1 else None


def compare_response(rows: PairedRows, theirs: RFit) -> tuple[Floats | None, list[Finding]]:
    """Report a response that differs from R's.

    Also return y with R's values, as nearly as its residuals give them.
    """
    y = rows.inputs.y
    if len(y) != len(theirs.data.y):
        text = f"This fit has {len(y)} responses, and R's {len(theirs.data.y)}. Give it R's."
        return None, [Finding("response", text)]
    wanted = theirs.rows.residuals[:, rows.in_r]
    residuals = y - theirs.solution.fitted[:, rows.in_r]
    if (residuals == wanted).all():
        return y, []
    in_r = theirs.data.y[:, rows.in_r]
    advice = _ROUNDED if are_near(y, in_r).all() else "Check those values."
    if theirs.data.call and not are_near(y, in_r).any():
        advice = f"R's formula is {theirs.data.call.formula!r}."
    text = f"The responses {_where(residuals, wanted, rows.inputs.labels)} {advice}"
    return np.where(residuals == wanted, y, in_r), [Finding("response", text, advice == _ROUNDED)]


def _where(actual: Floats, wanted: Floats, labels: pd.Index) -> str:
    changes = actual - wanted
    largest = np.take_along_axis(changes, np.abs(changes).argmax(axis=0)[None], axis=0)[0]
    count = np.count_nonzero(largest)
    shown = np.argsort(-np.abs(largest), kind="stable")[: min(count, _ROWS_SHOWN)]
    listed = ", ".join(f"row {listing([labels[row]])} by {largest[row]:+.3g}" for row in shown)
    most = "; most in" if count > _ROWS_SHOWN else ":"
    return f"differ from R's in {count} of {len(labels)} rows{most} {listed}."


def compare_weights(rows: PairedRows, theirs: RFit) -> tuple[Floats | None, list[Finding]]:
    """Report weights that differ from R's.

    Also return weights that fit the evidence, if any are known.
    """
    weights = rows.inputs.weights
    is_weighted = (weights != 1).any()
    if not theirs.data.is_weighted:
        text = "This fit has weights, and R's has none. Leave them out."
        return np.ones(weights.size), [Finding("weights", text)] if is_weighted else []
    is_testable = rows.in_r.size == theirs.data.nobs and rows.is_certain
    if _gives_means(weights, theirs) if is_testable else is_weighted:
        return weights, []
    call = theirs.data.call
    argument = f"weights = {call.weights}" if call and call.weights else "weights"
    ours = "these do not give its weighted means" if is_weighted else "this one has none"
    text = f"R's fit has {argument}, and {ours}. R does not keep their values: pass the same."
    named = weights_named_in_r(rows, theirs)
    is_remedy = named is not None and is_testable and _gives_means(named, theirs)
    return named if is_remedy else None, [Finding("weights", text)]


def weights_named_in_r(rows: PairedRows, theirs: RFit) -> Floats | None:
    """Evaluate, on our data, what R's call has for weights."""
    if not (rows.call and theirs.data.call and theirs.data.call.weights):
        return None
    data = evaluated(rows.call._replace(weights=theirs.data.call.weights))
    return data.weights if data and data.nobs == rows.in_r.size else None


def _gives_means(weights: Floats, theirs: RFit) -> bool:
    """Tell whether these weights could be R's.

    Under R's weights, both y and the fitted values have the mean `yb`.
    """
    model = theirs.solution.model
    values = np.array([theirs.data.y, theirs.solution.fitted])
    means = np.average(values, axis=2, weights=near_one(weights))
    return bool((np.abs(means - model.yb) <= 1e-12 * np.abs(values).max(axis=(0, 2))).all())


def compare_response_weights(
    ww: Floats, rows: PairedRows, theirs: RFit
) -> tuple[Floats | None, list[Finding]]:
    """Report response weights that differ from R's.

    Where R's call has only a name for them, `ys` tells whether ours could be R's.
    """
    wanted = theirs.data.ww
    if ww.shape != wanted.shape or np.array_equal(ww, wanted):
        return (wanted if np.isfinite(wanted).all() else None), []
    if np.isfinite(wanted).all():
        text = f"This fit has ww={ww.tolist()}. For R's, pass ww={wanted.tolist()}."
        return wanted, [Finding("weights", text)]
    weights = rows.inputs.weights
    if weights.size != theirs.data.nobs or not _gives_means(weights, theirs):
        return ww, []
    model = theirs.solution.model
    variances = np.average((theirs.data.y - model.yb[:, None]) ** 2, 1, near_one(weights))
    if np.isclose(np.sqrt(ww @ variances), model.ys, rtol=NEAR, atol=0):
        return ww, []
    text = "R's fit has other response weights, whose values it does not keep. Pass the same as ww."
    return None, [Finding("weights", text)]
