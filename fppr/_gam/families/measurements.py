"""Families of numbers that have units: normal errors, and two losses that resist outliers."""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np
import scipy

from ..._base.arrays import Floats
from .family import Family
from .links import Identity
from .observations import Experience, Fitted, Forecast, Observations

_T_DEGREES = 4.0
_HUBER_BEND = 1.345
_MEDIAN_TO_SPREAD = 1.4826  # For the absolute values of normal errors.


class Gaussian(Family):
    link = Identity()
    support = "any number"
    has_scale = True
    has_units = True

    def losses(self, observed: Observations, eta: Floats) -> Floats:
        return self._cost(self._squares(observed, eta))

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        weight = observed.weights * self._trust(observed, eta) / self.scale
        return weight * (observed.y - eta), weight[None, None]

    def perfect_loss(self, observed: Observations) -> float:
        areas = self._area() * np.sqrt(self.scale / observed.precisions)
        return float(observed.counts @ np.log(areas))

    def dispersion(self, fitted: Fitted) -> float:
        observed = fitted.observed
        trusted = self._trust(observed, fitted.eta) * self._squares(observed, fitted.eta)
        return self.scale * float(observed.counts @ trusted) / observed.rows

    def quantile(self, forecast: Forecast, tail: float, seen: Experience) -> Floats:
        multiple = scipy.special.stdtrit(seen.degrees, tail)
        return forecast.eta[0] + multiple * np.sqrt(self.scale + forecast.variance)

    def residuals(self, fitted: Fitted) -> Floats:
        return self.working_residuals(fitted) * np.sqrt(fitted.observed.weights)

    def working_residuals(self, fitted: Fitted) -> Floats:
        return (fitted.observed.y - fitted.eta)[0]

    def _squares(self, observed: Observations, eta: Floats) -> Floats:
        """Return z: the squared residuals, each over its own variance."""
        return (observed.y[0] - eta[0]) ** 2 * observed.precisions / self.scale

    def _cost(self, z: Floats) -> Floats:
        return z / 2

    def _trust(self, observed: Observations, eta: Floats) -> Floats | float:
        """Return twice the slope of `_cost`: the weights of reweighted least squares."""
        return 1.0

    def _area(self) -> float:
        """Return the integral of exp(-cost) over the standardised residual."""
        return math.sqrt(2 * math.pi)


class _Robust(Gaussian):
    """The loss is a device here, not the errors' true distribution, so intervals go by the data."""

    is_robust = True

    @abstractmethod
    def _bends(self, z: Floats) -> Floats:
        """Return the second derivative of `_cost` by the standardised residual."""

    def error_weight(self, fitted: Fitted) -> Floats:
        """Return the weights that give Huber's variance of an M-estimate."""
        observed = fitted.observed
        z = self._squares(observed, fitted.eta)
        slope = np.average(self._bends(z), weights=observed.counts)
        power = np.average(self._trust(observed, fitted.eta) ** 2 * z, weights=observed.counts)
        efficiency = max(slope, 0.1) ** 2 / max(power, 0.1)
        return (observed.weights * efficiency / self.scale)[None, None]

    def curvature(self, observed: Observations, eta: Floats) -> Floats:
        """A weight cannot be negative, so the rows that bend down lower all the others."""
        bends = self._bends(self._squares(observed, eta))
        upward = np.maximum(bends, 0.01)
        share = max(float(observed.counts @ bends / (observed.counts @ upward)), 0.5)
        return (observed.weights * upward * share / self.scale)[None, None]

    def experience(self, fitted: Fitted) -> Experience:
        shares, sizes = _distribution(self._sizes(fitted), fitted.observed.counts)
        return super().experience(fitted)._replace(shares=shares, sizes=sizes)

    def quantile(self, forecast: Forecast, tail: float, seen: Experience) -> Floats:
        """Reach as far as the residuals do, or as normal errors would if that is farther."""
        assert seen.shares is not None and seen.sizes is not None
        normal = scipy.special.stdtrit(seen.degrees, tail)
        reach = np.interp(abs(2 * tail - 1), seen.shares, seen.sizes)
        held_out = reach**2 * seen.rows / seen.degrees  # Residuals are smaller than errors.
        square = max(held_out, normal**2 * self.scale)
        return forecast.eta[0] + np.sign(normal) * np.sqrt(square + normal**2 * forecast.variance)

    def _sizes(self, fitted: Fitted) -> Floats:
        """Return the absolute residuals, as rows of average precision would have them."""
        return np.abs(self.working_residuals(fitted)) * np.sqrt(fitted.observed.precisions)


class StudentT(_Robust):
    def _cost(self, z: Floats) -> Floats:
        return (_T_DEGREES + 1) / 2 * np.log1p(z / _T_DEGREES)

    def _trust(self, observed: Observations, eta: Floats) -> Floats:
        return (_T_DEGREES + 1) / (_T_DEGREES + self._squares(observed, eta))

    def _bends(self, z: Floats) -> Floats:
        return (_T_DEGREES + 1) / (_T_DEGREES + z) * (_T_DEGREES - z) / (_T_DEGREES + z)

    def _area(self) -> float:
        return math.sqrt(_T_DEGREES) * scipy.special.beta(0.5, _T_DEGREES / 2)


class Huber(_Robust):
    def dispersion(self, fitted: Fitted) -> float:
        counts = fitted.observed.counts
        sizes = self._sizes(fitted)
        median = np.interp(0.5, *_distribution(sizes, counts))
        least = 1e-3 * np.average(np.minimum(sizes, 1), weights=counts)  # Most of y may be equal.
        return float(_MEDIAN_TO_SPREAD * max(median, least)) ** 2

    def judge(self, observed: Observations, eta: Floats) -> Family:
        """Huber's own loss on one gross outlier would outweigh all that a model explains."""
        family = StudentT(self.scale)
        for _ in range(6):
            family = family.retuned(Fitted(observed, eta, observed.rows))
        return family

    def _cost(self, z: Floats) -> Floats:
        k = _HUBER_BEND
        return np.where(z < k * k, z / 2, k * np.sqrt(z) - k * k / 2)

    def _trust(self, observed: Observations, eta: Floats) -> Floats:
        return _HUBER_BEND / np.maximum(np.sqrt(self._squares(observed, eta)), _HUBER_BEND)

    def _bends(self, z: Floats) -> Floats:
        return (z < _HUBER_BEND**2).astype(np.float64)

    def _area(self) -> float:
        k = _HUBER_BEND
        middle = math.sqrt(2 * math.pi) * math.erf(k / math.sqrt(2))
        tails = 2 / k * math.exp(-k * k / 2)
        return middle + tails


def _distribution(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the share below each distinct value, and those values."""
    distinct, which = np.unique(values, return_inverse=True)
    mass = np.bincount(which, counts)
    return (np.cumsum(mass) - mass / 2) / mass.sum(), distinct
