"""Fits a term along each column. The pursuit misses many small effects that lie along the axes."""

from __future__ import annotations

import numpy as np

from ..blueprint import Blueprint
from ..parts.ridge import RidgePart
from ..parts.space import Space
from ..sample import Sample
from ..solver.iterate import Iterate
from ..solver.settle import Outcome, Patience, settle
from ..solver.step import refit_coefficients
from .directions import strongest_columns
from .named import curve_variance, fit_named

_MOST_COLUMNS = 30
_KNOTS = 8
_BRIEFLY = Patience(steps=4)  # Twice as many predict about as well.


def fit_additive(sample: Sample, blueprint: Blueprint) -> Outcome:
    base = fit_named(sample, blueprint)
    if blueprint.space.columns.size == 0:
        return base
    iterate = base.iterate
    score = iterate.family.derivatives(sample.observed, iterate.eta)[0]
    columns = strongest_columns(sample, blueprint.space, score)[:_MOST_COLUMNS]
    terms = [_flat_term(sample, iterate, column) for column in sorted(columns)]
    grown = Iterate.of(sample, [*iterate.parts, *terms], iterate.family)
    return settle(sample, refit_coefficients(sample, grown), _BRIEFLY)


def _flat_term(sample: Sample, iterate: Iterate, column: int) -> RidgePart:
    space = Space.of(sample, [column])
    axis = space.normalised(np.ones(1))
    k = iterate.predictor.k
    return RidgePart.flat(sample.x, space, axis, _KNOTS, k, curve_variance(iterate))
