"""What each term and each named part adds to the linear predictor."""

from __future__ import annotations

import numpy as np

from .._base.arrays import Floats
from .rows import AskedRows
from .stored.records import GamFit
from .stored.summands import Linear, PlainLines, Random, Smooth
from .tables import ridge_names, shown_rows


def contributors(fit: GamFit) -> dict[str, int]:
    """Return the place of each summand but the intercept, by name. The ridges come first."""
    predictor = fit.posterior.predictor
    places = dict(zip(ridge_names(fit), predictor.ridges, strict=True))
    for place, summand in enumerate(predictor.summands):
        if isinstance(summand, (Linear, Smooth)):
            places[summand.name] = place
        elif isinstance(summand, Random):
            places[f"(1 | {summand.name})"] = place
        elif isinstance(summand, PlainLines):
            places["other lines" if predictor.terms else "plain terms"] = place
    return places


def contributions(fit: GamFit, rows: AskedRows) -> Floats:
    """Return, (summands, shown rows of eta, n), each less its mean over the training rows."""
    summands = [fit.posterior.predictor.summands[place] for place in contributors(fit).values()]
    shown = shown_rows(fit)
    values = np.empty((len(summands), len(shown), rows.offset.size))
    with np.errstate(all="ignore"):
        for own, summand in zip(values, summands, strict=True):
            own[:] = shown @ (summand.values(rows.x) - summand.mean[:, None]) + rows.offset
    return values


def constant(fit: GamFit) -> Floats:
    return shown_rows(fit) @ sum(summand.mean for summand in fit.posterior.predictor.summands)
