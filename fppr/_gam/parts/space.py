"""The columns that a direction combines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..blocks import LONG_BLOCK, blocks
from ..sample import Sample


class Space(NamedTuple):
    columns: Positions
    covariance: Floats  # Sigma, with wild rows tempered.
    spreads: Floats  # The standard deviations, by which entries are reported.
    aliases: Floats  # (p, a): combinations of the columns that are constant, as a factor's sum is.

    @classmethod
    def of(cls, sample: Sample, wanted: Sequence[int]) -> Space:
        """Take the columns that vary."""
        columns = np.array([column for column in wanted if sample.x[column].any()], np.intp)
        tempered = covariance(sample.x, columns, sample.tempered_shares)
        shares = sample.weights / sample.weights.sum()
        spreads = np.sqrt(covariance(sample.x, columns, shares).diagonal())
        variances, axes = np.linalg.eigh(tempered)
        is_wide = sample.size <= columns.size  # Then new rows need not share the aliases.
        return cls(columns, tempered, spreads, axes[:, (variances < 1e-12) & (not is_wide)])

    @property
    def collinear(self) -> Positions:
        return self.columns[(self.aliases**2).sum(axis=1) > 1e-6]

    @property
    def identifying(self) -> Floats:
        """The matrix that takes the aliases out of a direction, and so changes no projection."""
        return np.eye(self.columns.size) - self.aliases @ self.aliases.T

    def variances(self, directions: Floats) -> Floats:
        """Return the variance of each projection."""
        return (directions @ self.covariance * directions).sum(axis=-1)

    def normalised(self, directions: Floats) -> Floats:
        return directions / np.sqrt(self.variances(directions))[..., None]

    def oriented(self, direction: Floats) -> float:
        """Return the sign that makes the largest reported entry positive."""
        entries = direction * self.spreads
        sizes = np.abs(entries)
        largest = np.argmax(sizes > 0.999 * sizes.max())  # Rounding breaks no ties.
        return -1.0 if entries[largest] < 0 else 1.0


def covariance(x: Floats, columns: Positions, shares: Floats) -> Floats:
    means = (x @ shares)[columns, None]
    total = np.zeros((columns.size, columns.size))
    for rows in blocks(shares.size, LONG_BLOCK):
        root = (x[columns, rows] - means) * np.sqrt(shares[rows])
        total += root @ root.T
    return total
