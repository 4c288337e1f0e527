"""The rows as the fit sees them: merged, put in one order, and standardised."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Floats, Mask, Positions
from .._numerics.standardising import Scaling
from .families import Family, Observations

_WILD = 8.0  # A value is tempered from so many robust standard deviations off the median.
_QUARTILES_TO_SPREAD = 1 / 1.349
_FARTHEST_X = 1e8  # In standard deviations. Beyond these, the other rows would be lost to rounding.
_FARTHEST_Y = 1e6


class Sample(NamedTuple):
    x: Floats  # (p, n)
    observed: Observations
    offset: Floats
    tempering: Floats  # 1, or less for a row with a wild x. It applies to moments, not to the loss.
    groups: Positions | None

    @property
    def size(self) -> int:
        return self.offset.size

    @property
    def weights(self) -> Floats:
        return self.observed.weights

    @property
    def tempered_shares(self) -> Floats:
        weights = self.weights * self.tempering
        return weights / weights.sum()

    @property
    def units(self) -> float:
        """The number of independent rows, or of groups."""
        if self.groups is None:
            return float(self.observed.copies.sum())
        return float(np.unique(self.groups).size)

    def at(self, rows: Mask | Positions) -> Sample:
        x = np.ascontiguousarray(self.x[:, rows])
        groups = None if self.groups is None else self.groups[rows]
        return Sample(x, self.observed.at(rows), self.offset[rows], self.tempering[rows], groups)

    def with_counts(self, counts: Floats) -> Sample:
        recounted = self._replace(observed=self.observed._replace(counts=counts))
        return recounted.at(counts > 0)

    def subsample(self, factors: Floats, family: Family) -> Sample:
        """Multiply the counts. A class that is then lacking is lent half a row, as is a y of all 0.

        Its logarithm would otherwise be infinite.
        """
        own = self.with_counts(self.observed.counts * factors)
        for y in () if family.has_units else self.observed.y:
            has_some = (y > 0) & (self.weights > 0)
            if has_some.any() and not y @ (self.observed.counts * factors):
                lent = self.observed.y[:, has_some].mean(axis=1, keepdims=True)
                own = own._with_half_a_row(lent)
        return own

    def _with_half_a_row(self, y: Floats) -> Sample:
        """Spread it over all the rows, so that it tells nothing of where such a y occurs."""
        twice = self.at(np.tile(np.arange(self.size), 2))
        twice.observed.y[:, self.size :] = y
        twice.observed.counts[self.size :] = 0.5 / self.size
        return twice

    def by_response(self) -> Positions:
        """Order the rows in a way that the units and the order of the columns do not change."""
        y = self.observed.y
        distances = np.einsum("pi,pi->i", self.x, self.x).astype(np.float32)  # Drops the rounding.
        return np.lexsort((distances, np.arange(1, len(y) + 1) @ y))


class Units(NamedTuple):
    """What `standardise` took out of x, and out of y."""

    scaling: Scaling
    centre: float
    spread: float


class Roles(NamedTuple):
    """The columns that are not simply standardised."""

    projected: Sequence[int]  # Directions combine these, so one wild value must not set the scale.
    codes: Sequence[int]  # These number the levels of a random intercept.


def standardise(raw: Sample, roles: Roles, family: Family) -> tuple[Sample, Units]:
    """`raw` has the rows as they were given."""
    sample = _merged(raw)
    if not sample.weights.sum() < 1e15:
        raise ValueError("weights is so large that the fit would overflow; rescale it")
    x = sample.x
    tempering = _tempering([x[column] for column in roles.projected], sample.size)
    weights = sample.weights * tempering

    scaling = Scaling(np.zeros(len(x)), np.ones(len(x)))
    for column in set(range(len(x))).difference(roles.codes):
        own = Scaling.learn(x[column, :, None], weights)
        scaling.centre[column], scaling.scale[column] = np.ravel(own)
        x[column] = own.apply(x[column])
    if not np.isfinite(x).all():
        raise ValueError("x is so large that the fit would overflow; rescale it")
    np.clip(x, -_FARTHEST_X, _FARTHEST_X, out=x)

    sample = sample._replace(tempering=tempering)
    units = Units(scaling, centre=0.0, spread=1.0)
    if family.has_units:
        sample, units = _with_standard_y(sample, scaling, family)
    largest = np.abs(sample.observed.y).max()
    is_too_small = not family.has_units and largest < 1e-100
    if is_too_small or not (1e-150 < units.spread < 1e150 and largest < 1e100):
        raise ValueError("y is too large or too small to square; rescale it")
    return sample, units


def _with_standard_y(sample: Sample, scaling: Scaling, family: Family) -> tuple[Sample, Units]:
    y = sample.observed.y - sample.offset
    weights = sample.weights
    if family.is_robust:
        weights = weights * _tempering(list(y), sample.size)
    own = Scaling.learn(y.T, weights)
    y = own.apply(y)
    if family.is_robust:
        y = np.clip(y, -_FARTHEST_Y, _FARTHEST_Y)
    sample = sample._replace(observed=sample.observed._replace(y=y), offset=np.zeros(sample.size))
    return sample, Units(scaling, own.centre.item(), own.scale.item())


def _tempering(columns: Sequence[Floats], n: int) -> Floats:
    """Weigh each row so that it adds no more to a variance than a value at `_WILD` would."""
    distances = np.full(n, _WILD)
    for column in columns:
        distinct = np.unique(column) / 2  # Halved, so that differences are finite.
        ranks = (distinct.size - 1) * np.array([0.25, 0.5, 0.75])
        low, median, high = np.interp(ranks, np.arange(distinct.size), distinct)
        if high > low:
            with np.errstate(over="ignore"):
                own = np.abs(column / 2 - median) / ((high - low) * _QUARTILES_TO_SPREAD)
            distances = np.maximum(distances, own)
    return (_WILD / distances) ** 2


def _merged(raw: Sample) -> Sample:
    """Keep one of each set of equal rows that has weight, with that set's total count.

    They are sorted by a hash, so the order of the data cannot move even the last bit.
    """
    observed = raw.observed
    columns = [*raw.x, *observed.y, observed.precisions, raw.offset]
    columns += [] if raw.groups is None else [raw.groups]
    hashes = np.zeros(raw.size, np.uint64)
    for column in columns:
        hashes = pd.util.hash_array(hashes + (column + 0.0).view(np.uint64) + np.uint64(1))
    order = np.lexsort((observed.counts, hashes))
    order = order[observed.weights[order] > 0]

    repeats = np.flatnonzero(np.diff(hashes[order]) == 0) + 1
    for column in columns:  # Rows that differ may, very rarely, share a hash.
        repeats = repeats[column[order[repeats]] == column[order[repeats - 1]]]
    firsts = np.delete(np.arange(order.size), repeats)
    sample = raw.at(order[firsts])
    counts = np.add.reduceat(observed.counts[order], firsts)
    return sample._replace(observed=sample.observed._replace(counts=counts))
