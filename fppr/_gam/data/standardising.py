"""Merges equal rows, puts them in one order, and standardises them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._base.arrays import Floats
from ..._numerics.standardising import Scaling
from ..families import Family
from ..tuning import TUNING
from .formula_terms import FormulaTerms
from .sample import Sample

_IQR_TO_SD = 1 / 1.349
_FARTHEST_X = 1e8  # In standard deviations. Beyond these, the other rows would be lost to rounding.
_FARTHEST_Y = 1e6


class Standardisation(NamedTuple):
    """What `standardise` took out of x, and out of y."""

    scaling: Scaling
    y_centre: float = 0.0
    y_scale: float = 1.0


def standardise(
    raw: Sample, formula_terms: FormulaTerms, family: Family
) -> tuple[Sample, Standardisation]:
    """Standardise the rows as they were given, and return how that was done."""
    sample = _merged(raw)
    if not sample.weights.sum() < 1e15:
        raise ValueError("weights is so large that the fit would overflow; rescale it")
    x = sample.x
    # A direction combines columns, so one outlier must not set the scale of any of those.
    downweights = _downweights([x[column] for column in formula_terms.projected], sample.size)
    weights = sample.weights * downweights

    scaling = Scaling(np.zeros(len(x)), np.ones(len(x)))
    level_numbers = formula_terms.columns("random")
    for column in set(range(len(x))).difference(level_numbers):
        of_column = Scaling.learn(x[column, :, None], weights)
        scaling.centre[column], scaling.scale[column] = np.ravel(of_column)
        x[column] = of_column.apply(x[column])
    if not np.isfinite(x).all():
        raise ValueError("x is so large that the fit would overflow; rescale it")
    np.clip(x, -_FARTHEST_X, _FARTHEST_X, out=x)

    sample = sample._replace(downweights=downweights)
    taken_out = Standardisation(scaling)
    if family.is_location_scale:
        sample, taken_out = _with_standard_y(sample, scaling, family)
    largest = np.abs(sample.observed.y).max()
    is_too_small = not family.is_location_scale and largest < 1e-100
    if is_too_small or not (1e-150 < taken_out.y_scale < 1e150 and largest < 1e100):
        raise ValueError("y is too large or too small to square; rescale it")
    return sample, taken_out


def _with_standard_y(
    sample: Sample, scaling: Scaling, family: Family
) -> tuple[Sample, Standardisation]:
    y = sample.observed.y - sample.offset
    weights = sample.weights
    if family.is_robust:
        weights = weights * _downweights(list(y), sample.size)
    of_y = Scaling.learn(y.T, weights)
    y = of_y.apply(y)
    if family.is_robust:
        y = np.clip(y, -_FARTHEST_Y, _FARTHEST_Y)
    sample = sample._replace(observed=replace(sample.observed, y=y), offset=np.zeros(sample.size))
    return sample, Standardisation(scaling, of_y.centre.item(), of_y.scale.item())


def _downweights(columns: Sequence[Floats], n: int) -> Floats:
    """Weigh each row so that it adds no more to a variance than a value at the limit would."""
    limit = TUNING.downweighted_from
    distances = np.full(n, limit)
    for column in columns:
        distinct = np.unique(column) / 2  # Halved, so that differences are finite.
        ranks = (distinct.size - 1) * np.array([0.25, 0.5, 0.75])
        low, median, high = np.interp(ranks, np.arange(distinct.size), distinct)
        if high > low:
            with np.errstate(over="ignore"):
                of_column = np.abs(column / 2 - median) / ((high - low) * _IQR_TO_SD)
            distances = np.maximum(distances, of_column)
    return (limit / distances) ** 2


def _merged(raw: Sample) -> Sample:
    """Keep one of each set of equal rows that has weight, with that set's total frequency.

    They are sorted by a hash, so the order of the data cannot move even the last bit.
    """
    observed = raw.observed
    columns = [*raw.x, *observed.y, observed.prior_weights, raw.offset]
    columns += [] if raw.groups is None else [raw.groups]
    hashes = np.zeros(raw.size, np.uint64)
    for column in columns:
        hashes = pd.util.hash_array(hashes + (column + 0.0).view(np.uint64) + np.uint64(1))
    order = np.lexsort((observed.frequencies, hashes))
    order = order[observed.weights[order] > 0]

    repeats = np.flatnonzero(np.diff(hashes[order]) == 0) + 1
    for column in columns:  # Rows that differ may, very rarely, share a hash.
        repeats = repeats[column[order[repeats]] == column[order[repeats - 1]]]
    firsts = np.delete(np.arange(order.size), repeats)
    sample = raw.at(order[firsts])
    frequencies = np.add.reduceat(observed.frequencies[order], firsts)
    return sample._replace(observed=replace(sample.observed, frequencies=frequencies))
