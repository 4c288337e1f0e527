"""Looks for each cause in a saved fit, with the earlier ones mended, and tries the remedies."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.text import listing
from ..._numerics.fit_options import Options
from ..._ppr.model import PPRModel
from . import settings, values
from .columns import PairedColumns, compare_columns
from .evidence import Finding, RFit, gap_between
from .factors import compare_contrasts, compare_levels
from .pairing import pair_rows
from .remedies import Remedies
from .rows import compare_rows


class Diagnosis(NamedTuple):
    findings: list[Finding]
    remark: str  # What came of refitting.
    refit: PPRModel | None = None
    is_proved: bool = False  # Whether the refit has R's bits.


def gap_to(ours: PPRModel, theirs: RFit) -> float:
    """Measure the gap over the rows that both fits have."""
    partners = pair_rows(PairedColumns(ours._training).inputs(theirs), theirs)
    shared = partners >= 0
    if ours.q != len(theirs.data.y) or not shared.any():
        return math.nan
    fitted = ours._solution.fitted[:, partners[shared]]
    return gap_between(fitted, theirs.solution.fitted[:, shared], ours)


def diagnose(ours: PPRModel, theirs: RFit) -> Diagnosis:
    """Take the platform under which R's bits follow, or else that which leaves least to blame."""
    diagnoses = []
    for platform in settings.possible_platforms(ours._options, theirs):
        diagnoses.append(_on_one_platform(ours, theirs.on(platform)))
        if diagnoses[-1].is_proved:
            break
    return min(diagnoses, key=lambda each: (not each.is_proved, len(each.findings)))


def _on_one_platform(ours: PPRModel, theirs: RFit) -> Diagnosis:
    remedies, findings = _visible_causes(ours, theirs)
    if remedies.are_complete:
        outcome = _refit(remedies, theirs, findings)
    else:
        outcome = _without_refit(remedies, theirs)
    options = outcome.refit._options if outcome.refit else remedies.options
    findings += settings.compare_options(ours._options, options)
    outcome = outcome._replace(findings=findings + outcome.findings)
    if all(finding.cause == "unknown" for finding in outcome.findings):  # Nothing was changed.
        return Diagnosis(outcome.findings or [_unexplained(theirs)], "")
    return outcome


def _visible_causes(ours: PPRModel, theirs: RFit) -> tuple[Remedies, list[Finding]]:
    """Compare all but the options, which a refit may have to guess."""
    data = ours._training
    columns, of_columns = compare_columns(data, theirs)
    rows, of_rows = compare_rows(columns, theirs)
    standardize = values.standardizes(rows, theirs, ours._options.standardize)
    options = settings.options_of_r(ours._options, theirs)._replace(standardize=standardize)
    x, of_predictors = values.compare_predictors(rows, options, theirs)
    y, of_response = values.compare_response(rows, theirs)
    weights, of_weights = values.compare_weights(rows, theirs)
    ww, of_ww = values.compare_response_weights(data.ww, rows, theirs)
    findings = [
        *settings.compare_versions(data, ours._options, theirs),
        *settings.compare_platforms(ours._options, theirs),
        *of_rows,
        *of_columns,
        *compare_levels(data, theirs, have_same_rows=not of_rows),
        *compare_contrasts(data, theirs),
        *of_predictors,
        *of_response,
        *of_weights,
        *of_ww,
    ]
    return Remedies(rows, x, y, weights, ww, options), findings


def _without_refit(remedies: Remedies, theirs: RFit) -> Diagnosis:
    unchecked = ", and the predictors could not be checked" * (remedies.rows.inputs.x is None)
    remark = f"No refit was tried, since that needs more of R's data{unchecked}."
    return Diagnosis(_unproved_options(theirs), remark)


def _refit(remedies: Remedies, theirs: RFit, findings: list[Finding]) -> Diagnosis:
    """Fit again with the remedies applied.

    What R does not keep can still be guessed, and R's bits then prove the guess.
    """
    for guess, hidden in _guesses(remedies, theirs):
        refit = guess.fitted(theirs)
        if not theirs.differing_numbers(refit):
            return Diagnosis(hidden, "A refit with these changes gives R's bits.", refit, True)
    refit = remedies.fitted(theirs)
    left = theirs.differing_numbers(refit)
    remark = (
        f"A refit with these changes has a gap of {gap_to(refit, theirs):.2g}, and still differs "
        f"in {listing(left, 10)}."
    )
    if excuse := _why_bits_cannot_follow(refit._options, findings):
        return Diagnosis(_unproved_options(theirs), f"{remark} {excuse}", refit)
    if theirs.data.is_weighted and {"yb", "ys"} & set(left):
        text = "The weights are not R's in their last bits, or not in their scale. Pass the same."
        return Diagnosis([Finding("weights", text)], remark, refit)
    return Diagnosis(_unproved_options(theirs) or [_unexplained(theirs)], remark, refit)


def _guesses(remedies: Remedies, theirs: RFit) -> Iterator[tuple[Remedies, list[Finding]]]:
    yield remedies, []
    for options in settings.guesses(remedies.options, settings.unknown_options(theirs)):
        yield remedies._replace(options=options), []
    if not theirs.data.is_weighted or remedies.weights is None:
        return
    others = {
        "what R's call has for them": values.weights_named_in_r(remedies.rows, theirs),
        "these over their mean": remedies.weights / np.mean(remedies.weights),
    }
    for remedy, weights in others.items():
        if weights is not None:
            finding = Finding("weights", f"The weights are not quite R's. Pass {remedy}.")
            yield remedies._replace(weights=weights), [finding]


def _why_bits_cannot_follow(options: Options, findings: list[Finding]) -> str | None:
    if any(finding.cause == "response" for finding in findings):
        return "That may be because R's residuals give its responses only to rounding."
    if options.r.is_fused and options.sm_method in ("spline", "gcvspline"):
        return "On this platform, fppr's spline smoothers are only close to R's."
    return None


def _unproved_options(theirs: RFit) -> list[Finding]:
    names = settings.unknown_options(theirs)
    text = f"R did not keep the value of {listing(names)}, so check that this fit has the same."
    return [Finding("unknown", text)] if names else []


def _unexplained(theirs: RFit) -> Finding:
    text = (
        "No cause was found for what is left. The data may differ in bits that R's file does not "
        "show, or R may have been built otherwise, with another compiler, C library or BLAS."
    )
    if theirs.options.r.is_fused and theirs.solution.edf.any():
        text = "On this platform, fppr's spline smoothers are only close to R's."
    return Finding("unknown", text, is_rounding=True)
