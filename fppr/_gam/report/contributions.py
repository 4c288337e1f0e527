"""What each term adds to the linear predictor."""

from __future__ import annotations

import numpy as np

from ..._base.arrays import Floats
from ..inference.rows import AskedRows
from ..records import GamFit


def contributions(fit: GamFit, rows: AskedRows) -> Floats:
    """Return, (terms, shown rows of eta, n), each less its mean over the training rows."""
    predictor = fit.posterior.predictor
    terms = [predictor.terms[place] for place in predictor.labels]
    values = np.empty((len(terms), len(fit.shown), rows.offset.size))
    with np.errstate(all="ignore"):
        for contribution, term in zip(values, terms, strict=True):
            contribution[:] = fit.shown @ (term.values(rows.x) - term.mean[:, None]) + rows.offset
    return values


def constant(fit: GamFit) -> Floats:
    return fit.shown @ sum(term.mean for term in fit.posterior.predictor.terms)
