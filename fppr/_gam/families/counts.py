"""Families of counts."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from ..._base.arrays import Floats, Mask
from .family import ExponentialFamily
from .links import Log
from .observations import Fitted, Forecast, Observations, ResidualSummary
from .quantiles import amount_quantile, count_quantile

LOG_THETAS = (-7.0, 13.0)  # At the upper end, the counts are Poisson's.


class _Counts(ExponentialFamily):
    link = Log()
    support = "whole numbers from 0 (for other amounts, use 'quasipoisson')"
    is_discrete = True

    @staticmethod
    def allows(y: Floats) -> Mask:
        return (y >= 0) & (y % 1 == 0)


class Poisson(_Counts):
    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviances(self, y: Floats, mean: Floats) -> Floats:
        return 2 * scipy.special.kl_div(y, mean)

    def saturated_nll(self, observed: Observations) -> float:
        y = observed.y[0]
        log_probabilities = scipy.special.xlogy(y, y) - y - scipy.special.gammaln(y + 1)
        return -float(observed.weights @ log_probabilities)

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        mean = self.link.mean(forecast.eta[0])
        return count_quantile(mean, self.scale - 1 + mean * forecast.variance, tail)

    def overdispersion(self, fitted: Fitted) -> float:
        return 1.0 if self.has_scale else self._pearson_ratio(fitted)

    def diagnostics(self, fitted: Fitted, is_allowed_for: bool) -> list[str]:
        if is_allowed_for:
            return []
        return self._overdispersion_warning(fitted, "Use family='quasipoisson' or 'negbin'")


class QuasiPoisson(Poisson):
    support = "numbers from 0"
    has_scale = True
    is_discrete = False  # It has no likelihood to integrate.

    @staticmethod
    def allows(y: Floats) -> Mask:
        return y >= 0

    def saturated_nll(self, observed: Observations) -> float:
        return math.nan

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        if seen.are_whole and self.scale > 0.5:  # No negative binomial varies less than Poisson.
            return super().quantile(forecast, tail, seen)
        mean = self.link.mean(forecast.eta[0])
        zeros = np.exp(-2 * mean / self.scale) * seen.has_zeros  # As for Tweedie's power of 1.5.
        return amount_quantile(mean, self.scale / mean + forecast.variance, tail, zeros)


@dataclass(frozen=True)
class NegativeBinomial(_Counts):
    """The variance is ``mean + mean**2 / theta``."""

    theta: float = 1.0

    @property
    def parameters(self) -> dict[str, float]:
        return {"theta": self.theta}

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 + mean / self.theta)

    def deviances(self, y: Floats, mean: Floats) -> Floats:
        theta = self.theta
        of_sizes = (y + theta) * np.log((y + theta) / (mean + theta))
        return 2 * (scipy.special.rel_entr(y, mean) - of_sizes)

    def saturated_nll(self, observed: Observations) -> float:
        y = observed.y[0]
        theta = self.theta
        log_ways = -scipy.special.betaln(y + 1, theta) - np.log(y + theta)
        log_probabilities = scipy.special.rel_entr(y, y + theta) - theta * np.log1p(y / theta)
        return -float(observed.weights @ (log_ways + log_probabilities))

    def exact_derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        score, weight = self.derivatives(observed, eta)
        return score, weight * (observed.y + self.theta) / (self.link.mean(eta) + self.theta)

    def dispersion_nll(self, observed: Observations) -> float:
        return self.saturated_nll(observed)

    def reestimated(self, fitted: Fitted) -> Self:
        """Maximise the likelihood, with the penalised parameters integrated out."""
        y = fitted.observed.y[0]
        weights = fitted.observed.weights
        mean = self.link.mean(fitted.eta[0])

        def slope(log_theta: float) -> float:
            theta = math.exp(log_theta)
            of_ways = scipy.special.digamma(y + theta) - scipy.special.digamma(theta)
            of_chances = (mean - y) / (mean + theta) - np.log1p(mean / theta)
            of_volume = (
                fitted.penalised_edf / 2 * np.average(mean / (mean + theta), weights=weights)
            )
            return theta * (weights @ (of_ways + of_chances)) - of_volume

        least, most = LOG_THETAS
        if slope(least) <= 0:
            return replace(self, theta=math.exp(least))
        if slope(most) >= 0:
            return replace(self, theta=math.exp(most))
        return replace(self, theta=math.exp(scipy.optimize.brentq(slope, least, most, xtol=1e-9)))

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        mean = self.link.mean(forecast.eta[0])
        relative = (1 + 1 / self.theta) * (1 + forecast.variance) - 1
        return count_quantile(mean, mean * relative, tail)
