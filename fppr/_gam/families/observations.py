"""What a family is told of the training rows, and of new ones."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats, Mask, Positions
from ..._inputs.training_data import near_one

_SHARES = np.append(np.arange(200) / 200, [0.9975, 0.999, 0.9995, 0.9999, 1])


@dataclass(frozen=True, eq=False)
class Observations:
    """Every step asks for what follows from these, so it is kept."""

    y: Floats  # (1, n), or an indicator for each class.
    frequencies: Floats  # How many independent rows each stands for.
    prior_weights: Floats  # Of each of those: its relative weight, or its number of trials.

    @cached_property
    def weights(self) -> Floats:
        return self.frequencies * self.prior_weights

    @cached_property
    def nobs(self) -> float:
        return float(self.frequencies.sum())

    @cached_property
    def entropies(self) -> Floats:
        """For classes: each row's log loss in the saturated model, which is 0 for a label."""
        return scipy.special.entr(self.y).sum(axis=0)

    @property
    def copies(self) -> Floats:
        """The frequencies, rounded up: the equal pieces in which a row can be left out or split."""
        return np.ceil(self.frequencies * (1 - 1e-9))

    def at_effective_size(self) -> Observations:
        """Count relative weights as Kish's effective number of rows, and not as precisions."""
        share = self.nobs / math.fsum(self.weights * self.prior_weights)  # They average 1.
        return replace(self, frequencies=self.frequencies * share)

    def as_clustered(self, clusterings: Sequence[Positions]) -> Observations:
        """Divide each frequency by the largest design effect that y has in these clusterings."""
        effects = [np.ones(self.frequencies.size), *map(self._design_effects, clusterings)]
        return replace(self, frequencies=self.frequencies / np.max(effects, axis=0))

    def _design_effects(self, codes: Positions) -> Floats:
        """Return Kish's, from the size of each row's cluster and the correlation within those."""
        y, frequencies = self.y[-1], self.frequencies
        totals = np.maximum(np.bincount(codes, frequencies)[codes], 1e-300)
        means = np.bincount(codes, frequencies * y)[codes] / totals
        sizes = np.maximum(np.bincount(codes, self.copies)[codes], 1)
        within = frequencies @ (y - means) ** 2 / max(frequencies @ (1 - 1 / sizes), 1e-300)
        variance = max(float(np.cov(y, aweights=frequencies, ddof=0)), 1e-300)
        return 1 + (np.maximum(totals, 1) - 1) * max(1 - within / variance, 0)

    def at(self, rows: Mask | Positions) -> Observations:
        return Observations(self.y[:, rows], self.frequencies[rows], self.prior_weights[rows])


class Fitted(NamedTuple):
    """What a fit knows of its training rows."""

    observed: Observations
    eta: Floats
    residual_df: float
    penalised_edf: float = 0.0  # The edf of the parameters that have a penalty.

    @classmethod
    def using(cls, observed: Observations, eta: Floats, edf: float, unpenalised: float) -> Fitted:
        """Work out the residual degrees of freedom.

        `edf` is the model's total, and `unpenalised` is that of the parameters that are so.
        """
        n = observed.nobs
        residual_df = max(n - edf, min(0.1 * n, 1))  # A fit that is nearly exact keeps some.
        return cls(observed, eta, residual_df, edf - unpenalised)

    def with_weight(self) -> Fitted:
        """Leave out the rows of weight 0."""
        used = self.observed.weights > 0
        if used.all():
            return self
        return self._replace(observed=self.observed.at(used), eta=self.eta[:, used])


class ResidualSummary(NamedTuple):
    """What intervals for a new response need to know of the training rows."""

    nobs: float
    residual_df: float
    are_whole: bool
    has_zeros: bool
    shares: Floats | None = None  # For a robust family: the shares of the residuals that are
    sizes: Floats | None = None  # smaller than these.
    widest_error: float = 1.0  # Of eta. Past it, a skewed law's upper quantiles would fall again.

    def on_a_grid(self) -> ResidualSummary:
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
    """Make prior_weights average 1 over the rows that count, whatever the order of the rows."""
    scaled = near_one(weights)
    return scaled * (np.count_nonzero(weights) / math.fsum(scaled))
