"""What the summary of a penalised fit says."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._base.text import listing, printable
from ..._display.summary import Section, table_section
from ..scores import Scores, score
from . import tables
from .layout import Layout
from .rows import training_fit
from .stored.records import GamFit
from .stored.summands import Linear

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


def aic(fit: GamFit) -> float:
    if fit.digest:
        return fit.digest.aic
    observed, eta, degrees, _ = training_fit(fit).with_weight()
    family = fit.family
    parameters = fit.posterior.total_edf + (family.shape is not None)
    if family.has_scale:  # The likelihood is greatest without the correction for freedom.
        family = replace(family, scale=family.scale * degrees / observed.rows)
        parameters += 1
    return 2 * (family.loss(observed, eta) + family.perfect_loss(observed) + parameters)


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
    facts += [f"scale {fit.posterior.scale:.4g}", f"total edf {fit.posterior.total_edf:.1f}"]
    facts += [f"{name} {value:.4g}" for name, value in fit.family.parameters.items()]
    return f"Family {fit.options.family}: {', '.join(facts)}."


def _parts(fit: GamFit) -> list[Section]:
    if not Layout.of(fit.data.predictors).parts:
        return []
    coefficients = tables.coefficients(fit, 0.95, False)
    if not fit.family.takes_numbers:
        coefficients.index = [f"{label}: {name}" for label, name in coefficients.index]
    found = [_table("Coefficients, with 95% intervals", coefficients)]

    linear = [summand.name for summand in fit.posterior.predictor.of_kind(Linear).values()]
    smooths = tables.anova(fit).drop(linear)
    if len(smooths):
        found.append(_table("Smooths and indices, each tested against no effect", smooths))
    effects = tables.random_effects(fit)
    if effects:
        levels = [effect.levels.index.get_level_values(-1).nunique() for effect in effects.values()]
        columns = {"sd": [effect.sd for effect in effects.values()], "levels": levels}
        found.append(_table("Random intercepts", pd.DataFrame(columns, list(effects))))
    return found


def _table(title: str, frame: pd.DataFrame) -> Section:
    """Give each number four digits of its own, since the rows differ in units."""
    return table_section(title, frame.map(lambda v: f"{v:.4g}" if isinstance(v, float) else v))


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
        return ["No terms."] if Layout.of(fit.data.predictors).pursuit else []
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
