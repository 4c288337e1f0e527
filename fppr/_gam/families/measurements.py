"""Families of numbers that have units: normal errors, and two losses that resist outliers."""

from __future__ import annotations

import math
from abc import abstractmethod

import numpy as np
import scipy

from ..._base.arrays import Floats
from .family import Family
from .links import Identity
from .observations import Fitted, Forecast, Observations, ResidualSummary

# Where most rows are outliers, or most are fitted exactly, these averages of psi can reach 0.
# The floors keep the errors finite there, and are far below the values for ordinary data.
_LEAST_MOMENT = 0.1
_LEAST_SLOPE = 0.01
_LEAST_SHARE = 0.5
_T_DF = 4.0
_HUBER_C = 1.345
_MAD_TO_SD = 1.4826  # For the absolute values of normal errors.


class Gaussian(Family):
    link = Identity()
    support = "any number"
    has_scale = True
    is_location_scale = True

    def half_deviances(self, observed: Observations, eta: Floats) -> Floats:
        return self._rho(self._squares(observed, eta))

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        weight = observed.weights * self._irls_weights(observed, eta) / self.scale
        return weight * (observed.y - eta), weight[None, None]

    def saturated_nll(self, observed: Observations) -> float:
        areas = self._normaliser() * np.sqrt(self.scale / observed.prior_weights)
        return float(observed.frequencies @ np.log(areas))

    def dispersion(self, fitted: Fitted) -> float:
        observed = fitted.observed
        weighted = self._irls_weights(observed, fitted.eta) * self._squares(observed, fitted.eta)
        return self.scale * float(observed.frequencies @ weighted) / observed.nobs

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        multiple = scipy.special.stdtrit(seen.residual_df, tail)
        return forecast.eta[0] + multiple * np.sqrt(self.scale + forecast.variance)

    def residuals(self, fitted: Fitted) -> Floats:
        return self.working_residuals(fitted) * np.sqrt(fitted.observed.weights)

    def working_residuals(self, fitted: Fitted) -> Floats:
        return (fitted.observed.y - fitted.eta)[0]

    def _squares(self, observed: Observations, eta: Floats) -> Floats:
        """Return z: the squared residuals, each over its own variance."""
        return (observed.y[0] - eta[0]) ** 2 * observed.prior_weights / self.scale

    def _rho(self, z: Floats) -> Floats:
        return z / 2

    def _irls_weights(self, observed: Observations, eta: Floats) -> Floats | float:
        """Return twice the slope of `_rho`: the weights of reweighted least squares."""
        return 1.0

    def _normaliser(self) -> float:
        """Return the integral of exp(-rho) over the standardised residual."""
        return math.sqrt(2 * math.pi)


class _Robust(Gaussian):
    """The loss is a device here, not the errors' true distribution, so intervals go by the data."""

    is_robust = True

    @abstractmethod
    def _psi_slopes(self, z: Floats) -> Floats:
        """Return the second derivative of `_rho` by the standardised residual."""

    def covariance_weight(self, fitted: Fitted) -> Floats:
        """Return the weights that give Huber's variance of an M-estimate."""
        observed = fitted.observed
        z = self._squares(observed, fitted.eta)
        slope = np.average(self._psi_slopes(z), weights=observed.frequencies)
        power = np.average(
            self._irls_weights(observed, fitted.eta) ** 2 * z, weights=observed.frequencies
        )
        efficiency = max(slope, _LEAST_MOMENT) ** 2 / max(power, _LEAST_MOMENT)
        return (observed.weights * efficiency / self.scale)[None, None]

    def leave_out_weight(self, observed: Observations, eta: Floats) -> Floats:
        """Return the W with which rows are left out.

        A weight cannot be negative, so the rows where psi falls lower all the others.
        """
        psi_slopes = self._psi_slopes(self._squares(observed, eta))
        upward = np.maximum(psi_slopes, _LEAST_SLOPE)
        share = float(observed.frequencies @ psi_slopes / (observed.frequencies @ upward))
        share = max(share, _LEAST_SHARE)
        return (observed.weights * upward * share / self.scale)[None, None]

    def residual_summary(self, fitted: Fitted) -> ResidualSummary:
        shares, sizes = _distribution(self._sizes(fitted), fitted.observed.frequencies)
        return super().residual_summary(fitted)._replace(shares=shares, sizes=sizes)

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        """Reach as far as the residuals do, or as normal errors would if that is farther."""
        assert seen.shares is not None and seen.sizes is not None
        normal = scipy.special.stdtrit(seen.residual_df, tail)
        size = np.interp(abs(2 * tail - 1), seen.shares, seen.sizes)
        held_out = size**2 * seen.nobs / seen.residual_df  # Residuals are smaller than errors.
        square = max(held_out, normal**2 * self.scale)
        return forecast.eta[0] + np.sign(normal) * np.sqrt(square + normal**2 * forecast.variance)

    def _sizes(self, fitted: Fitted) -> Floats:
        """Return the absolute residuals, as rows of average precision would have them."""
        return np.abs(self.working_residuals(fitted)) * np.sqrt(fitted.observed.prior_weights)


class StudentT(_Robust):
    def _rho(self, z: Floats) -> Floats:
        return (_T_DF + 1) / 2 * np.log1p(z / _T_DF)

    def _irls_weights(self, observed: Observations, eta: Floats) -> Floats:
        return (_T_DF + 1) / (_T_DF + self._squares(observed, eta))

    def _psi_slopes(self, z: Floats) -> Floats:
        return (_T_DF + 1) / (_T_DF + z) * (_T_DF - z) / (_T_DF + z)

    def _normaliser(self) -> float:
        return math.sqrt(_T_DF) * scipy.special.beta(0.5, _T_DF / 2)


class Huber(_Robust):
    def dispersion(self, fitted: Fitted) -> float:
        counts = fitted.observed.frequencies
        sizes = self._sizes(fitted)
        median = np.interp(0.5, *_distribution(sizes, counts))
        least = 1e-3 * np.average(np.minimum(sizes, 1), weights=counts)  # Most of y may be equal.
        return float(_MAD_TO_SD * max(median, least)) ** 2

    def for_comparison(self, observed: Observations, eta: Floats) -> Family:
        """Return the family whose deviance judges held-out predictions.

        Huber's own loss on one gross outlier would outweigh all that a model explains.
        """
        family = StudentT(self.scale)
        for _ in range(6):
            family = family.reestimated(Fitted(observed, eta, observed.nobs))
        return family

    def _rho(self, z: Floats) -> Floats:
        c = _HUBER_C
        return np.where(z < c * c, z / 2, c * np.sqrt(z) - c * c / 2)

    def _irls_weights(self, observed: Observations, eta: Floats) -> Floats:
        return _HUBER_C / np.maximum(np.sqrt(self._squares(observed, eta)), _HUBER_C)

    def _psi_slopes(self, z: Floats) -> Floats:
        return (z < _HUBER_C**2).astype(np.float64)

    def _normaliser(self) -> float:
        c = _HUBER_C
        middle = math.sqrt(2 * math.pi) * math.erf(c / math.sqrt(2))
        tails = 2 / c * math.exp(-c * c / 2)
        return middle + tails


def _distribution(values: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Return the share below each distinct value, and those values."""
    distinct, which = np.unique(values, return_inverse=True)
    mass = np.bincount(which, counts)
    return (np.cumsum(mass) - mass / 2) / mass.sum(), distinct
