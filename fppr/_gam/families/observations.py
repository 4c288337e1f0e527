"""What a family is told of the training rows, and of new ones."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Mask, Positions
from ..._inputs.training_data import near_one

_SHARES = np.append(np.arange(200) / 200, [0.9975, 0.999, 0.9995, 0.9999, 1])


class Observations(NamedTuple):
    y: Floats  # (1, n), or an indicator for each class.
    counts: Floats  # How many independent rows each stands for.
    precisions: Floats  # Of each of those: its relative weight, or its number of trials.

    @property
    def weights(self) -> Floats:
        return self.counts * self.precisions

    @property
    def rows(self) -> float:
        return float(self.counts.sum())

    @property
    def copies(self) -> Floats:
        """The counts, rounded up: the equal pieces in which a row can be left out or dealt."""
        return np.ceil(self.counts * (1 - 1e-9))

    def at(self, rows: Mask | Positions) -> Observations:
        return Observations(self.y[:, rows], self.counts[rows], self.precisions[rows])


class Fitted(NamedTuple):
    """What a fit knows of its training rows."""

    observed: Observations
    eta: Floats
    degrees: float  # Of freedom, left for the residuals.
    smoothed: float = 0.0  # The degrees of freedom that penalised parameters use.

    def with_weight(self) -> Fitted:
        """Leave out the rows of weight 0."""
        used = self.observed.weights > 0
        return self._replace(observed=self.observed.at(used), eta=self.eta[:, used])


class Experience(NamedTuple):
    """What intervals for a new response need to know of the training rows."""

    rows: float
    degrees: float
    are_whole: bool
    has_zeros: bool
    shares: Floats | None = None  # For a robust family: the shares of the residuals that are
    sizes: Floats | None = None  # smaller than these.
    widest_error: float = 1.0  # Of eta. Past it, a skewed law's upper quantiles would fall again.

    def on_a_grid(self) -> Experience:
        """Keep the residuals' sizes at fixed shares only."""
        if self.shares is None or self.sizes is None:
            return self
        return self._replace(shares=_SHARES, sizes=np.interp(_SHARES, self.shares, self.sizes))


class Forecast(NamedTuple):
    """What a fit knows of new rows."""

    eta: Floats  # (1, n)
    variance: Floats  # Of eta: (n,).
    trials: Floats  # For a proportion.


def relative_weights(weights: Floats) -> Floats:
    """Make precisions average 1 over the rows that count, whatever the order of the rows."""
    scaled = near_one(weights)
    return scaled * (np.count_nonzero(weights) / math.fsum(scaled))
