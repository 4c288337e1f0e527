"""Quantiles of new responses, from distributions that have the right mean and variance."""

from __future__ import annotations

import numpy as np
import scipy

from ..._base.arrays import Floats
from ..._base.blocks import blocks

_HUGE_COUNT = 1e9  # From here on, counts are as good as continuous.
_MOST_SUMMED = 500  # The largest count of successes up to which probabilities are added.


def amount_quantile(
    mean: Floats, relative_variance: Floats, tail: float, zeros: Floats | float = 0.0
) -> Floats:
    """Take an amount to be 0 with probability `zeros`, and otherwise to have a gamma law."""
    positive = np.maximum(1 - zeros, 1e-12)
    dispersion = np.maximum((1 + relative_variance) * positive - 1, 1e-12)
    share = np.maximum(tail - zeros, 0) / positive
    return scipy.special.gammaincinv(1 / dispersion, share) * dispersion * mean / positive


def count_quantile(mean: Floats, excess: Floats, tail: float) -> Floats:
    """Use the negative binomial whose variance is ``mean * (1 + excess)``."""
    excess = np.maximum(excess, 1e-6)
    counts = np.round(amount_quantile(mean, (1 + excess) / mean, tail))
    is_small = (mean > 1e-12) & (mean + excess < _HUGE_COUNT)
    size = (mean / excess)[is_small]
    counts[is_small] = scipy.stats.nbinom.ppf(tail, size, 1 / (1 + excess[is_small]))
    return counts


def success_quantile(trials: Floats, a: Floats, b: Floats, tail: float) -> Floats:
    """Return a beta-binomial's quantile, in a time that does not grow with the trials."""
    trials = np.broadcast_to(trials, a.shape)
    share = a / (a + b)
    correlation = (1 + (trials - 1) / (a + b + 1)) / trials
    size = np.maximum(1 / correlation - 1, 1e-9)  # Of the beta that has the share's variance.
    counts = np.round(trials * scipy.special.betaincinv(size * share, size * (1 - share), tail))

    # That is too rough where the successes are few, or else the failures.
    few = counts <= np.minimum(_MOST_SUMMED / 2, trials / 2)
    many = ~few & (trials - counts <= _MOST_SUMMED / 2)
    counts[few] = _summed(trials[few], a[few], b[few], tail)
    counts[many] = trials[many] - _summed(trials[many], b[many], a[many], 1 - tail)
    return counts


def _summed(trials: Floats, a: Floats, b: Floats, tail: float) -> Floats:
    """Add up a beta-binomial's probabilities, from 0 successes, until they reach `tail`."""
    counts = np.empty(trials.size)
    successes = np.arange(min(trials.max(initial=0), _MOST_SUMMED))
    for rows in blocks(trials.size):
        n, first, second = (values[rows, None] for values in (trials, a, b))
        left = np.maximum(n - successes, 1)
        steps = np.log(left * (successes + first) / ((successes + 1) * (left - 1 + second)))
        of_none = scipy.special.betaln(first, n + second) - scipy.special.betaln(first, second)
        probabilities = np.exp(
            np.where(successes < n, of_none + np.cumsum(steps, axis=1) - steps, 0)
        )
        counts[rows] = (np.cumsum(probabilities, axis=1) < tail).sum(axis=1)
    return counts
