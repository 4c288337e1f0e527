"""What the summary of a penalised fit says."""

from __future__ import annotations

import math
from dataclasses import replace

import pandas as pd

from ..._base.text import listing
from ..._display.summary import Section, table_section
from .rows import training_fit
from .stored.records import GamFit


def deviance(fit: GamFit) -> float:
    """Take the weights as they were given, as R does."""
    family = fit.family
    observed = fit.observed._replace(weights=fit.data.weights)
    return 2 * family.scale * family.loss(observed, training_fit(fit).eta)


def aic(fit: GamFit) -> float:
    observed, eta, degrees = training_fit(fit).with_weight()
    family = fit.family
    parameters = fit.posterior.total_edf
    if family.has_scale:  # The likelihood is greatest without the correction for freedom.
        family = replace(family, scale=family.scale * degrees / float(observed.weights.sum()))
        parameters += 1
    return 2 * (family.loss(observed, eta) + family.perfect_loss(observed) + parameters)


def sections(fit: GamFit, entries: pd.DataFrame) -> list[Section]:
    """`entries` is the table that `tidy` gives."""
    return [Section(_facts(fit)), *_terms(fit, entries), *map(Section, _remarks(fit))]


def _facts(fit: GamFit) -> str:
    facts = [f"deviance {deviance(fit):.5g}"]
    if not math.isnan(criterion := aic(fit)):
        facts.append(f"AIC {criterion:.5g}")
    facts += [f"scale {fit.posterior.scale:.4g}", f"total edf {fit.posterior.total_edf:.1f}"]
    return f"Family {fit.options.family}: {', '.join(facts)}."


def _terms(fit: GamFit, entries: pd.DataFrame) -> list[Section]:
    tables = []
    for number, place in enumerate(fit.posterior.predictor.terms, 1):
        edf = fit.posterior.edf[place]
        title = f"Term {number}, edf {edf:.2f}; entries per standard deviation, with 95% intervals"
        own = entries[entries["term"] == number].set_index("variable")
        table = own[["estimate", "se", "lower", "upper"]]
        tables.append(table_section(title, table.map("{:6.3f}".format)))
    return tables


def _remarks(fit: GamFit) -> list[str]:
    if not fit.posterior.predictor.terms:
        remarks = ["No terms."]
    else:
        remarks = ["Intervals are conditional on the number of terms."]
        if fit.collinear:
            remarks.append(
                f"Columns {listing(fit.collinear)} are collinear, so the penalty, not the data, "
                "divides their effect among them."
            )
    return remarks + [f"Caution: {caution}" for caution in fit.cautions]
