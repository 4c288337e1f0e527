"""Families of counts."""

from __future__ import annotations

import math

import numpy as np
import scipy

from ...._base.arrays import Floats, Mask
from .family import ExponentialFamily, Fitted, Forecast, Observations
from .links import Log


class Poisson(ExponentialFamily):
    link = Log()
    support = "whole numbers from 0 (for other amounts, use 'quasipoisson')"

    @staticmethod
    def allows(y: Floats) -> Mask:
        return (y >= 0) & (y % 1 == 0)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviances(self, y: Floats, mean: Floats) -> Floats:
        return 2 * scipy.special.kl_div(y, mean)

    def perfect_loss(self, observed: Observations) -> float:
        y = observed.y[0]
        log_chances = scipy.special.xlogy(y, y) - y - scipy.special.gammaln(y + 1)
        return -float(observed.weights @ log_chances)

    def quantiles(self, forecast: Forecast, tails: Floats, fitted: Fitted) -> Floats:
        """Use the negative binomial that has the mean and the variance of a new count."""
        mean = self.link.mean(forecast.eta)
        excess = np.maximum(self.scale - 1 + mean * forecast.variance, 1e-6)
        return scipy.stats.nbinom.ppf(tails, mean / excess, 1 / (1 + excess))

    def cautions(self, fitted: Fitted, rows: int, edf: float) -> list[str]:
        degrees = fitted.observed.weights.sum() - edf
        return self._overdispersion(fitted, degrees, "Use family='quasipoisson'")


class QuasiPoisson(Poisson):
    support = "numbers from 0"
    has_scale = True

    @staticmethod
    def allows(y: Floats) -> Mask:
        return y >= 0

    def perfect_loss(self, observed: Observations) -> float:
        return math.nan

    def cautions(self, fitted: Fitted, rows: int, edf: float) -> list[str]:
        return []
