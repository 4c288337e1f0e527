"""Fits a ridge term along each column. The pursuit misses many small effects along the axes."""

from __future__ import annotations

import numpy as np

from ..data.sample import Sample
from ..fit.irls import penalised_irls
from ..fit.result import FitResult, Model
from ..fit.setup import Setup
from ..terms.ridge import Ridge
from ..terms.space import Space
from ..tuning import TUNING
from .directions import strongest_columns
from .named_terms import curve_variance


def with_additive_terms(sample: Sample, setup: Setup, base: FitResult) -> FitResult:
    columns = strongest_columns(sample, setup.space, base.derivatives(sample)[0])
    ridges = [
        _along(column, sample, base) for column in sorted(columns[: TUNING.max_additive_columns])
    ]
    model = Model.of([*base.terms, *ridges], base.family)
    return penalised_irls(sample, model, TUNING.additive, has_new_terms=True)


def _along(column: int, sample: Sample, base: FitResult) -> Ridge:
    space = Space.of(sample, [column])
    blank = Ridge.blank(space, TUNING.additive_knots, base.predictor.nlp)
    return blank.started(sample.x, space.normalised(np.ones(1)), curve_variance(base.family))
