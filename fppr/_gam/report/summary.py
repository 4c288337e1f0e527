"""What the summary of a penalised fit says."""

from __future__ import annotations

import math

import pandas as pd

from ..._base.text import listing
from ..._display.summaries import Section, table_section
from ..inference.standard_errors import MIN_P_VALUE
from ..records import GamFit
from ..terms.linear import PlainSlopes
from .term_report import term_reports


def scale(fit: GamFit) -> float:
    """Take the weights at the size in which they were given, as R does."""
    if not fit.family.has_scale:
        return fit.posterior.scale
    return math.nan if fit.posterior.is_saturated else fit.posterior.scale * fit.mean_weight


def sections(fit: GamFit) -> list[Section]:
    remarks = [*_of_errors(fit), *_of_pursuit(fit), *fit.remarks]
    remarks += [f"Caution: {message}" for message in fit.diagnostics]
    return [Section(_facts(fit)), *_tables(fit), *map(Section, remarks)]


def sections_without_errors(fit: GamFit) -> list[Section]:
    terms = len(fit.posterior.predictor.pursuit)
    pending = f"Ridge terms: {terms}. For the tables, call summary(), which fits the half-samples."
    cautions = [f"Caution: {message}" for message in fit.diagnostics]
    return list(map(Section, [_facts(fit), pending, *cautions]))


def _facts(fit: GamFit) -> str:
    facts = [f"deviance {fit.statistics.deviance:.5g}"]
    if not math.isnan(criterion := fit.statistics.aic):
        facts.append(f"AIC {criterion:.5g}")
    facts += [f"scale {scale(fit):.4g}", f"total edf {fit.posterior.total_edf:.1f}"]
    facts += [f"{name} {value:.4g}" for name, value in fit.family.parameters.items()]
    return f"Family {fit.options.family}: {', '.join(facts)}."


def _tables(fit: GamFit) -> list[Section]:
    tables = [table for report in term_reports(fit, 0.95) for table in report.term.tables(report)]
    by_title: dict[str, list[pd.DataFrame]] = {}
    for table in sorted(tables, key=lambda table: table.order):
        by_title.setdefault(table.title, []).append(table.rows)
    return [_section(title, pd.concat(rows)) for title, rows in by_title.items()]


def _section(title: str, frame: pd.DataFrame) -> Section:
    """Give each number four digits of its own, since the rows differ in units."""
    if frame.index.nlevels > 1:
        frame = frame.set_axis([f"{label}: {name}" for label, name in frame.index])
    return table_section(title, frame.map(_cell))


def _cell(value: object) -> object:
    if value == MIN_P_VALUE:
        return "<1e-300"
    return f"{value:.4g}" if isinstance(value, float) else value


def _of_errors(fit: GamFit) -> list[str]:
    if fit.posterior.groups:
        kind = f"sandwich estimates, by {fit.posterior.groups} groups"
    elif fit.has_survey_weights:
        kind = "sandwich estimates, since the weights are relative and differ"
    elif fit.options.robust:
        kind = "sandwich estimates"
    else:
        kind = "the model's own, which trust its family and independent rows"
    if not fit.half_samples:
        return [f"Errors are {kind}."]
    count = len(fit.half_samples.halves)
    measure = "log loss" if fit.family.has_classes else "R-squared"
    return [
        f"Errors allow for the search. They are from {count} half-samples, each fitted from "
        f"nothing,\nand are no less than {kind}.",
        f"Held-out {measure} of those fits, each on the rows that it lacks: "
        f"{fit.half_samples.score:.3f}.",
    ]


def _of_pursuit(fit: GamFit) -> list[str]:
    predictor = fit.posterior.predictor
    if not fit.formula_terms.pursuit:
        return []
    if not predictor.pursuit:
        if predictor.of_kind(PlainSlopes) or not fit.unshrunk or fit.options.nterms == 0:
            return ["No terms."]
        return ["No terms. Bands and contrasts allow for slopes that were too weak to be found."]
    if not fit.half_samples:
        return [
            "Intervals are conditional on the number of terms. They do not allow for the search:\n"
            "before you report them, fit with resamples=20."
        ]
    rare = [number for number, place in enumerate(predictor.pursuit, 1) if place in fit.unstable]
    remark = f"Most halves do not find term {listing(rare)}, so its direction is not shown here."
    return [f"{remark} Do not interpret it."] * bool(rare)
