"""The distributions that a response can have. A new one is one class, and a line in `FAMILIES`.

y is (1, n), or (classes, n) indicators. `scale` is the dispersion, phi.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..._base.arrays import Floats, Mask

_T_DEGREES = 4.0
_HUBER_BEND = 1.345
_LARGEST_LOG = 300.0  # Keeps a wild trial step finite, so that it is simply rejected.


class Family(ABC):
    has_scale = False  # Whether phi is estimated. If not, a weight counts repeated rows.
    is_located = False  # Whether y has units, so that it is standardised for the fit.
    support = "any number"

    def allows(self, y: Floats) -> Mask:
        return np.ones(y.shape, bool)

    @abstractmethod
    def start(self, mean: Floats) -> Floats:
        """Return the eta that has this mean."""

    @abstractmethod
    def mean(self, eta: Floats) -> Floats: ...

    @abstractmethod
    def loss(self, y: Floats, eta: Floats, scale: float) -> Floats:
        """Return each row's negative log likelihood, less that of a perfect fit."""

    @abstractmethod
    def derivatives(self, y: Floats, eta: Floats, scale: float) -> tuple[Floats, Floats]:
        """Return the score, (k, n), and the weight W, (k, k, n), that stands for its slope."""

    @abstractmethod
    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        """Return what `loss` leaves out, summed over the rows."""

    def dispersion(self, y: Floats, eta: Floats, weights: Floats, scale: float) -> float:
        """Return the next phi, before the correction for degrees of freedom: Pearson's."""
        score, weight = self.derivatives(y, eta, 1.0)
        return float(np.average(score[0] ** 2 / np.maximum(weight[0, 0], 1e-300), weights=weights))

    def information(self, y: Floats, eta: Floats, weights: Floats, scale: float) -> float | None:
        """Return the weight of every row for standard errors, if W will not do."""
        return None

    def interval(self, eta: Floats, covariance: Floats, z: Floats) -> Floats:
        """Return bounds on the mean, (2, q, n), at the two normal quantiles z."""
        return self.mean(eta + z[:, None, None] * np.sqrt(covariance[0]))

    def mean_slopes(self, eta: Floats) -> Floats:
        """Return the mean's derivatives by eta: (q, k, n)."""
        return np.ones_like(eta)[None]

    def moved(self, mean: Floats, step: Floats) -> Floats:
        """Add a step to a mean on the link's scale, so that it stays in range."""
        return mean + step

    def quantiles(self, eta: Floats, variance: Floats, tails: Floats, spread: Spread) -> Floats:
        """Return quantiles, (2, n), of a new response, given eta and the variance of that."""
        raise ValueError("intervals are for numbers; for classes use predict_proba")


class Spread(NamedTuple):
    """What a fit knows of the scatter of new responses."""

    scale: float
    degrees: float  # Of freedom, left for the scale.
    residuals: Floats
    weights: Floats
    trials: Any  # For a binomial proportion.


class Gaussian(Family):
    has_scale = is_located = True

    def start(self, mean: Floats) -> Floats:
        return mean

    def mean(self, eta: Floats) -> Floats:
        return eta

    def loss(self, y: Floats, eta: Floats, scale: float) -> Floats:
        return self._cost((y[0] - eta[0]) ** 2 / scale)

    def derivatives(self, y: Floats, eta: Floats, scale: float) -> tuple[Floats, Floats]:
        weight = self._trust((y - eta) ** 2 / scale) / scale
        return weight * (y - eta), weight[None]

    def dispersion(self, y: Floats, eta: Floats, weights: Floats, scale: float) -> float:
        squares = (y[0] - eta[0]) ** 2
        return float(weights @ (self._trust(squares / scale) * squares) / weights.sum())

    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        return float(np.log(2 * np.pi * scale / weights).sum() / 2)

    def quantiles(self, eta: Floats, variance: Floats, tails: Floats, spread: Spread) -> Floats:
        return eta + scipy.special.stdtrit(spread.degrees, tails) * np.sqrt(spread.scale + variance)

    def _cost(self, z: Floats) -> Floats:
        """Return the loss, from the squared residual over phi."""
        return z / 2

    def _trust(self, z: Floats) -> Floats:
        """Return twice the slope of `_cost`."""
        return np.ones_like(z)


class _Robust(Gaussian):
    """The loss is a device here, not the errors' true distribution, so intervals go by the data."""

    @abstractmethod
    def _curvature(self, z: Floats) -> Floats:
        """Return the second derivative of `_cost` by the standardised residual."""

    def information(self, y: Floats, eta: Floats, weights: Floats, scale: float) -> float:
        """Use Huber's variance of an M-estimate."""
        z = (y[0] - eta[0]) ** 2 / scale
        slope, power = np.average([self._curvature(z), self._trust(z) ** 2 * z], 1, weights)
        return float(max(slope, 0.1) ** 2 / max(power, 0.1) / scale)

    def quantiles(self, eta: Floats, variance: Floats, tails: Floats, spread: Spread) -> Floats:
        normal = scipy.special.stdtrit(spread.degrees, tails)
        seen = _quantile(np.abs(spread.residuals), spread.weights, float(np.ptp(tails)))
        square = np.maximum(
            seen**2 * spread.weights.size / spread.degrees, normal**2 * spread.scale
        )
        return eta + np.sign(normal) * np.sqrt(square + normal**2 * variance)


class StudentT(_Robust):
    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        area = math.sqrt(_T_DEGREES * scale) * scipy.special.beta(0.5, _T_DEGREES / 2)
        return float(weights.sum() * math.log(area))

    def _cost(self, z: Floats) -> Floats:
        return (_T_DEGREES + 1) / 2 * np.log1p(z / _T_DEGREES)

    def _trust(self, z: Floats) -> Floats:
        return (_T_DEGREES + 1) / (_T_DEGREES + z)

    def _curvature(self, z: Floats) -> Floats:
        return self._trust(z) * (_T_DEGREES - z) / (_T_DEGREES + z)


class Huber(_Robust):
    def dispersion(self, y: Floats, eta: Floats, weights: Floats, scale: float) -> float:
        sizes = np.abs(y[0] - eta[0])
        least = 1e-3 * np.average(sizes, weights=weights)  # Over half of y may be one value.
        return float(1.4826 * max(_quantile(sizes, weights, 0.5), least)) ** 2

    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        k = _HUBER_BEND
        area = math.sqrt(2 * math.pi) * math.erf(k / math.sqrt(2)) + 2 / k * math.exp(-k * k / 2)
        return float(weights.sum() * math.log(area * math.sqrt(scale)))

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


class Poisson(Family):
    support = "whole numbers from 0 (for other amounts, use 'quasipoisson')"

    def allows(self, y: Floats) -> Mask:
        return (y >= 0) & (y % 1 == 0)

    def start(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        return np.exp(np.clip(eta, -_LARGEST_LOG, _LARGEST_LOG))

    def loss(self, y: Floats, eta: Floats, scale: float) -> Floats:
        return scipy.special.kl_div(y[0], self.mean(eta[0])) / scale

    def derivatives(self, y: Floats, eta: Floats, scale: float) -> tuple[Floats, Floats]:
        mean = self.mean(eta)
        return (y - mean) / scale, mean[None] / scale

    def mean_slopes(self, eta: Floats) -> Floats:
        return self.mean(eta)[None]

    def moved(self, mean: Floats, step: Floats) -> Floats:
        return self.mean(np.log(mean) + step / mean)

    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        return float(weights @ (y + scipy.special.gammaln(y + 1) - scipy.special.xlogy(y, y))[0])

    def quantiles(self, eta: Floats, variance: Floats, tails: Floats, spread: Spread) -> Floats:
        """Use the negative binomial that has the mean and the variance of a new count."""
        mean = self.mean(eta)
        excess = np.maximum(spread.scale - 1 + mean * variance, 1e-6)
        return scipy.stats.nbinom.ppf(tails, mean / excess, 1 / (1 + excess))


class QuasiPoisson(Poisson):
    has_scale = True
    support = "numbers from 0"

    def allows(self, y: Floats) -> Mask:
        return y >= 0

    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        return math.nan  # It has no likelihood.


class Multinomial(Family):
    """The classes' log odds are orthonormal contrasts of eta, so that no class is special."""

    support = "class labels"

    def contrasts(self, k: int) -> Floats:
        """Return (classes, k): Helmert's."""
        rows, columns = np.ogrid[: k + 1, 1 : k + 1]
        helmert = np.where(rows < columns, -1.0, (rows == columns) * columns)
        return helmert / np.sqrt(columns * (columns + 1))

    def start(self, mean: Floats) -> Floats:
        return np.linalg.pinv(self.contrasts(len(mean) - 1)) @ np.log(np.maximum(mean, 1e-9))

    def mean(self, eta: Floats) -> Floats:
        return np.exp(self._log_chances(eta))

    def loss(self, y: Floats, eta: Floats, scale: float) -> Floats:
        return -(y * self._log_chances(eta)).sum(axis=0)

    def derivatives(self, y: Floats, eta: Floats, scale: float) -> tuple[Floats, Floats]:
        contrasts, chances = self.contrasts(len(eta)), self.mean(eta)
        expected = contrasts.T @ chances
        squares = (contrasts.T[:, None] * contrasts.T) @ chances
        return contrasts.T @ y - expected, squares - expected[:, None] * expected

    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        return 0.0

    def interval(self, eta: Floats, covariance: Floats, z: Floats) -> Floats:
        """Work with the log odds of each class against the rest, which are nearly normal."""
        contrasts = self.contrasts(len(eta))
        gaps = contrasts[:, None] - contrasts  # From eta to each class's log odds against each.
        rivals = np.where(np.eye(len(gaps))[:, :, None] == 1, -np.inf, -gaps @ eta)
        slopes = np.einsum("cdi,cda->cai", scipy.special.softmax(rivals, axis=1), gaps)
        se = np.sqrt(np.einsum("cai,abi,cbi->ci", slopes, covariance, slopes))
        return scipy.special.expit(z[:, None, None] * se - scipy.special.logsumexp(rivals, axis=1))

    def mean_slopes(self, eta: Floats) -> Floats:
        contrasts, chances = self.contrasts(len(eta)), self.mean(eta)
        return chances[:, None] * (contrasts[:, :, None] - contrasts.T @ chances)

    def moved(self, mean: Floats, step: Floats) -> Floats:
        mean = np.clip(mean, 1e-15, 1 - 1e-15)
        return scipy.special.expit(scipy.special.logit(mean) + step / (mean * (1 - mean)))

    def _log_chances(self, eta: Floats) -> Floats:
        odds = self.contrasts(len(eta)) @ eta
        odds -= odds.max(axis=0)
        return odds - np.log(np.exp(odds).sum(axis=0))


class Binomial(Multinomial):
    """eta is the log odds of the second class. y may be a share of as many trials as its weight."""

    support = "two labels, or proportions from 0 to 1 with the numbers of trials as weights"

    def allows(self, y: Floats) -> Mask:
        return (y >= 0) & (y <= 1)

    def contrasts(self, k: int) -> Floats:
        return np.array([[-0.5], [0.5]])

    def loss(self, y: Floats, eta: Floats, scale: float) -> Floats:
        return super().loss(y, eta, scale) - scipy.special.entr(y).sum(axis=0)

    def perfect_loss(self, y: Floats, weights: Floats, scale: float) -> float:
        ways = scipy.special.gammaln(weights + 1) - scipy.special.gammaln(weights * y + 1).sum(
            axis=0
        )
        return float((weights * scipy.special.entr(y).sum(axis=0) - ways).sum())

    def quantiles(self, eta: Floats, variance: Floats, tails: Floats, spread: Spread) -> Floats:
        """Use the beta-binomial that has about the mean and the variance of a new count."""
        failure, success = np.maximum(self.mean(eta), 1e-12)
        size = np.clip(1 / np.maximum(success * failure * variance[0], 1e-12) - 1, 1, 1e6)
        return (
            scipy.stats.betabinom.ppf(tails, spread.trials, size * success, size * failure)
            / spread.trials
        )


FAMILIES: dict[str, Family] = {
    "gaussian": Gaussian(),
    "binomial": Binomial(),
    "multinomial": Multinomial(),
    "poisson": Poisson(),
    "quasipoisson": QuasiPoisson(),
    "t": StudentT(),
    "huber": Huber(),
}
