"""Looks for each cause in turn, with the earlier ones mended, and then tries the remedies."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.text import listing
from ..._inputs.training_data import Training
from ..._numerics.fit_options import Options
from ..._ppr.fitting import fit_path, standardizing
from . import values
from .columns import compare_columns
from .evidence import Finding, RFit, are_near
from .factors import compare_contrasts, compare_levels
from .rows import PairedRows, compare_rows
from .settings import compare_options, compare_versions, guesses, options_of_r


class Diagnosis(NamedTuple):
    findings: list[Finding]
    is_complete: bool  # As far as can be told, nothing else differs.
    remark: str  # What came of refitting.


class _Trial(NamedTuple):
    data: Training
    options: Options

    def differing_numbers(self, theirs: RFit) -> list[str]:
        (solution,) = fit_path(self.data, self.options, [self.options.nterms])
        return theirs.differing_numbers(solution, self.data.y)


def diagnose(data: Training, options: Options, theirs: RFit) -> Diagnosis:
    findings = compare_versions(data, options, theirs)
    columns, of_columns = compare_columns(data, theirs)
    rows, of_rows = compare_rows(columns, theirs)
    findings += of_rows + of_columns
    findings += compare_levels(data, theirs, have_same_rows=not of_rows)
    findings += compare_contrasts(data, theirs)

    x = rows.inputs.x if rows.in_r.size else None
    mended = options_of_r(options, theirs)
    mended = mended._replace(standardize=_standardizes(x, rows, theirs, options.standardize))
    has_all_rows = rows.in_r.size == theirs.data.nobs
    of_predictors = []
    if x is not None and (has_all_rows or not mended.standardize):
        of_predictors = values.compare_predictors(_as_fitted(x, rows, mended), rows, theirs)
    y, of_response = values.compare_response(rows, theirs)
    weights, of_weights = values.compare_weights(rows, theirs)
    ww, of_ww = values.compare_response_weights(data.ww, rows, theirs)
    findings += of_predictors + of_response + of_weights + of_ww

    if x is None or y is None or weights is None or ww is None or of_predictors or not has_all_rows:
        unchecked = ", and the predictors could not be checked" if x is None else ""
        remark = f"No refit was tried, since that needs more of R's data{unchecked}."
        return Diagnosis(findings + compare_options(options, mended), True, remark)
    x, y, weights = map(np.ascontiguousarray, (x, y, weights))
    trial = _Trial(data._replace(x=x, y=y, weights=weights, ww=ww), mended)
    trial, hidden = _with_hidden_causes(trial, rows, theirs)
    findings += compare_options(options, trial.options) + hidden
    left = trial.differing_numbers(theirs)
    if not left:
        return Diagnosis(findings, True, "A refit with these changes gives R's bits.")
    if of_response:
        remark = (
            "A refit with these changes does not give R's bits, though that may be because R's "
            "residuals give its responses only to rounding."
        )
        return Diagnosis(findings, True, remark)
    if theirs.data.is_weighted and {"yb", "ys"} & set(left):
        text = "The weights are not R's in their last bits, or not in their scale. Pass the same."
        return Diagnosis([*findings, Finding("weights", text)], True, "")
    remark = f"A refit with these changes still differs, in {listing(left, 10)}."
    return Diagnosis(findings, False, remark if findings else "")


def _as_fitted(x: Floats, rows: PairedRows, options: Options) -> Floats:
    return standardizing(x, rows.inputs.weights, options.r).apply(x) if options.standardize else x


def _standardizes(x: Floats | None, rows: PairedRows, theirs: RFit, usual: bool) -> bool:
    """Tell whether R was given x after ``scale``, which its projections show."""
    means = theirs.projections.mean(axis=1, keepdims=True)
    if not are_near(theirs.projections - means, theirs.projections).all():
        return False
    if x is None:
        return usual
    wanted = theirs.projections[:, rows.in_r]
    scaled = standardizing(x, np.ones(len(x)), theirs.options.r).apply(x)
    counts = [are_near(theirs.project(each), wanted).sum() for each in (x, scaled)]
    return usual if counts[0] == counts[1] else bool(counts[1] > counts[0])


def _with_hidden_causes(
    trial: _Trial, rows: PairedRows, theirs: RFit
) -> tuple[_Trial, list[Finding]]:
    """What R does not keep can still be guessed, and R's bits then prove the guess."""
    guessed = _guessed(trial, rows, theirs)
    return next((each for each in guessed if not each[0].differing_numbers(theirs)), (trial, []))


def _guessed(
    trial: _Trial, rows: PairedRows, theirs: RFit
) -> Iterator[tuple[_Trial, list[Finding]]]:
    if not (theirs.data.unknown or theirs.data.is_weighted):
        return
    yield trial, []
    for options in guesses(trial.options, theirs):
        yield trial._replace(options=options), []
    own = trial.data.weights
    others = {
        "what R's call has for them": values.weights_named_in_r(rows, theirs),
        "these over their mean": own / own.mean(),
    }
    for remedy, weights in others.items() if theirs.data.is_weighted else ():
        if weights is not None:
            finding = Finding("weights", f"The weights are not quite R's. Pass {remedy}.")
            yield trial._replace(data=trial.data._replace(weights=weights)), [finding]
