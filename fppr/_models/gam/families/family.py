"""What the rest of the fit may ask of a family."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from ...._base.arrays import Floats, Mask
from ...._inputs.classes import holds_categories
from ...._inputs.training import near_one
from .links import Link

_LEAST_SCALE = 1e-12
_OVERDISPERSED = 1.3


class Observations(NamedTuple):
    y: Floats  # (1, n), or an indicator for each class.
    weights: Floats


class Fitted(NamedTuple):
    """What a fit knows of its training rows."""

    observed: Observations
    eta: Floats
    degrees: float  # Of freedom, left for the residuals.

    def with_weight(self) -> Fitted:
        """Leave out the rows of weight 0."""
        y, weights = self.observed
        used = weights > 0
        return Fitted(Observations(y[:, used], weights[used]), self.eta[:, used], self.degrees)


class Forecast(NamedTuple):
    """What a fit knows of new rows."""

    eta: Floats  # (1, n)
    variance: Floats  # Of eta.
    trials: Floats  # For a proportion.


def relative_weights(weights: Floats) -> Floats:
    """Make precisions average 1 over the rows that count."""
    scaled = near_one(weights)
    return scaled / scaled[weights > 0].mean()


@dataclass(frozen=True)
class Family(ABC):
    """A distribution of the response, at one value of its dispersion phi."""

    scale: float = 1.0

    link: ClassVar[Link]
    support: ClassVar[str]  # What `allows`, for a message.
    has_scale: ClassVar[bool] = False  # Whether phi is estimated. If not, a weight counts rows.
    has_units: ClassVar[bool] = False  # Whether y may be shifted and scaled, as the fit then does.
    has_classes: ClassVar[bool] = False
    takes_numbers: ClassVar[bool] = True  # If not, y is labels, and every class's mean is shown.

    # Reading the response

    @staticmethod
    def allows(y: Floats) -> Mask:
        return np.ones(y.shape, bool)

    @staticmethod
    def are_classes(labels: pd.Series) -> bool:
        return holds_categories(labels)

    @staticmethod
    def as_response(y: Floats) -> Floats:
        """Return y in the shape of the mean."""
        return y

    # Fitting

    @abstractmethod
    def losses(self, y: Floats, eta: Floats) -> Floats:
        """Return each row's negative log likelihood, less that of a perfect fit."""

    def loss(self, observed: Observations, eta: Floats) -> float:
        return float(observed.weights @ self.losses(observed.y, eta))

    @abstractmethod
    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        """Return the score, (k, n), and the weight W, (k, k, n), that stands for its slope."""

    @abstractmethod
    def perfect_loss(self, observed: Observations) -> float:
        """Return what `loss` leaves out. It is NaN if the family has no likelihood."""

    def spread_cost(self, observed: Observations) -> float:
        """Return the part of `perfect_loss` that changes with the family's own parameters."""
        return float(observed.weights.sum()) / 2 * math.log(self.scale)

    def retuned(self, fitted: Fitted) -> Self:
        """Estimate the family's own parameters again."""
        if not self.has_scale:
            return self
        scale = self.dispersion(fitted) * fitted.observed.weights.sum() / fitted.degrees
        return replace(self, scale=max(float(scale), _LEAST_SCALE))

    def dispersion(self, fitted: Fitted) -> float:
        """Return phi before the correction for degrees of freedom: Pearson's."""
        score, weight = self._unit_derivatives(fitted)
        squares = score**2 / np.maximum(weight, 1e-300)
        return float(np.average(squares, weights=fitted.observed.weights))

    # Reporting

    def for_errors(self, fitted: Fitted) -> Family:
        """Return the family whose W gives the standard errors."""
        return self

    @abstractmethod
    def quantiles(self, forecast: Forecast, tails: Floats, fitted: Fitted) -> Floats:
        """Return the quantiles, (2, n), of new responses at two probabilities, (2, 1)."""

    def residuals(self, fitted: Fitted) -> Floats:
        """Return deviance residuals, (n,), which are nearly normal for counts too."""
        y, weights = fitted.observed
        signs = np.sign(y - self.link.mean(fitted.eta))[-1]
        deviances = 2 * self.scale * self.losses(y, fitted.eta)
        return signs * np.sqrt(weights * np.maximum(deviances, 0))

    def working_residuals(self, fitted: Fitted) -> Floats:
        """Return the residuals on the scale of eta: (n,)."""
        score, weight = self._unit_derivatives(fitted)
        return score / np.maximum(weight, 1e-12)

    def cautions(self, fitted: Fitted, rows: int, edf: float) -> list[str]:
        """Return the reasons to doubt a fit. It had `rows` before equal ones were merged."""
        return []

    def _overdispersion(self, fitted: Fitted, degrees: float, advice: str) -> list[str]:
        degrees = max(degrees, 1)
        ratio = self.dispersion(fitted) * fitted.observed.weights.sum() / degrees
        by_chance = 1 + 4 * math.sqrt(2 / degrees)
        if ratio < max(_OVERDISPERSED, by_chance):
            return []
        return [
            f"the counts are overdispersed: they vary {ratio:.1f} times as much as the family "
            f"allows, so the intervals are too narrow. {advice}."
        ]

    def _unit_derivatives(self, fitted: Fitted) -> tuple[Floats, Floats]:
        """Return the score and W of one row of eta, as if phi and every weight were 1."""
        unweighted = Observations(fitted.observed.y, np.ones(fitted.eta.shape[1]))
        score, weight = replace(self, scale=1.0).derivatives(unweighted, fitted.eta)
        return score[0], weight[0, 0]


class ExponentialFamily(Family):
    """A family of numbers whose variance is phi times a function of their mean."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def deviances(self, y: Floats, mean: Floats) -> Floats: ...

    def losses(self, y: Floats, eta: Floats) -> Floats:
        return self.deviances(y[0], self.link.mean(eta[0])) / (2 * self.scale)

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        mean = self.link.mean(eta)
        slope = self.link.slopes(eta)[0]
        factor = slope / self.variance(mean) * (observed.weights / self.scale)
        return factor * (observed.y - mean), (factor * slope)[None]
