"""What the rest of the fit may ask of a family."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import scipy

from ..._base.arrays import Floats, Mask
from ..._inputs.class_labels import holds_categories
from ..tuning import TUNING
from .links import Link
from .observations import Fitted, Forecast, Observations, ResidualSummary, relative_weights


@dataclass(frozen=True)
class Family(ABC):
    """A distribution of the response, at one value of its scale, phi, and of any extra theta."""

    scale: float = 1.0
    theta: float | None = None

    link: ClassVar[Link]
    support: ClassVar[str]  # What `allows`, for a message.
    has_scale: ClassVar[bool] = False  # Whether phi is estimated. If not, a weight counts rows.
    is_location_scale: ClassVar[bool] = (
        False  # Whether y may be shifted and scaled, as the fit then does.
    )
    has_classes: ClassVar[bool] = False
    is_robust: ClassVar[bool] = False  # Whether an outlying y has a bounded influence.
    is_discrete: ClassVar[bool] = False  # Whether a random intercept must be integrated out.
    takes_numbers: ClassVar[bool] = True  # If not, y is labels, and every class's mean is shown.

    # Reading the response

    @staticmethod
    def allows(y: Floats) -> Mask:
        return np.ones(y.shape, bool)

    @staticmethod
    def are_classes(labels: pd.Series) -> bool:
        return holds_categories(labels)

    def observe(self, y: Floats, weights: Floats, counted: bool) -> Observations:
        """Give y the shape of the mean, and the weights their meaning."""
        if counted:
            return Observations(y, weights, np.ones(weights.size))
        return Observations(y, np.sign(weights), relative_weights(weights))

    # Fitting

    @abstractmethod
    def half_deviances(self, observed: Observations, eta: Floats) -> Floats:
        """Return each row's negative log likelihood less the saturated model's, for one of it."""

    def half_deviance(self, observed: Observations, eta: Floats) -> float:
        return float(observed.frequencies @ self.half_deviances(observed, eta))

    @abstractmethod
    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        """Return the score, (nlp, n), and the working weights W, (nlp, nlp, n)."""

    def exact_derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        """Return the score and its slope itself, where W is only that slope's expectation."""
        return self.derivatives(observed, eta)

    @abstractmethod
    def saturated_nll(self, observed: Observations) -> float:
        """Return the saturated model's negative log likelihood; NaN if there is no likelihood."""

    def dispersion_nll(self, observed: Observations) -> float:
        """Return the part of `saturated_nll` that changes with the family's own parameters."""
        return observed.nobs / 2 * math.log(self.scale)

    def reestimated(self, fitted: Fitted) -> Self:
        """Estimate the family's own parameters again."""
        if not self.has_scale:
            return self
        scale = self.dispersion(fitted) * fitted.observed.nobs / fitted.residual_df
        return replace(self, scale=max(scale, self.least_scale(fitted)))

    def dispersion(self, fitted: Fitted) -> float:
        """Return phi before the correction for degrees of freedom: Pearson's."""
        score, weight = self._unit_derivatives(fitted)
        squares = score * (score / np.maximum(weight, 1e-300))
        return float(fitted.observed.weights @ squares) / fitted.observed.nobs

    def least_scale(self, fitted: Fitted) -> float:
        """Return the phi at which the residuals are a millionth of the response."""
        return 1e-12

    def is_exact(self, fitted: Fitted) -> bool:
        return self.has_scale and self.scale < 1e6 * self.least_scale(fitted)

    def for_comparison(self, observed: Observations, eta: Floats) -> Family:
        """Return the family by whose deviance models are compared."""
        return self

    # Reporting

    @property
    def parameters(self) -> dict[str, float]:
        """What is estimated besides the mean and phi, by name."""
        return {}

    def covariance_weight(self, fitted: Fitted) -> Floats:
        """Return the W that gives the standard errors."""
        return self.derivatives(fitted.observed, fitted.eta)[1]

    def leave_out_weight(self, observed: Observations, eta: Floats) -> Floats:
        """Return the W that tells how far a fit would move without some rows."""
        return self.derivatives(observed, eta)[1]

    def residual_summary(self, fitted: Fitted) -> ResidualSummary:
        y = fitted.observed.y
        are_whole = not (y % 1).any()
        return ResidualSummary(fitted.observed.nobs, fitted.residual_df, are_whole, not y.all())

    @abstractmethod
    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        """Return the value, (n,), that a new response is below with probability `tail`."""

    def interval(self, forecast: Forecast, level: float, seen: ResidualSummary) -> Floats:
        """Return the bounds, (2, n), of a new response. They widen with the error of eta."""
        error = np.sqrt(forecast.variance)
        mixed = error if self.is_location_scale else np.minimum(error, seen.widest_error)
        certain = forecast._replace(variance=0 * error)
        bounds = []
        for tail, outer in ((0.5 - level / 2, np.minimum), (0.5 + level / 2, np.maximum)):
            eta = forecast.eta + scipy.special.ndtri(tail) * (error - mixed)
            bound = self.quantile(Forecast(eta, mixed**2, forecast.trials), tail, seen)
            bounds.append(outer(bound, self.quantile(certain, tail, seen)))
        return np.array(bounds)

    def residuals(self, fitted: Fitted) -> Floats:
        """Return deviance residuals, (n,), which are nearly normal for counts too."""
        observed = fitted.observed
        signs = np.sign(observed.y - self.link.mean(fitted.eta))[-1]
        deviances = (
            2 * self.scale * observed.frequencies * self.half_deviances(observed, fitted.eta)
        )
        return signs * np.sqrt(np.maximum(deviances, 0))

    def working_residuals(self, fitted: Fitted) -> Floats:
        """Return the residuals on the scale of eta: (n,)."""
        score, weight = self._unit_derivatives(fitted)
        return score / np.maximum(weight, 1e-12)

    def diagnostics(self, fitted: Fitted, is_allowed_for: bool) -> list[str]:
        """Return the reasons to doubt a fit, whose errors may allow for a wrong variance."""
        return []

    def overdispersion(self, fitted: Fitted) -> float:
        """Return how many times too much the rows vary for a fixed phi; 1 if they do not."""
        return 1.0

    def _pearson_ratio(self, fitted: Fitted) -> float:
        """Return the overdispersion that Pearson's statistic shows.

        Tiny means make Pearson's statistic erratic, so a ratio of sums must agree.
        """
        residual_df = max(fitted.residual_df, 1)
        observed = fitted.observed
        score, weight = self._unit_derivatives(fitted)
        pooled = float(observed.weights @ score**2) / max(
            float(observed.frequencies @ weight), 1e-300
        )
        ratio = min(self.dispersion(fitted), pooled) * observed.nobs / residual_df
        by_chance = 1 + 4 * math.sqrt(2 / residual_df)
        return ratio if ratio >= max(TUNING.overdispersion, by_chance) else 1.0

    def _overdispersion_warning(self, fitted: Fitted, advice: str) -> list[str]:
        ratio = self.overdispersion(fitted)
        if ratio == 1:
            return []
        return [
            f"the counts are overdispersed: they vary {ratio:.1f} times as much as the family "
            f"allows, so the intervals are too narrow. {advice}."
        ]

    def _unit_derivatives(self, fitted: Fitted) -> tuple[Floats, Floats]:
        """Return the score and W of one row of eta, as if phi and every weight were 1."""
        ones = np.ones(fitted.eta.shape[1])
        unweighted = Observations(fitted.observed.y, ones, ones)
        score, weight = replace(self, scale=1.0).derivatives(unweighted, fitted.eta)
        return score[0], weight[0, 0]


class ExponentialFamily(Family):
    """A family of numbers whose variance is phi times a function of their mean."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def deviances(self, y: Floats, mean: Floats) -> Floats: ...

    def half_deviances(self, observed: Observations, eta: Floats) -> Floats:
        deviances = self.deviances(observed.y[0], self.link.mean(eta[0]))
        return deviances * observed.prior_weights / (2 * self.scale)

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        mean = self.link.mean(eta)
        slope = self.link.slopes(eta)[0]
        factor = slope / self.variance(mean) * (observed.weights / self.scale)
        return factor * (observed.y - mean), (factor * slope)[None]

    def least_scale(self, fitted: Fitted) -> float:
        mean = fitted.observed.y.mean(axis=1)
        return 1e-12 * (mean**2 / self.variance(mean)).item()
