"""The rows of a fit."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Mask, Positions
from ..._inputs.training_data import Training
from ..families import Family, Observations


class Sample(NamedTuple):
    x: Floats  # (p, n)
    observed: Observations
    offset: Floats
    downweights: Floats  # Under 1 where x is an outlier. For moments, not for the likelihood.
    groups: Positions | None

    @classmethod
    def as_given(
        cls, data: Training, family: Family, counted: bool, offset: Floats, groups: Positions | None
    ) -> Sample:
        observed = family.observe(data.y, data.weights, counted)
        return cls(data.x.T, observed, offset, np.ones(offset.size), groups)

    @property
    def size(self) -> int:
        return self.offset.size

    @property
    def weights(self) -> Floats:
        return self.observed.weights

    @property
    def shares(self) -> Floats:
        """The weights, adding up to 1."""
        weights = self.weights
        return weights / weights.sum()

    @property
    def robust_shares(self) -> Floats:
        """The same, with outliers downweighted."""
        weights = self.weights * self.downweights
        return weights / weights.sum()

    @property
    def n_units(self) -> float:
        """The number of independent units: rows, or else groups."""
        if self.groups is None:
            return float(self.observed.copies.sum())
        return float(np.unique(self.groups).size)

    def at(self, rows: Mask | Positions) -> Sample:
        x = np.ascontiguousarray(self.x[:, rows])
        groups = None if self.groups is None else self.groups[rows]
        return Sample(x, self.observed.at(rows), self.offset[rows], self.downweights[rows], groups)

    def with_frequencies(self, frequencies: Floats) -> Sample:
        observed = replace(self.observed, frequencies=frequencies)
        return self._replace(observed=observed).at(frequencies > 0)

    def subsample(self, factors: Floats, family: Family) -> Sample:
        """Multiply the frequencies. A class that is then lacking gets half a row.

        So does a y of all 0. Its logarithm would otherwise be infinite.
        """
        frequencies = self.observed.frequencies * factors
        subsample = self.with_frequencies(frequencies)
        for y in () if family.is_location_scale else self.observed.y:
            has_some = (y > 0) & (self.weights > 0)
            if has_some.any() and not y @ frequencies:
                lacking = self.observed.y[:, has_some].mean(axis=1, keepdims=True)
                subsample = subsample._with_half_a_row(lacking)
        return subsample

    def _with_half_a_row(self, y: Floats) -> Sample:
        """Spread it over all the rows, so that it tells nothing of where such a y occurs."""
        rows_observed = self.observed
        both = Observations(
            y=np.hstack([rows_observed.y, y.repeat(self.size, axis=1)]),
            frequencies=np.append(rows_observed.frequencies, np.full(self.size, 0.5 / self.size)),
            prior_weights=np.tile(rows_observed.prior_weights, 2),
        )
        return self.at(np.tile(np.arange(self.size), 2))._replace(observed=both)

    def by_response(self) -> Positions:
        """Order the rows in a way that the scale and the order of the columns do not change."""
        y = self.observed.y
        distances = np.einsum("pi,pi->i", self.x, self.x).astype(np.float32)  # Drops the rounding.
        return np.lexsort((distances, np.arange(1, len(y) + 1) @ y))
