"""What the summary of a penalised fit says."""

from __future__ import annotations

import math

import pandas as pd

from .._base.text import listing, printable
from .._display.summaries import Section, table_section
from . import tables
from .anova import anova
from .layout import Layout
from .stored.records import GamFit
from .stored.summands import Linear, PlainLines
from .uncertainty import LEAST_P

_RARE = 0.5  # A term's recurrence.


def scale(fit: GamFit) -> float:
    """Take the weights at the size in which they were given, as R does."""
    if not fit.family.has_scale:
        return fit.posterior.scale
    return math.nan if fit.posterior.is_saturated else fit.posterior.scale * fit.mean_weight


def sections(fit: GamFit) -> list[Section]:
    remarks = [*_of_errors(fit), *_of_terms(fit), *fit.remarks]
    remarks += [f"Caution: {caution}" for caution in fit.cautions]
    return [Section(_facts(fit)), *_parts(fit), *_ridges(fit), *map(Section, remarks)]


def _facts(fit: GamFit) -> str:
    facts = [f"deviance {fit.statistics.deviance:.5g}"]
    if not math.isnan(criterion := fit.statistics.aic):
        facts.append(f"AIC {criterion:.5g}")
    facts += [f"scale {scale(fit):.4g}", f"total edf {fit.posterior.total_edf:.1f}"]
    facts += [f"{name} {value:.4g}" for name, value in fit.family.parameters.items()]
    return f"Family {fit.options.family}: {', '.join(facts)}."


def _parts(fit: GamFit) -> list[Section]:
    if not Layout.of(fit.data.predictors).parts:
        return []
    predictor = fit.posterior.predictor
    found = [_table("Coefficients, with 95% intervals", tables.coefficients(fit, 0.95, False))]
    for place, lines in ({} if predictor.terms else predictor.of_kind(PlainLines)).items():
        title = "The plain terms, which are straight as far as the search can tell"
        found.append(_table(title, tables.plain_slopes(fit, place, lines)))

    linear = [summand.name for summand in predictor.of_kind(Linear).values()]
    smooths = anova(fit).drop(linear)
    if len(smooths):
        found.append(_table("Smooths and indices, each tested against no effect", smooths))
    effects = tables.random_effects(fit)
    if effects:
        levels = [effect.levels.index.get_level_values(-1).nunique() for effect in effects.values()]
        columns = {"sd": [effect.sd for effect in effects.values()], "levels": levels}
        if fit.posterior.components:
            columns |= {
                name: [getattr(e, name) for e in effects.values()] for name in ("lower", "upper")
            }
        title = "Random intercepts" + ", with 95% intervals of their sd" * ("lower" in columns)
        found.append(_table(title, pd.DataFrame(columns, list(effects))))
    return found


def _table(title: str, frame: pd.DataFrame) -> Section:
    """Give each number four digits of its own, since the rows differ in units."""
    if frame.index.nlevels > 1:
        frame = frame.set_axis([f"{label}: {name}" for label, name in frame.index])
    return table_section(title, frame.map(_cell))


def _cell(value: object) -> object:
    if value == LEAST_P:
        return "<1e-300"
    return f"{value:.4g}" if isinstance(value, float) else value


def _ridges(fit: GamFit) -> list[Section]:
    found = []
    for number, (place, ridge) in enumerate(fit.posterior.predictor.ridges.items()):
        facts = [f"Index {printable(ridge.name)}" if ridge.name else f"Term {number + 1}"]
        facts.append(f"edf {fit.posterior.edf[place]:.2f}")
        if fit.resampling:
            facts.append(f"recurrence {fit.resampling.recurrence[place]:.2f}")
        title = f"{', '.join(facts)}; entries per standard deviation, with 95% intervals"
        own = tables.entries(fit, number, 0.95).set_index("variable")
        table = own[["estimate", "se", "lower", "upper"]]
        found.append(table_section(title, table.map("{:6.3f}".format)))
    return found


def _of_errors(fit: GamFit) -> list[str]:
    if fit.posterior.groups:
        own = f"sandwich estimates, by {fit.posterior.groups} groups"
    elif fit.is_sandwich:
        own = "sandwich estimates, since the weights are relative and differ"
    elif fit.options.robust:
        own = "sandwich estimates"
    else:
        own = "the model's own, which trust its family and independent rows"
    if not fit.resampling:
        return [f"Errors are {own}."]
    count = len(fit.resampling.halves)
    measure = "log loss" if fit.family.has_classes else "R-squared"
    return [
        f"Errors allow for the search. They are from {count} half-samples, each fitted from "
        f"nothing,\nand are no less than {own}.",
        f"Held-out {measure} of those fits, each on the rows that it lacks: "
        f"{fit.resampling.score:.3f}.",
    ]


def _of_terms(fit: GamFit) -> list[str]:
    terms = list(fit.posterior.predictor.terms)
    if not terms:
        remark = "No terms. Bands and contrasts allow for slopes that were too weak to be found."
        is_straight = (
            fit.posterior.predictor.of_kind(PlainLines)
            or not fit.unshrunk
            or fit.options.nterms == 0
        )
        return (
            ["No terms." if is_straight else remark]
            if Layout.of(fit.data.predictors).pursuit
            else []
        )
    remarks = []
    if not fit.resampling:
        remarks.append(
            "Intervals are conditional on the number of terms. They do not allow for the search:\n"
            "before you report them, fit with resamples=20."
        )
    elif rare := [n for n, j in enumerate(terms, 1) if fit.resampling.recurrence[j] < _RARE]:
        remarks.append(f"Most halves do not find term {listing(rare)}: do not interpret it.")
    return remarks
