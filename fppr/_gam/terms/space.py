"""The columns that a direction combines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Positions
from ..._base.blocks import LONG_BLOCK, blocks
from ..data.sample import Sample


class Space(NamedTuple):
    columns: Positions
    covariance: Floats  # Sigma, with outliers downweighted.
    sds: Floats  # The standard deviations, by which index coefficients are reported.
    eigenvalues: Floats  # Of Sigma.
    eigenvectors: Floats
    aliases: Floats  # (p, a): combinations of the columns that are constant, as a factor's sum is.

    @classmethod
    def of(cls, sample: Sample, wanted: Sequence[int]) -> Space:
        """Take the columns that vary."""
        columns = np.array([column for column in wanted if sample.x[column].any()], np.intp)
        robust = covariance(sample.x, columns, sample.robust_shares)
        sds = np.sqrt(covariance(sample.x, columns, sample.shares).diagonal())
        eigenvalues, eigenvectors = np.linalg.eigh(robust)
        is_wide = sample.size <= columns.size  # Then new rows need not share the aliases.
        aliases = eigenvectors[:, (eigenvalues < 1e-12) & (not is_wide)]
        return cls(columns, robust, sds, eigenvalues, eigenvectors, aliases)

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

    def orientation(self, direction: Floats) -> float:
        """Return the sign that makes the largest reported index coefficient positive."""
        reported = direction * self.sds
        sizes = np.abs(reported)
        largest = np.argmax(sizes > 0.999 * sizes.max())  # Rounding breaks no ties.
        return -1.0 if reported[largest] < 0 else 1.0


NO_SPACE = Space(np.empty(0, np.intp), *[np.empty(0)] * 5)


def covariance(x: Floats, columns: Positions, shares: Floats) -> Floats:
    means = (x @ shares)[columns, None]
    total = np.zeros((columns.size, columns.size))
    for rows in blocks(shares.size, LONG_BLOCK):
        root = (x[columns, rows] - means) * np.sqrt(shares[rows])
        total += root @ root.T
    return total
