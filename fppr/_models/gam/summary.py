"""What the summary of a penalised fit says."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from ..._base.text import listing, printable
from ..._display.summary import Section, table_section
from ..scores import Scores, score
from . import tables
from .anova import anova
from .layout import Layout
from .rows import training_fit
from .stored.records import GamFit
from .stored.summands import Linear, PlainLines
from .uncertainty import LEAST_P

_RARE = 0.5  # A term's recurrence.
_SHARED_BY_PENALTY = "the penalty, not the data, divides their effect among them"
_SHARED_EVENLY = (
    "they share their effect.\nOf the entries that fit alike, those with the least sum of squares "
    "are shown"
)


def deviance(fit: GamFit) -> float:
    """Take the weights at the size in which they were given, as R does."""
    if fit.digest:
        return fit.digest.deviance
    family = fit.family
    observed, eta, *_ = training_fit(fit)
    size = fit.data.weights.max() / observed.weights.max()
    return float(2 * family.scale * family.loss(observed, eta) * size)


def scale(fit: GamFit) -> float:
    """Take the weights at the size in which they were given, as for the deviance."""
    if not fit.family.has_scale:
        return fit.posterior.scale
    return math.nan if fit.posterior.is_saturated else fit.posterior.scale * fit.mean_weight


def aic(fit: GamFit) -> float:
    if fit.digest:
        return fit.digest.aic
    observed, eta, degrees, _ = training_fit(fit).with_weight()
    family = fit.family
    parameters = fit.posterior.total_edf + (family.shape is not None) + family.has_scale
    if fit.posterior.is_saturated and family.has_scale:
        return math.nan

    def loss(log_factor: float) -> float:
        own = replace(family, scale=family.scale * math.exp(log_factor))
        return own.loss(observed, eta) + own.perfect_loss(observed)

    # Where y has units, the scale needs only to lose its correction for freedom.
    start = math.log(degrees / observed.rows) if family.has_scale else 0.0
    least = loss(start)
    if family.has_scale and not family.has_units and fit.edition > 2 and not math.isnan(least):
        found = scipy.optimize.minimize_scalar(loss, bounds=(start - 8, start + 4))
        least = min(least, found.fun)
    return 2 * (least + parameters)


def scores(fit: GamFit) -> Scores:
    if fit.digest:
        return fit.digest.scores
    fitted = fit.family.link.mean(training_fit(fit).eta)[-len(fit.data.y) :]
    data = fit.data._replace(ww=np.ones(len(fitted)))
    return score(data, fitted, fit.classes, fit.posterior.total_edf)


def sections(fit: GamFit) -> list[Section]:
    remarks = [*_of_errors(fit), *_of_terms(fit), *fit.remarks]
    remarks += [f"Caution: {caution}" for caution in fit.cautions]
    return [Section(_facts(fit)), *_parts(fit), *_ridges(fit), *map(Section, remarks)]


def _facts(fit: GamFit) -> str:
    facts = [f"deviance {deviance(fit):.5g}"]
    if not math.isnan(criterion := aic(fit)):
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
    if fit.collinear:
        shared = _SHARED_BY_PENALTY if fit.edition == 1 else _SHARED_EVENLY
        remarks.append(f"Columns {listing(fit.collinear)} are collinear, so {shared}.")
    return remarks
