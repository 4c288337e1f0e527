"""Families of class labels, and of proportions. y has a row for each class."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import pandas as pd
import scipy

from ..._base.arrays import Floats, Mask
from ..._inputs.class_labels import holds_categories
from .family import Family
from .links import Logit, LogOdds
from .observations import Fitted, Forecast, Observations, ResidualSummary
from .quantiles import success_quantile


class _Classes(Family):
    link: ClassVar[LogOdds]
    has_classes = True
    is_discrete = True

    def half_deviances(self, observed: Observations, eta: Floats) -> Floats:
        return -(observed.y * self.link.log_probabilities(eta)).sum(axis=0) * observed.prior_weights

    def diagnostics(self, fitted: Fitted, is_allowed_for: bool) -> list[str]:
        members = fitted.observed.y == 1
        probabilities = self.link.mean(fitted.eta)
        are_apart = [
            is_in.any() and chance[is_in].min() > chance[~is_in].max()
            for is_in, chance in zip(members, probabilities, strict=True)
        ]
        if not any(are_apart):
            return []
        return [
            "the model separates a class perfectly from the rest, so only the penalty keeps its "
            "curves finite. Trust the classes, but not the probabilities or the standard errors; "
            "for those, leave out the column that gives the class away, or collect more rows."
        ]


class Multinomial(_Classes):
    link = LogOdds()
    support = "class labels"
    takes_numbers = False

    @staticmethod
    def are_classes(labels: pd.Series) -> bool:
        return True

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        contrasts = self.link.contrasts(len(eta)).T
        probabilities = self.link.mean(eta)
        expected = contrasts @ probabilities
        weight = (contrasts[:, None] * contrasts) @ probabilities
        weight -= expected[:, None] * expected
        variances = np.einsum("aan->an", weight)
        np.maximum(variances, 0, out=variances)  # Rounding can take them below.
        weight *= observed.weights
        return (contrasts @ observed.y - expected) * observed.weights, weight

    def saturated_nll(self, observed: Observations) -> float:
        return 0.0

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        raise ValueError("intervals are for numbers; for classes use predict_proba")

    def residuals(self, fitted: Fitted) -> Floats:
        raise ValueError("classes have no residuals to plot; see the summary's confusion table")


class Binomial(_Classes):
    """y may be a share of as many trials as its weight."""

    link = Logit()
    support = "two labels, or proportions from 0 to 1 with the numbers of trials as weights"

    @staticmethod
    def allows(y: Floats) -> Mask:
        return (y >= 0) & (y <= 1)

    @staticmethod
    def are_classes(labels: pd.Series) -> bool:
        return holds_categories(labels) or bool(labels.isin([0, 1]).all())

    def observe(self, y: Floats, weights: Floats, counted: bool) -> Observations:
        observed = super().observe(np.vstack([1 - y, y]) if len(y) == 1 else y, weights, counted)
        if counted and (y % 1).any():  # A share is one row, however many its trials.
            return Observations(observed.y, np.sign(weights), weights)
        return observed

    def half_deviances(self, observed: Observations, eta: Floats) -> Floats:
        return super().half_deviances(observed, eta) - observed.entropies * observed.prior_weights

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        failure, success = self.link.mean(eta)
        weights = observed.weights
        score = (observed.y[1] * failure - observed.y[0] * success) * weights
        return score[None], (failure * success * weights)[None, None]

    def saturated_nll(self, observed: Observations) -> float:
        y = observed.y
        trials = observed.weights
        log_factorial = scipy.special.gammaln
        log_ways = log_factorial(trials + 1) - log_factorial(trials * y + 1).sum(axis=0)
        return float((trials * observed.entropies - log_ways).sum())

    def quantile(self, forecast: Forecast, tail: float, seen: ResidualSummary) -> Floats:
        """Use the beta-binomial that has about the mean and the variance of a new count."""
        failure, success = np.maximum(self.link.mean(forecast.eta), 1e-12)
        relative_variance = np.maximum(success * failure * forecast.variance, 1e-12)
        size = np.clip(1 / relative_variance - 1, 1, 1e9)
        counts = success_quantile(forecast.trials, size * success, size * failure, tail)
        return counts / forecast.trials

    def overdispersion(self, fitted: Fitted) -> float:
        are_shares = (fitted.observed.y % 1).any()
        return self._pearson_ratio(fitted) if are_shares else 1.0

    def diagnostics(self, fitted: Fitted, is_allowed_for: bool) -> list[str]:
        are_shares = (fitted.observed.y % 1).any()
        if not are_shares:
            return super().diagnostics(fitted, is_allowed_for)
        return [] if is_allowed_for else self._overdispersion_warning(fitted, "Pass robust=True")
