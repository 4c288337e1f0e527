"""Families of numbers that have units: normal errors, and two losses that resist outliers."""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np
import scipy

from ...._base.arrays import Floats
from .family import Family, Fitted, Forecast, Observations
from .links import Identity

_T_DEGREES = 4.0
_HUBER_BEND = 1.345
_MEDIAN_TO_SPREAD = 1.4826  # For the absolute values of normal errors.


class Gaussian(Family):
    link = Identity()
    support = "any number"
    has_scale = True
    has_units = True

    def losses(self, y: Floats, eta: Floats) -> Floats:
        return self._cost(self._squares(y, eta))

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        weight = observed.weights * self._trust(self._squares(observed.y, eta)) / self.scale
        return weight * (observed.y - eta), weight[None, None]

    def perfect_loss(self, observed: Observations) -> float:
        return float(np.log(2 * np.pi * self.scale / observed.weights).sum() / 2)

    def dispersion(self, fitted: Fitted) -> float:
        y, weights = fitted.observed
        z = self._squares(y, fitted.eta)
        return self.scale * float(weights @ (self._trust(z) * z) / weights.sum())

    def quantiles(self, forecast: Forecast, tails: Floats, fitted: Fitted) -> Floats:
        multiples = scipy.special.stdtrit(fitted.degrees, tails)
        return forecast.eta + multiples * np.sqrt(self.scale + forecast.variance)

    def residuals(self, fitted: Fitted) -> Floats:
        return self.working_residuals(fitted) * np.sqrt(fitted.observed.weights)

    def working_residuals(self, fitted: Fitted) -> Floats:
        return (fitted.observed.y - fitted.eta)[0]

    def _squares(self, y: Floats, eta: Floats) -> Floats:
        """Return z: the squared residuals, over phi."""
        return (y[0] - eta[0]) ** 2 / self.scale

    def _cost(self, z: Floats) -> Floats:
        return z / 2

    def _trust(self, z: Floats) -> Floats:
        """Return twice the slope of `_cost`: the weights of reweighted least squares."""
        return np.ones_like(z)


class _Robust(Gaussian):
    """The loss is a device here, not the errors' true distribution, so intervals go by the data."""

    @abstractmethod
    def _curvature(self, z: Floats) -> Floats:
        """Return the second derivative of `_cost` by the standardised residual."""

    def for_errors(self, fitted: Fitted) -> Family:
        """Return the normal errors that would give Huber's variance of an M-estimate."""
        y, weights = fitted.observed
        z = self._squares(y, fitted.eta)
        slope = np.average(self._curvature(z), weights=weights)
        power = np.average(self._trust(z) ** 2 * z, weights=weights)
        return Gaussian(float(self.scale * max(power, 0.1) / max(slope, 0.1) ** 2))

    def quantiles(self, forecast: Forecast, tails: Floats, fitted: Fitted) -> Floats:
        """Reach as far as the residuals do, or as normal errors would if that is farther."""
        weights = fitted.observed.weights
        normal = scipy.special.stdtrit(fitted.degrees, tails)
        seen = _quantile(np.abs(self.working_residuals(fitted)), weights, float(np.ptp(tails)))
        held_out = seen**2 * weights.size / fitted.degrees  # Residuals are smaller than errors.
        square = np.maximum(held_out, normal**2 * self.scale)
        return forecast.eta + np.sign(normal) * np.sqrt(square + normal**2 * forecast.variance)


class StudentT(_Robust):
    def perfect_loss(self, observed: Observations) -> float:
        area = math.sqrt(_T_DEGREES * self.scale) * scipy.special.beta(0.5, _T_DEGREES / 2)
        return float(observed.weights.sum() * math.log(area))

    def _cost(self, z: Floats) -> Floats:
        return (_T_DEGREES + 1) / 2 * np.log1p(z / _T_DEGREES)

    def _trust(self, z: Floats) -> Floats:
        return (_T_DEGREES + 1) / (_T_DEGREES + z)

    def _curvature(self, z: Floats) -> Floats:
        return self._trust(z) * (_T_DEGREES - z) / (_T_DEGREES + z)


class Huber(_Robust):
    def dispersion(self, fitted: Fitted) -> float:
        weights = fitted.observed.weights
        sizes = np.abs(self.working_residuals(fitted))
        least = 1e-3 * np.average(sizes, weights=weights)  # Over half of y may be one value.
        return float(_MEDIAN_TO_SPREAD * max(_quantile(sizes, weights, 0.5), least)) ** 2

    def perfect_loss(self, observed: Observations) -> float:
        k = _HUBER_BEND
        middle = math.sqrt(2 * math.pi) * math.erf(k / math.sqrt(2))
        tails = 2 / k * math.exp(-k * k / 2)
        return float(observed.weights.sum() * math.log((middle + tails) * math.sqrt(self.scale)))

    def _cost(self, z: Floats) -> Floats:
        k = _HUBER_BEND
        return np.where(z < k * k, z / 2, k * np.sqrt(z) - k * k / 2)

    def _trust(self, z: Floats) -> Floats:
        return _HUBER_BEND / np.maximum(np.sqrt(z), _HUBER_BEND)

    def _curvature(self, z: Floats) -> Floats:
        return (z < _HUBER_BEND**2).astype(np.float64)


def _quantile(values: Floats, weights: Floats, share: float) -> float:
    """Interpolate between the distinct values, so that the order of the rows cannot matter."""
    distinct, which = np.unique(values, return_inverse=True)
    mass = np.bincount(which, weights)
    return float(np.interp(share * mass.sum(), np.cumsum(mass) - mass / 2, distinct))
