"""Families of amounts, such as costs or rainfall, whose spread grows with their mean."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy

from ..._base.arrays import Floats, Mask
from ..._base.blocks import LONG_BLOCK, blocks
from .family import ExponentialFamily
from .links import Log
from .observations import Fitted, Forecast, Observations, ResidualSummary
from .quantiles import amount_quantile

_POWERS = (1.05, 1.99)  # Nearer to 1, the density is a comb of spikes.
_TERMS = np.arange(25)  # Of the series for Tweedie's density.


class Gamma(ExponentialFamily):
    link = Log()
    support = "numbers above 0 (with zeros, use 'tweedie')"
    has_scale = True

    @staticmethod
    def allows(y: Floats) -> Mask:
        return y > 0

    @property
    def parameters(self) -> dict[str, float]:
        return {"shape": 1 / self.scale}

    def variance(self, mean: Floats) -> Floats:
        return mean**2

    def deviances(self, y: Floats, mean: Floats) -> Floats:
        return 2 * (y / mean - 1 - np.log(y / mean))

    def saturated_nll(self, observed: Observations) -> float:
        shapes = observed.prior_weights / self.scale
        at_mean = shapes * (np.log(shapes) - 1) - scipy.special.gammaln(shapes)
        return float(observed.frequencies @ (np.log(observed.y[0]) - at_mean))

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        relative = (1 + self.scale) * (1 + forecast.variance) - 1
        amounts = amount_quantile(self.link.mean(forecast.eta[0]), relative, tail)
        return np.maximum(amounts, sys.float_info.min)


@dataclass(frozen=True)
class Tweedie(ExponentialFamily):
    """A Poisson number of gamma amounts, and so perhaps 0. The variance is phi * mean**power."""

    theta: float = 1.5  # The power.

    link = Log()
    support = "numbers from 0"
    has_scale = True

    @staticmethod
    def allows(y: Floats) -> Mask:
        return y >= 0

    @property
    def parameters(self) -> dict[str, float]:
        return {"power": self.theta}

    def variance(self, mean: Floats) -> Floats:
        return mean**self.theta

    def deviances(self, y: Floats, mean: Floats) -> Floats:
        below = self.theta - 1
        above = 2 - self.theta
        return 2 * (mean**above / above + y / mean**below / below - y**above / (above * below))

    def saturated_nll(self, observed: Observations) -> float:
        positive = observed.at(observed.y[0] > 0)  # A mean of 0 makes 0 certain.
        y = positive.y[0]
        rates = positive.prior_weights * self._rate(y)
        pieces = [self._log_series(rates[rows]) for rows in blocks(y.size, LONG_BLOCK)]
        return float(positive.frequencies @ (np.log(y) - np.concatenate(pieces)))

    def _rate(self, mean: Floats) -> Floats:
        """Return the expected number of amounts."""
        return mean ** (2 - self.theta) / (self.scale * (2 - self.theta))

    def _log_series(self, rates: Floats) -> Floats:
        """Return the log of y times its density at its mean, summed over the number of amounts.

        The terms make one smooth hill around the rate, so a wide hill is sampled with a stride.
        """
        rate = rates[:, None]
        size = (2 - self.theta) / (self.theta - 1)  # The shape of each amount.
        stride = np.maximum(np.floor(np.sqrt(rate / (1 + size))), 1)
        number = np.maximum(np.round(rate) - _TERMS.size // 2 * stride, 1) + stride * _TERMS
        of_number = number * np.log(rate) - rate - scipy.special.gammaln(number + 1)
        of_total = size * (number * np.log(size * rate) - rate)
        of_total -= scipy.special.gammaln(size * number)
        return scipy.special.logsumexp(of_number + of_total + np.log(stride), axis=1)

    def dispersion_nll(self, observed: Observations) -> float:
        return self.saturated_nll(observed)

    def reestimated(self, fitted: Fitted) -> Tweedie:
        """Take a step towards the greatest likelihood, in phi and the power together."""
        pearson = super().reestimated(fitted)
        if pearson.is_exact(fitted):
            return pearson
        observed = fitted.observed
        typical = float(observed.y.mean())
        scale = min(max(self.scale, pearson.scale / 20), pearson.scale * 5)

        def moved(change: Floats) -> Tweedie:
            """Return the family with its scale and power changed.

            The variance at a typical mean depends only on the first change.
            """
            rise = float(change[1]) / 4
            factor = math.exp(change[0]) / typical**rise
            return replace(self, scale=scale * factor, theta=self.theta + rise)

        def nll(change: Floats) -> float:
            family = moved(change)
            of_edf = (observed.nobs - fitted.residual_df) / 2 * change[0]  # As in REML.
            return (
                family.half_deviance(observed, fitted.eta) + family.saturated_nll(observed) - of_edf
            )

        least, most = (4 * (power - self.theta) for power in _POWERS)
        return moved(_newton_step(nll, max(least, -0.5), min(most, 0.5)))

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        mean = self.link.mean(forecast.eta[0])
        relative = self.scale * mean ** (self.theta - 2) + forecast.variance
        return amount_quantile(mean, relative, tail, np.exp(-self._rate(mean)))


def _newton_step(nll: Callable[[Floats], float], least: float, most: float) -> Floats:
    """Step from (0, 0) by finite differences. The second number must stay within bounds."""
    h = 0.005
    here = nll(np.zeros(2))
    ahead, behind = (np.array([nll(step) for step in sign * h * np.eye(2)]) for sign in (1, -1))
    slopes = (ahead - behind) / (2 * h)
    curvatures = np.maximum((ahead + behind - 2 * here) / h**2, 1e-3)
    mixed = (nll(np.full(2, h)) - ahead.sum() + here) / h**2
    profiled = max(curvatures[1] - mixed**2 / curvatures[0], curvatures[1] / 10)
    second = np.clip((mixed * slopes[0] / curvatures[0] - slopes[1]) / profiled, least, most)
    first = np.clip(-(slopes[0] + mixed * second) / curvatures[0], -1, 1)
    return np.array([first, second])
