"""Families of class labels, and of proportions. y has a row for each class."""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import pandas as pd
import scipy

from ...._base.arrays import Floats, Mask
from ...._inputs.classes import holds_categories
from .family import Family, Fitted, Forecast, Observations
from .links import Logit, LogOdds


class _Classes(Family):
    link: ClassVar[LogOdds]
    has_classes = True

    def losses(self, y: Floats, eta: Floats) -> Floats:
        return -(y * self.link.log_chances(eta)).sum(axis=0)

    def derivatives(self, observed: Observations, eta: Floats) -> tuple[Floats, Floats]:
        contrasts = self.link.contrasts(len(eta)).T
        chances = self.link.mean(eta)
        expected = contrasts @ chances
        weight = (contrasts[:, None] * contrasts) @ chances
        weight -= expected[:, None] * expected
        weight *= observed.weights
        return (contrasts @ observed.y - expected) * observed.weights, weight

    def cautions(self, fitted: Fitted, rows: int, edf: float) -> list[str]:
        members = fitted.observed.y == 1
        chances = self.link.mean(fitted.eta)
        are_apart = [
            is_in.any() and chance[is_in].min() > chance[~is_in].max()
            for is_in, chance in zip(members, chances, strict=True)
        ]
        if not any(are_apart):
            return []
        return [
            "the model separates a class perfectly from the rest, so only the penalty keeps its "
            "curves finite. Trust the classes, but not the probabilities or the standard errors."
        ]


class Multinomial(_Classes):
    link = LogOdds()
    support = "class labels"
    takes_numbers = False

    @staticmethod
    def are_classes(labels: pd.Series) -> bool:
        return True

    def perfect_loss(self, observed: Observations) -> float:
        return 0.0

    def quantiles(self, forecast: Forecast, tails: Floats, fitted: Fitted) -> Floats:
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

    @staticmethod
    def as_response(y: Floats) -> Floats:
        return np.vstack([1 - y, y]) if len(y) == 1 else y

    def losses(self, y: Floats, eta: Floats) -> Floats:
        return super().losses(y, eta) - scipy.special.entr(y).sum(axis=0)

    def perfect_loss(self, observed: Observations) -> float:
        y, trials = observed
        log_factorial = scipy.special.gammaln
        log_ways = log_factorial(trials + 1) - log_factorial(trials * y + 1).sum(axis=0)
        return float((trials * scipy.special.entr(y).sum(axis=0) - log_ways).sum())

    def quantiles(self, forecast: Forecast, tails: Floats, fitted: Fitted) -> Floats:
        """Use the beta-binomial that has about the mean and the variance of a new count."""
        failure, success = np.maximum(self.link.mean(forecast.eta), 1e-12)
        relative_variance = np.maximum(success * failure * forecast.variance[0], 1e-12)
        size = np.clip(1 / relative_variance - 1, 1, 1e6)
        counts = scipy.stats.betabinom.ppf(tails, forecast.trials, size * success, size * failure)
        return counts / forecast.trials

    def cautions(self, fitted: Fitted, rows: int, edf: float) -> list[str]:
        are_shares = (fitted.observed.y % 1).any()
        if are_shares:
            return self._overdispersion(fitted, rows - edf, "Divide the weights by that")
        return super().cautions(fitted, rows, edf)
